"""The attestation and range rules agree with upstream's published vectors."""

import json

import pytest

from tests.support import upstream_data
from wireproof_spec.cgp import attestation
from wireproof_spec.cgp.ranges import bytes_in_range, digest


@pytest.fixture
def vectors():
    return json.loads(upstream_data("cgp", "attestation-vectors.recomputed.json").read_bytes())


def test_links_and_chains(vectors):
    links = vectors["links"]
    assert {name: attestation.encode_link(links[name]).hex() for name in vectors["link_encodings_hex"]} == vectors[
        "link_encodings_hex"
    ]
    chains = {"empty": [], "file": ["file"], "file_then_derivation": ["file", "derivation"], "unicode": ["unicode"]}
    heads = {name: attestation.chain_head([links[link] for link in chain]) for name, chain in chains.items()}
    assert {name: attestation.as_digest(head) for name, head in heads.items()} == vectors["chain_heads"]


def test_commitment_and_signature(vectors):
    given, signed = vectors["frame_commitment"], vectors["signature"]
    commitment = attestation.frame_commitment(given["provider_id"], given["frame"])
    key, signature = bytes.fromhex(signed["public_key_hex"]), bytes.fromhex(signed["attestation"]["signature"])
    assert attestation.as_digest(commitment) == given["commitment"]
    assert attestation.is_sound_key(key)
    assert attestation.signature_holds(key, signature, commitment)
    assert not attestation.signature_holds(key, signature, commitment[::-1])


def test_roots_and_proofs(vectors):
    merkle = vectors["merkle"]
    leaves = [attestation.frame_commitment(merkle["provider_id"], frame) for frame in merkle["leaf_frames"]]
    roots = {
        size: attestation.as_digest(attestation.merkle_root(leaves[: int(size)]))
        for size in merkle["roots_by_leaf_count"]
    }
    assert roots == merkle["roots_by_leaf_count"]
    path = [
        (attestation.from_digest(step["sibling"]), step["sibling_is_left"])
        for step in merkle["inclusion_proof"]["path"]
    ]
    assert attestation.inclusion_path(leaves, 3) == path
    assert attestation.path_sides(3, 7) == [True, True, False]
    assert attestation.as_digest(attestation.walk_path(leaves[3], path)) == roots["7"]


def test_every_point_of_small_order_is_an_unsound_key():
    prime = 2**255 - 19
    d = -121665 * pow(121666, -1, prime)

    def doubled(y):
        x_squared = (y * y - 1) * pow(d * y * y + 1, -1, prime)
        return (y * y + x_squared) * pow(2 + x_squared - y * y, -1, prime) % prime

    assert len(attestation._SMALL_ORDER) == 5  # eight points, three pairs of which share a y
    for y in attestation._SMALL_ORDER:
        assert doubled(doubled(doubled(y))) == 1
        assert not attestation.is_sound_key((y | 1 << 255).to_bytes(32, "little"))


def test_line_ranges():
    vectors = json.loads(upstream_data("cgp", "range-vectors.recomputed.json").read_bytes())
    covered = [
        bytes_in_range(vectors["resources"][case["resource"]].encode(), case.get("range")) for case in vectors["cases"]
    ]
    assert [None if data is None else digest(data) for data in covered] == [
        case.get("digest") for case in vectors["cases"]
    ]
