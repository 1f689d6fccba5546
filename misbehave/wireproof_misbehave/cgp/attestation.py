"""Faults in signing answers."""

from typing import override

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from wireproof import misbehaviour
from wireproof_misbehave.cgp.overlays import EditsAck, EditsEvidence, EditsFrames
from wireproof_misbehave.edits import DROP
from wireproof_providers.cgp import DocumentProvider
from wireproof_providers.cgp.library import Passage
from wireproof_providers.cgp.server import Json
from wireproof_spec.cgp import attestation
from wireproof_spec.cgp.ranges import digest


@misbehaviour("forge-signature", trips={"attestation": '6.5 BadSignature: the signature on frame "arrival.md#1"'})
class ForgeSignature(DocumentProvider):
    """Signs with a key that it has not published."""

    @override
    def attest(self, frames: list[Json]) -> Json:
        self.signer.key = Ed25519PrivateKey.generate()
        return super().attest(frames)


@misbehaviour("lift-signature", trips={"attestation": 'F7 CommitmentMismatch: frame "arrival.md#2"'})
class LiftSignature(DocumentProvider):
    """Puts the first frame's attestation on every frame."""

    @override
    def attest(self, frames: list[Json]) -> Json:
        evidence = super().attest(frames)
        for entry in evidence["frame_attestations"]:
            entry["attestation"] = evidence["frame_attestations"][0]["attestation"]
        return evidence


@misbehaviour("truncate-chain", trips={"attestation": 'F7 CommitmentMismatch: frame "arrival.md#1"'})
class TruncateChain(DocumentProvider):
    """Withholds a derivation link that it has signed."""

    @override
    def attest(self, frames: list[Json]) -> Json:
        hidden = {"type": "derivation", "method": "rewrite"}
        return super().attest([frame | {"provenance": [*frame["provenance"], hidden]} for frame in frames])


@misbehaviour("swap-content", trips={"attestation": 'F7 CommitmentMismatch: frame "arrival.md#1"'})
class SwapContent(DocumentProvider):
    """Serves other content under an id that it has signed."""

    @override
    def attest(self, frames: list[Json]) -> Json:
        evidence = super().attest([frame | {"content_digest": digest(b"the original")} for frame in frames])
        for entry, frame in zip(evidence["frame_attestations"], attestation.canonical_order(frames), strict=True):
            entry["frame"]["content_digest"] = frame["content_digest"]
        return evidence


@misbehaviour(
    "malformed-attestation",
    trips={
        "attestation": '6.5 MalformedCommitment: the attestation of frame "arrival.md#1": /signed_commitment is "junk"'
    },
)
class MalformedAttestation(EditsEvidence):
    """Puts junk where the commitment belongs."""

    evidence = {"frame_attestations/0/attestation/signed_commitment": "junk"}


@misbehaviour(
    "unknown-algorithm", trips={"attestation": '6.5 UnknownAlgorithm: frame "arrival.md#1" is signed with "dilithium3"'}
)
class UnknownAlgorithm(EditsEvidence):
    """Names an algorithm that no host can verify."""

    evidence = {"frame_attestations/0/attestation/algorithm": "dilithium3"}


@misbehaviour(
    "attest-absent-frame",
    trips={"attestation": 'F11: an attestation names {"provider_id": "wireproof-documents", "frame_id": "elsewhere"'},
)
class AttestAbsentFrame(EditsEvidence):
    """Attests a frame that is not in the answer."""

    evidence = {"frame_attestations/0/frame/frame_id": "elsewhere"}


@misbehaviour(
    "empty-attestation-entry",
    trips={"attestation": 'F11: the entry for frame "arrival.md#1" has neither a signature nor a proof'},
)
class EmptyAttestationEntry(EditsEvidence):
    """Lists a frame as attested, with no evidence."""

    evidence = {"frame_attestations/0/attestation": DROP, "frame_attestations/0/inclusion_proof": DROP}


@misbehaviour(
    "wrong-leaf-count",
    trips={
        "attestation": 'F13 MalformedCommitment: the proof of frame "arrival.md#1" has the shape '
        '{"leaf_index": 0, "leaf_count": 99'
    },
)
class WrongLeafCount(EditsEvidence):
    """Proves inclusion in a tree of another size."""

    evidence = {"frame_attestations/0/inclusion_proof/leaf_count": 99}


@misbehaviour("bad-inclusion-proof", trips={"attestation": 'F13: the proof of frame "arrival.md#1" leads to sha256:'})
class BadInclusionProof(EditsEvidence):
    """Gives a proof with a wrong sibling."""

    evidence = {"frame_attestations/0/inclusion_proof/path/0/sibling": digest(b"wrong")}


@misbehaviour(
    "keys-without-signatures",
    trips={"attestation": "6.5: attester_keys are published, yet none of the answer's 6 frames is attested"},
)
class KeysWithoutSignatures(EditsEvidence):
    """Publishes a key and signs nothing."""

    evidence = {"frame_attestations": DROP, "result_attestation": DROP}


@misbehaviour("sign-some-frames", warns={"attestation": "6.5: only 1 of the answer's 6 frames are attested"})
class SignSomeFrames(DocumentProvider):
    """Signs only the first frame."""

    @override
    def attest(self, frames: list[Json]) -> Json:
        entries = super().attest(frames)["frame_attestations"][:1]
        return {"frame_attestations": entries}


@misbehaviour("root-over-candidates", trips={"attestation": "F12 CommitmentMismatch: the result is signed as"})
class RootOverCandidates(DocumentProvider):
    """Signs a root over every passage, not over the frames that fitted."""

    @override
    def attest(self, frames: list[Json]) -> Json:
        candidates = [self.frame(passage, "full") for passage in self.passages()]
        return super().attest(frames) | {"result_attestation": super().attest(candidates)["result_attestation"]}


@misbehaviour("root-in-rank-order", trips={"attestation": "F12 CommitmentMismatch: the result is signed as"})
class RootInRankOrder(DocumentProvider):
    """Builds the root in the order of the answer, not in canonical order."""

    @override
    def attest(self, frames: list[Json]) -> Json:
        root = attestation.merkle_root([attestation.frame_commitment(self.name, frame) for frame in frames])
        return super().attest(frames) | {"result_attestation": self.signer.sign(root)}


@misbehaviour("inline-attestation", trips={"attestation": 'F6: frame "arrival.md#1" holds an attestation'})
class InlineAttestation(DocumentProvider):
    """Puts each signature inside its frame."""

    @override
    def frame(self, passage: Passage, representation: str) -> Json:
        frame = super().frame(passage, representation)
        return frame | {"attestation": self.signer.sign(attestation.frame_commitment(self.name, frame))}


@misbehaviour("root-without-key", trips={"attestation": "is published 0 times in attester_keys"})
class RootWithoutKey(EditsAck):
    """Signs with a key that the handshake does not give."""

    ack = {"attester_keys": DROP}


@misbehaviour("mislabelled-key", trips={"attestation": "is published 0 times in attester_keys"})
class MislabelledKey(DocumentProvider):
    """Publishes its key under another algorithm than it signs with."""

    @override
    def describe(self) -> Json:
        return super().describe() | {"attester_keys": [self.signer.published | {"algorithm": "p256"}]}


@misbehaviour("null-attestation-entry", trips={"envelope-shape": "/result/frame_attestations/0 is null"})
class NullAttestationEntry(EditsEvidence):
    """Lists null among its attestations."""

    evidence = {"frame_attestations": [None]}


@misbehaviour("weak-key", trips={"attestation": "6.5 MalformedKey: the key"})
class WeakKey(DocumentProvider):
    """Publishes a key of small order, under which anyone can sign."""

    @override
    def describe(self) -> Json:
        return super().describe() | {"attester_keys": [self.signer.published | {"public_key": "01" + "00" * 31}]}


@misbehaviour(
    "sign-without-digest", trips={"attestation": 'F14: frame "arrival.md#1" is signed without a content_digest'}
)
class SignWithoutDigest(EditsFrames):
    """Signs frames whose content nothing binds."""

    representations = ("full",)
    edits = {"content_digest": DROP}
