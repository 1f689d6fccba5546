"""Provenance chains, frame commitments, Merkle proofs and their Ed25519 signatures (section 6.5)."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from hashlib import sha256
from typing import Any, NamedTuple

lazy from cryptography.exceptions import InvalidSignature
lazy from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

Frame = Mapping[str, Any]

_DOMAIN = b"contextgraph/attest/1/"
_FIELD = 2**255 - 19
# The y coordinates of the eight points of small order, under which a signature can fit any message.
_ORDER_EIGHT = 0x05FC536D880238B13933C6D305ACDFD5F098EFF289F4C345B027B2C28F95E826
_SMALL_ORDER = frozenset({0, 1, _FIELD - 1, _ORDER_EIGHT, _FIELD - _ORDER_EIGHT})


class Step(NamedTuple):
    sibling: bytes
    sibling_is_left: bool


def _hash(*parts: bytes) -> bytes:
    return sha256(b"".join(parts)).digest()


def _utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _string(text: str) -> bytes:
    return len(_utf8(text)).to_bytes(4) + _utf8(text)


def _optional(text: str | None) -> bytes:
    return b"\x00" if text is None else b"\x01" + _string(text)


def as_digest(raw: bytes) -> str:
    return "sha256:" + raw.hex()


def from_digest(text: str) -> bytes:
    return bytes.fromhex(text.removeprefix("sha256:"))


def encode_link(link: Mapping[str, Any]) -> bytes:
    optional = (_optional(link.get(name)) for name in ("uri", "range", "digest", "method", "by"))
    return _string(link["type"]) + b"".join(optional)


def chain_head(links: Sequence[Mapping[str, Any]]) -> bytes:
    head = _hash(_DOMAIN, b"genesis")
    for link in links:
        head = _hash(_DOMAIN, b"link", head, encode_link(link))
    return head


def frame_commitment(provider: str, frame: Frame) -> bytes:
    identity = _string(provider) + _string(frame["id"]) + _optional(frame.get("content_digest"))
    return _hash(_DOMAIN, b"frame", identity, chain_head(frame.get("provenance", [])))


def canonical_order(frames: Sequence[Frame]) -> list[Frame]:
    """By id, then digest, as UTF-8 bytes; an absent digest comes first."""

    def key(frame: Frame) -> tuple[bytes, bool, bytes]:
        content_digest = frame.get("content_digest")
        return _utf8(frame["id"]), content_digest is not None, _utf8(content_digest or "")

    return sorted(frames, key=key)


def _split(leaves: int) -> int:
    """The largest power of two below the count, as in RFC 6962."""
    return 1 << ((leaves - 1).bit_length() - 1)


def merkle_root(commitments: Sequence[bytes]) -> bytes:
    if not commitments:
        return _hash(_DOMAIN, b"merkle-empty")
    if len(commitments) == 1:
        return _hash(b"\x00", commitments[0])
    split = _split(len(commitments))
    return _hash(b"\x01", merkle_root(commitments[:split]), merkle_root(commitments[split:]))


def inclusion_path(commitments: Sequence[bytes], index: int) -> list[Step]:
    """From the leaf upward."""
    if len(commitments) == 1:
        return []
    split = _split(len(commitments))
    left, right = commitments[:split], commitments[split:]
    if index < split:
        return [*inclusion_path(left, index), Step(merkle_root(right), False)]
    return [*inclusion_path(right, index - split), Step(merkle_root(left), True)]


def path_sides(index: int, leaves: int) -> list[bool]:
    """The `sibling_is_left` values that the proof of a leaf must have."""
    if leaves == 1:
        return []
    split = _split(leaves)
    return [*path_sides(index, split), False] if index < split else [*path_sides(index - split, leaves - split), True]


def walk_path(commitment: bytes, path: Sequence[Step]) -> bytes:
    node = _hash(b"\x00", commitment)
    for sibling, sibling_is_left in path:
        node = _hash(b"\x01", sibling, node) if sibling_is_left else _hash(b"\x01", node, sibling)
    return node


def is_sound_key(public_key: bytes) -> bool:
    """32 bytes, canonical, and not of small order. OpenSSL does not check the last."""
    y = int.from_bytes(public_key, "little") & (2**255 - 1)
    return len(public_key) == 32 and y < _FIELD and y not in _SMALL_ORDER


@lru_cache(maxsize=1024)  # a frame carries the same signature in every answer
def signature_holds(public_key: bytes, signature: bytes, commitment: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(public_key).verify(signature, commitment)
    except InvalidSignature, ValueError:
        return False
    return True
