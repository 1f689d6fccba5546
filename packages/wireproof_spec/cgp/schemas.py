"""The types of what goes on the wire. Objects are open (U1), and rules with a number of their own are not here."""

from wireproof_spec.schema import (
    BOOLEAN,
    COUNT,
    NON_EMPTY,
    NUMBER,
    OBJECT,
    STRING,
    Shape,
    array,
    matching,
    nullable,
    one_of,
    record,
)

BASE_KINDS = ("snippet", "symbol", "fact", "doc", "memory", "episode", "graph")
REPRESENTATIONS = ("full", "compact", "reference")

_U32 = COUNT | {"maximum": 2**32 - 1}
_TEXT = nullable(STRING)
_DIGEST = matching("^sha256:[0-9a-f]{64}$")
_TIMESTAMP = matching(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?Z$")
_HEX = matching("^([0-9a-f]{2})+$")
_FIDELITY = one_of("exact", "normalized", "summarized", "omitted")
_FRAME_ID = record({"provider_id": NON_EMPTY, "frame_id": NON_EMPTY}, {"content_digest": _TEXT})

FRAME = Shape(
    record(
        {"id": NON_EMPTY, "kind": NON_EMPTY, "title": STRING, "score": NUMBER, "token_cost": _U32},
        {
            "content": STRING,
            **dict.fromkeys(
                ["citation_label", "content_digest", "uri", "valid_from", "valid_to", "recorded_at"], _TEXT
            ),
            "representation": one_of(*REPRESENTATIONS),
            "canonical_content_hash": NON_EMPTY,
            "content_ref": record({"provider_id": NON_EMPTY, "uri": NON_EMPTY}, {"expires_at": _TEXT}),
            "transform": record(dict.fromkeys(["method", "implementation", "version"], NON_EMPTY)),
            "content_fidelity": _FIDELITY,
            "minimum_content_fidelity": _FIDELITY,
            "inline_content_requirement": one_of("required", "resolvable_reference_allowed"),
            "canonical_token_cost": _U32,
            "tokenizer_ref": NON_EMPTY,
            "provenance": array(
                record({"type": NON_EMPTY}, dict.fromkeys(["uri", "range", "method", "by", "digest"], _TEXT))
            ),
            "relations": array(record({"rel": NON_EMPTY, "target_uri": STRING}, {"display_name": _TEXT})),
            "embedding": nullable(record({"fingerprint": NON_EMPTY}, {"vector": nullable(array(NUMBER))})),
        },
    )
)

ATTESTATION = Shape(
    record(
        {
            "signed_commitment": _DIGEST,
            **dict.fromkeys(["key_id", "algorithm", "attester_id"], NON_EMPTY),
            "signature": _HEX,
            "issued_at": _TIMESTAMP,
        }
    )
)

INCLUSION_PROOF = Shape(
    record(
        {
            "leaf_index": COUNT,
            "leaf_count": COUNT,
            "path": array(record({"sibling": _DIGEST, "sibling_is_left": BOOLEAN}), maxItems=64),
        }
    )
)

_ACK = record(
    {
        "protocol_version": STRING,
        "provider": record(
            {
                "name": STRING,
                "version": STRING,
                "data_flow": record(
                    dict.fromkeys(["reads", "writes", "egress"], BOOLEAN), {"egress_scopes": array(STRING)}
                ),
            }
        ),
        "capabilities": record(
            {"query": record({"kinds": array(STRING)})},
            {
                **dict.fromkeys(["correlation", "graph", "verify", "resolve"], BOOLEAN),
                "embeddings_fingerprint": _TEXT,
                "representations": array(one_of(*REPRESENTATIONS)),
            },
        ),
    },
    {"attester_keys": array(record({"key_id": NON_EMPTY, "algorithm": NON_EMPTY, "public_key": _HEX}))},
)

_QUERY = record(
    {"goal": NON_EMPTY, "max_frames": _U32, "max_tokens": _U32},
    {
        "query_text": _TEXT,
        "embedding": nullable(array(NUMBER)),
        "kinds": array(STRING),
        "anchors": array(STRING),
        "as_of": nullable(_TIMESTAMP),
        "representation_preferences": array(one_of(*REPRESENTATIONS)),
    },
)

_RESULT = record(
    {"frames": array(OBJECT), "truncated": BOOLEAN},
    {
        "dropped_estimate": nullable(_U32),
        "frame_attestations": array(record({"frame": _FRAME_ID})),
        "result_attestation": nullable(OBJECT),
    },
)

_VERDICT = record(
    {"frame": _FRAME_ID, "status": one_of("valid", "stale", "gone", "unknown")}, {"replacement_digest": _TEXT}
)

HOST_ENVELOPES = {
    "handshake": Shape(record({"protocol_version": STRING})),
    "query": Shape(record({"query": _QUERY}, {"id": NON_EMPTY})),
    "verify": Shape(record({"request": record({"frames": array(_FRAME_ID)})})),
    "shutdown": Shape(OBJECT),
}

PROVIDER_ENVELOPES = {
    "handshake_ack": Shape(_ACK),
    "frames": Shape(record({"result": _RESULT})),
    "verified": Shape(record({"response": record({"verdicts": array(_VERDICT)})})),
    "error": Shape(record({"message": NON_EMPTY}, {"code": _TEXT})),
}
