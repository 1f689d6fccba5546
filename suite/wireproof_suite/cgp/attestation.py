"""Signed answers: per-frame signatures, the Merkle root, and inclusion proofs."""

from collections.abc import Sequence

from wireproof import Concern, NotApplicable, NotTested, Violation, check, count, show
from wireproof.rawjson import Json, JsonObject, dig, object_at, objects_at, text_at
from wireproof.shapes import describe
from wireproof_spec.cgp import attestation as attest
from wireproof_spec.cgp.schemas import ATTESTATION, FRAME, INCLUSION_PROOF
from wireproof_suite.cgp.answers import Answer, named
from wireproof_suite.cgp.session import Session
from wireproof_suite.cgp.spec import SPEC


class Evidence:
    """The attestation members of one answer whose frames are readable."""

    def __init__(self, answer: Answer) -> None:
        self.answer = answer
        self.exchange = answer.exchange
        self.provider = text_at(answer.ack, "provider", "name") or ""
        self.keys = objects_at(answer.ack, "attester_keys")
        self.entries = objects_at(answer.result, "frame_attestations")
        self.signed_root = answer.result.get("result_attestation")
        self.frames = attest.canonical_order(answer.frames)
        self.commitments = [attest.frame_commitment(self.provider, frame) for frame in self.frames]
        self.root = attest.merkle_root(self.commitments)

    def judge(self) -> int:
        """The number of signatures that verified."""
        self._refuse_inline()
        positions = {(frame["id"], frame.get("content_digest")): index for index, frame in enumerate(self.frames)}
        covered = {self._judge_entry(entry, positions) for entry in self.entries}
        if self.signed_root is not None:
            self._judge_signature("F12", "the result", self.signed_root, self.root)
        self._judge_coverage(range(len(self.frames)) if self.signed_root is not None else sorted(covered))
        return sum(entry.get("attestation") is not None for entry in self.entries) + (self.signed_root is not None)

    def _refuse_inline(self) -> None:
        for frame in self.answer.frames:
            if "signed_commitment" in object_at(frame, "attestation"):
                raise Violation(
                    f"F6: {named(frame)} holds an attestation; it belongs in result.frame_attestations",
                    expected="no attestation inside a frame",
                    observed="an attestation member",
                    exchange=self.exchange,
                )

    def _judge_entry(self, entry: JsonObject, positions: dict[tuple[str, str | None], int]) -> int:
        identity = object_at(entry, "frame")
        index = positions.get((text_at(identity, "frame_id") or "", text_at(identity, "content_digest")))
        if index is None or identity.get("provider_id") != self.provider:
            raise Violation(
                f"F11: an attestation names {show(identity, 220)}, which is no frame of this answer from "
                f"{show(self.provider)}",
                expected="the provider's name, and the id and content_digest of a returned frame",
                observed=show(identity, 220),
                exchange=self.exchange,
            )
        subject = named(dict(self.frames[index]))
        if entry.get("attestation") is not None:
            self._judge_signature("F7", subject, entry["attestation"], self.commitments[index])
        elif entry.get("inclusion_proof") is None or self.signed_root is None:
            raise Violation(
                f"F11: the entry for {subject} has neither a signature nor a proof under a signed root",
                expected="an attestation, or an inclusion_proof with a result_attestation",
                observed=f"the members {show(sorted(entry))}",
                exchange=self.exchange,
            )
        if entry.get("inclusion_proof") is not None:
            self._judge_proof(subject, entry["inclusion_proof"], index)
        return index

    def _judge_signature(self, rule: str, subject: str, signed: Json, commitment: bytes) -> None:
        if problem := ATTESTATION.first_problem(signed):
            evidence, expected, observed = describe(f"the attestation of {subject}", problem)
            raise Violation(
                f"§6.5 MalformedCommitment: {evidence}", expected=expected, observed=observed, exchange=self.exchange
            )
        if signed["algorithm"] != "ed25519":
            raise Violation(
                f"§6.5 UnknownAlgorithm: {subject} is signed with {show(signed['algorithm'])}, expected ed25519",
                expected="ed25519",
                observed=show(signed["algorithm"]),
                exchange=self.exchange,
            )
        if signed["signed_commitment"] != attest.as_digest(commitment):
            raise Violation(
                f"{rule} CommitmentMismatch: {subject} is signed as {signed['signed_commitment']}, "
                f"but what was served commits to {attest.as_digest(commitment)}",
                expected=attest.as_digest(commitment),
                observed=signed["signed_commitment"],
                exchange=self.exchange,
            )
        if not attest.signature_holds(self._key(signed["key_id"]), bytes.fromhex(signed["signature"]), commitment):
            raise Violation(
                f"§6.5 BadSignature: the signature on {subject} does not verify under the key {show(signed['key_id'])}",
                expected="an Ed25519 signature over the 32 raw bytes of the commitment",
                observed=show(signed["signature"], 40),
                exchange=self.exchange,
            )

    def _key(self, key_id: str) -> bytes:
        published = [key for key in self.keys if (key.get("key_id"), key.get("algorithm")) == (key_id, "ed25519")]
        keys = {text_at(key, "public_key") or "" for key in published}
        if len(keys) != 1:
            raise Violation(
                f"§6.5: the ed25519 key {show(key_id)} is published {count(len(keys), 'time')} in "
                "attester_keys, expected once",
                expected="one ed25519 key with that key_id in the handshake_ack",
                observed=show([[key.get("key_id"), key.get("algorithm")] for key in self.keys]),
                exchange=self.exchange,
            )
        (spelled,) = keys
        key = bytes.fromhex(spelled) if len(spelled) == 64 and set(spelled) <= set("0123456789abcdefABCDEF") else b""
        if not attest.is_sound_key(key):
            raise Violation(
                f"§6.5 MalformedKey: the key {show(key_id)} is {show(spelled)}, which is no sound Ed25519 public key",
                expected="32 bytes in hex, canonical and not of small order",
                observed=show(spelled),
                exchange=self.exchange,
            )
        return key

    def _judge_proof(self, subject: str, proof: Json, index: int) -> None:
        leaves = len(self.frames)
        shape = {"leaf_index": index, "leaf_count": leaves, "sibling_is_left": attest.path_sides(index, leaves)}
        sides = [step.get("sibling_is_left") for step in objects_at(proof, "path")]
        given = {
            "leaf_index": dig(proof, "leaf_index"),
            "leaf_count": dig(proof, "leaf_count"),
            "sibling_is_left": sides,
        }
        if given != shape or not INCLUSION_PROOF.accepts(proof):
            raise Violation(
                f"F13 MalformedCommitment: the proof of {subject} has the shape {show(given)}, "
                f"expected {show(shape)} with a digest at each step",
                expected=show(shape),
                observed=show(given),
                exchange=self.exchange,
            )
        path = [attest.Step(attest.from_digest(step["sibling"]), step["sibling_is_left"]) for step in proof["path"]]
        if (reached := attest.walk_path(self.commitments[index], path)) != self.root:
            raise Violation(
                f"F13: the proof of {subject} leads to {attest.as_digest(reached)}, not the root "
                f"{attest.as_digest(self.root)}",
                expected=attest.as_digest(self.root),
                observed=attest.as_digest(reached),
                exchange=self.exchange,
            )

    def _judge_coverage(self, covered: Sequence[int]) -> None:
        for frame in (dict(self.frames[index]) for index in covered):
            if frame.get("content_digest") is None and frame.get("representation") != "reference":
                raise Violation(
                    f"F14: {named(frame)} is signed without a content_digest, so the signature does not bind "
                    "its content",
                    expected="a content_digest",
                    observed="absent",
                    exchange=self.exchange,
                )
        if self.keys and self.frames and not covered:
            raise Violation(
                "§6.5: attester_keys are published, yet none of the answer's "
                f"{count(len(self.frames), 'frame')} is attested",
                expected="frame_attestations or a result_attestation",
                observed="neither",
                exchange=self.exchange,
            )
        if 0 < len(covered) < len(self.frames):
            raise Concern(
                f"§6.5: only {len(covered)} of the answer's {len(self.frames)} frames are attested",
                expected="every frame, or a signed root",
                observed=f"{len(covered)} of {len(self.frames)}",
                exchange=self.exchange,
            )


def is_readable(answer: Answer) -> bool:
    """Commitments need frames of the right types, which frame-validity owns."""
    return all(FRAME.accepts(frame) for frame in answer.frames)


@check(
    "attestation",
    spec=SPEC.section("6.5"),
    watch=True,
    fix="Sign the commitments of exactly the frames that you return; `wireproof_spec.cgp.attestation` builds them.",
)
async def attestation(provider: Session) -> str:
    """Every signature, root and inclusion proof is built as the spec says, over exactly the served frames (F6-F14).

    Rebuilds each commitment and Merkle root of every answer, the truncated ones included.
    """
    provider.served()
    answers = [answer for answer in provider.answers if is_readable(answer)]
    if not any(answer.frames for answer in answers):
        raise NotTested("no answer's frames are well formed enough to rebuild their commitments; see frame-validity")
    verified = sum(Evidence(answer).judge() for answer in answers)
    if not verified:
        raise NotApplicable("the provider publishes no key and signs nothing")
    return f"{count(verified, 'signature')} verified over {count(len(answers), 'answer')}"
