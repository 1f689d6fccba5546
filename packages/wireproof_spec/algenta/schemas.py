"""The members without which the vendor's SDK refuses an answer. It has no model for a plan."""

from wireproof_spec.schema import (
    BOOLEAN,
    INTEGER,
    NUMBER,
    OBJECT,
    STRING,
    Schema,
    Shape,
    array,
    matching,
    nullable,
    one_of,
    record,
)


def _all(kind: Schema, names: str) -> dict[str, Schema]:
    return dict.fromkeys(names.split(), kind)


_TIME: Schema = {"type": ["string", "number"]}
_UUID = matching("^[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}$")
_SNAPSHOTS = _all(STRING, "policy_snapshot_id schema_snapshot_id manifest_version")

DECISION = Shape(record(_all(STRING, "id org_id chosen_action") | _all(_TIME, "created_at updated_at")))
DELIVERY_MEMBERS = (
    _all(STRING, "decision_id webhook_url")
    | {"execution_status": one_of("delivered", "failed"), "executed_at": _TIME, "payload_summary": OBJECT}
    | _SNAPSHOTS
)
DELIVERY = Shape(record(DELIVERY_MEMBERS, {"response_code": nullable(INTEGER), "safety_overridden": BOOLEAN}))
POLICY = Shape(
    record(
        {"org_id": STRING, "updated_at": _TIME, "min_confidence": NUMBER}
        | _all(BOOLEAN, "require_calibration allow_reexecution"),
        {"risk_floor": nullable(NUMBER)},
    )
)
SIMULATION = Shape(
    record(
        _all(STRING, "status engine_version recommended_action rationale")
        | _all(INTEGER, "scenarios_run execution_ms")
        | {
            "run_id": _UUID,
            "confidence": NUMBER,
            "metrics": record(_all(NUMBER, "expected_value median std_deviation variance probability_of_loss")),
            "percentiles": record(_all(NUMBER, "p5 p25 p50 p75 p95")),
            "metadata": record(_all(STRING, "mode engine_version") | {"billing_units": NUMBER}),
        }
    )
)
AGENT_RUN = Shape(
    record(
        _all(STRING, "run_id task output_format")
        | _all(_TIME, "created_at updated_at")
        | {
            "status": one_of("running", "paused", "requires_approval", "completed", "cancelled"),
            "approval_mode": one_of("auto", "manual"),
        },
        _all(array(STRING), "tools_available tools_used artifact_refs")
        | {"pending_action": one_of("approve", "resume", None), "result": {"type": ["string", "object", "null"]}},
    )
)
EVENTS = Shape(
    record(
        {"run_id": STRING, "total_events": INTEGER},
        {"data": array(record(_all(STRING, "event_id event_type status message") | {"created_at": _TIME}))},
    )
)
REPLAY = Shape(
    record(
        _all(STRING, "run_id checkpoint_id request_hash decision_hash content_hash")
        | _all(INTEGER, "compared_event_count checkpoint_count")
        | {"replay_status": one_of("matched", "mismatch"), "created_at": _TIME}
        | _SNAPSHOTS
    )
)
AUDIT_PAGE = Shape(
    record(
        _all(INTEGER, "total page limit pages")
        | {"entries": array(record(_all(STRING, "id actor_email action resource_type result") | {"timestamp": _TIME}))}
    )
)
