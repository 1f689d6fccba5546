"""Signing an answer: each frame, and a Merkle root over all of them."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from wireproof_spec.cgp import attestation

Json = dict[str, Any]


class Signer:
    """The key lives as long as the process: it proves how an answer was built, not who built it."""

    def __init__(self, provider: str, clock: Callable[[], float]) -> None:
        self.provider = provider
        self.clock = clock
        self.key = Ed25519PrivateKey.generate()
        public_key = self.key.public_key().public_bytes_raw().hex()
        self.published = {"key_id": f"key-{public_key[:8]}", "algorithm": "ed25519", "public_key": public_key}

    def attest(self, frames: Sequence[Json]) -> Json:
        """The two members that carry a result's evidence."""
        ordered = attestation.canonical_order(frames)
        commitments = [attestation.frame_commitment(self.provider, frame) for frame in ordered]
        entries = [
            {
                "frame": self.identity(frame["id"], frame.get("content_digest")),
                "attestation": self.sign(commitments[index]),
                "inclusion_proof": self.prove(commitments, index),
            }
            for index, frame in enumerate(ordered)
        ]
        return {"frame_attestations": entries, "result_attestation": self.sign(attestation.merkle_root(commitments))}

    def identity(self, frame_id: str, content_digest: str | None) -> Json:
        return {"provider_id": self.provider, "frame_id": frame_id, "content_digest": content_digest}

    def sign(self, commitment: bytes) -> Json:
        return {
            "signed_commitment": attestation.as_digest(commitment),
            "key_id": self.published["key_id"],
            "algorithm": "ed25519",
            "attester_id": self.provider,
            "signature": self.key.sign(commitment).hex(),
            "issued_at": datetime.fromtimestamp(self.clock(), UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        }

    def prove(self, commitments: Sequence[bytes], index: int) -> Json:
        steps = attestation.inclusion_path(commitments, index)
        path = [{"sibling": attestation.as_digest(sibling), "sibling_is_left": left} for sibling, left in steps]
        return {"leaf_index": index, "leaf_count": len(commitments), "path": path}
