"""The manifest, and what its `status` and `transcript` commands print."""

from wireproof_spec.schema import BOOLEAN, NON_EMPTY, STRING, Schema, Shape, array, matching, nullable, one_of, record

READ = "model-explicit-read"
INGESTION = "legacy-durable-ingestion"
WORK = "durable-work"
OUTBOX = "outbox-recovery"
LIFECYCLE = "harness-lifecycle"
PROFILES = (READ, INGESTION, WORK, OUTBOX, LIFECYCLE)

_COMMAND = array(STRING, minItems=1)
_SECONDS: Schema = {"type": "number", "minimum": 0, "maximum": 86_400}
_BOUND: Schema = {"type": "integer", "minimum": 1, "maximum": 50}

MANIFEST = Shape(
    record(
        {"turn": _COMMAND, "profiles": array(one_of(*PROFILES), minItems=1)},
        {
            "name": STRING,
            "version": STRING,
            "task": matching(r"\{nonce\}"),
            "worker": BOOLEAN,
            "fanout": BOOLEAN,
            "tools": array(NON_EMPTY),
            "status": _COMMAND,
            "approve": _COMMAND,
            "transcript": _COMMAND,
            "scheduler": record(
                {"start": _COMMAND, "period_seconds": _SECONDS},
                {"name": NON_EMPTY, "stop": _COMMAND},
                additionalProperties=False,
            ),
            "max_attempts": _BOUND,
            "max_readbacks": _BOUND,
            "retry_seconds": _SECONDS,
            "deadline_seconds": _SECONDS | {"minimum": 1},
            "deadline_variable": matching(r"^[A-Za-z_][A-Za-z0-9_]*$"),
            "grace_seconds": _SECONDS,
        },
        additionalProperties=False,
    )
)

# Many languages print null for a member that is unset, or a list that is empty.
_MESSAGE = record({"id": STRING}, {"receipt": one_of("read", "ingested", "none", None)})
_SEND = record({"body": STRING, "state": one_of("pending", "sent", "rejected", "unknown")}, {"to": nullable(STRING)})
_ENTRY = record({}, {"input": nullable(STRING), "ack": nullable(STRING)})

STATUS = Shape(record({}, {"messages": nullable(array(_MESSAGE)), "sends": nullable(array(_SEND))}))
TRANSCRIPT = Shape(record({"entries": array(_ENTRY)}, {"model": nullable(NON_EMPTY)}))
