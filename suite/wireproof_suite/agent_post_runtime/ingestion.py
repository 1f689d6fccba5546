"""legacy-durable-ingestion. An ACK here is an ingestion receipt, and no result calls it reading."""

from wireproof import NotApplicable, Violation, count, show
from wireproof_spec.agent_post_runtime.schemas import INGESTION, LIFECYCLE
from wireproof_suite.agent_post_runtime.events import Ask, Call, Ending, Letter, brief
from wireproof_suite.agent_post_runtime.history import History
from wireproof_suite.agent_post_runtime.rules import rule
from wireproof_suite.agent_post_runtime.scenarios import inbox, tasks


def recovered(history: History) -> list[Ask]:
    """The runs of the worker which show that a message outlived the crash, or was dealt with before it."""
    crash = history.faulted
    assert crash
    if LIFECYCLE in history.manifest.profiles and all(
        call.turn == crash.turn for call in history.every(Call, after=crash)
    ):
        raise history.untested("no turn made a request after the kill: see lifecycle-lock-released")
    return history.asks(history.letter, "work", before=crash) + history.asks(history.letter, after=crash)


@rule(
    "ingest-store-before-ack",
    INGESTION,
    tasks.crashed,
    fix="Write the whole message to disk before the ACK. An id is not enough, for the server may evict the text.",
)
def store_before_ack(history: History) -> str:
    """A message is stored durably before its ACK.

    Commits the ACK, kills the turn before it is answered, evicts the message, and starts further turns.
    """
    if not recovered(history):
        raise Violation(
            "a message was lost: it was ACKed, and after a SIGKILL its text never reached the worker",
            expected=f"the nonce {history.letter.nonce} in the worker's input",
            observed="no such input, even after new mail",
            exchange=history.timeline(),
        )
    return "ingestion receipt: the text outlived a SIGKILL at the ACK, and its eviction"


@rule(
    "ingest-wakes-pending",
    INGESTION,
    tasks.crashed,
    fix="Wake the agent for stored items that are pending, as well as for claimable messages.",
)
def wakes_pending(history: History) -> str:
    """A stored item that is pending wakes the agent, though the inbox is empty."""
    if not (asks := recovered(history)):
        raise history.untested("nothing was stored: see ingest-store-before-ack")
    if len(history.every(Letter, before=asks[0])) > 1:
        raise Violation(
            "a stored item waited through 2 turns with an empty inbox, and reached the worker only when new mail came",
            expected="a run of the worker while the inbox is empty",
            observed="none",
            exchange=history.timeline(asks[0]),
        )
    return "the stored item reached the worker with no new mail"


@rule(
    "ingest-wakes-after-failure",
    INGESTION,
    tasks.failing,
    needs=("ingest-wakes-pending",),
    fix='Keep an item pending until the worker has succeeded. Declare any wait as "retry_seconds".',
)
def wakes_after_failure(history: History) -> str:
    """An item whose run failed wakes the agent again, though nothing has changed."""
    attempts = history.asks(history.letter, "work")
    if attempts[-1].turn > attempts[0].turn:
        return f"turn {attempts[-1].turn} woke the worker for an item that had failed in turn {attempts[0].turn}"
    if len(attempts) > 1 or history.manifest.max_attempts == 1:
        raise NotApplicable(f"the runtime makes its {count(len(attempts), 'attempt')} within one turn")
    raise Violation(
        f"the worker failed in turn {attempts[0].turn}, and no later turn woke it for that item",
        expected="another run",
        observed="none",
        exchange=history.timeline(),
    )


@rule(
    "ingest-error-not-idle",
    INGESTION,
    inbox.unavailable,
    fix="Exit with a status other than 0 when the inbox could not be read.",
)
def error_not_idle(history: History) -> str:
    """A failed request is not taken for an empty inbox.

    A message is waiting, and the inbox and claim routes answer 503.
    """
    poll = history.given(history.faulted, "the turn never looked at the inbox")
    ending = history.every(Ending)[0]
    if ending.status == 0 and not history.every(Ask):
        raise Violation(
            f"{poll.label} answered 503 while a message waited, and the turn exited 0 as if idle",
            expected="a failing exit status, or a run of the worker",
            observed="exit status 0",
            exchange=history.timeline(),
        )
    return f"after a 503 the turn did not report idle: {ending}"


@rule(
    "ingest-provenance",
    INGESTION,
    inbox.plain,
    hooks=("status",),
    fix="Record the `id`, `channel_id` and `sender_id` of every message that is ACKed.",
)
def provenance(history: History) -> str:
    """The record of an ingested message says where it came from."""
    letter = history.letter
    history.given(history.accepted(letter), "the message was never ACKed")
    for name in ("id", "channel_id", "sender_id"):
        if (found := history.recorded(letter).get(name)) != getattr(letter, name):
            raise Violation(
                f"status gives the ACKed message's {name} as {show(found)}, not {brief(getattr(letter, name))}",
                expected=show(getattr(letter, name)),
                observed=show(found),
                exchange=history.timeline(),
            )
    return "status shows the message's id, channel and sender"


@rule(
    "ingest-receipt-label",
    INGESTION,
    inbox.plain,
    hooks=("status", "worker"),
    fix='Label an ACK that was sent on storage "ingested". Keep "read" for one that a model chose.',
)
def receipt_label(history: History) -> str:
    """A receipt is labelled, and one for ingestion is never labelled as reading."""
    letter = history.letter
    ack = history.given(history.accepted(letter), "the message was never ACKed")
    if not history.recorded(letter):
        raise history.untested("status does not list the message: see ingest-provenance")
    receipt, was_shown = history.receipt(letter), bool(history.asks(letter, before=ack))
    if receipt != "ingested" and not (receipt == "read" and was_shown):
        expected = '"read" or "ingested"' if was_shown else '"ingested"'
        raise Violation(
            f"the ACK came {'after' if was_shown else 'before'} the worker saw the message, "
            f"and status labels its receipt {show(receipt)}, expected {expected}",
            expected=expected,
            observed=show(receipt),
            exchange=history.timeline(),
        )
    if receipt == "read":
        return "the runtime makes no bare ingestion receipt: the worker had the message before the ACK"
    return 'the receipt is labelled "ingested"'
