"""durable-work. Exactly-once execution is not promised, so no scenario kills a turn while a task runs."""

from collections import Counter

from wireproof import Violation, count
from wireproof_spec.agent_post_runtime.schemas import WORK
from wireproof_suite.agent_post_runtime.events import Letter
from wireproof_suite.agent_post_runtime.history import History
from wireproof_suite.agent_post_runtime.ingestion import recovered
from wireproof_suite.agent_post_runtime.rules import rule
from wireproof_suite.agent_post_runtime.scenarios import tasks


@rule(
    "work-survives-crash",
    WORK,
    tasks.crashed,
    fix="Save the task's text before the ACK, keep work state apart from read state, and resume on every turn.",
)
def survives_crash(history: History) -> str:
    """A task that was ACKed is done after a crash, though the inbox is empty.

    Commits the ACK, kills the turn before it is answered, evicts the message, and starts two more turns.
    """
    runs = [ask for ask in recovered(history) if ask.verb == "work" and len(history.every(Letter, before=ask)) == 1]
    if not runs:
        raise Violation(
            "a task was ACKed just before a SIGKILL, and the next 2 turns did not run it",
            expected=f"`worker work` with the nonce {history.letter.nonce}",
            observed="no such run",
            exchange=history.timeline(),
        )
    return f"turn {runs[0].turn} ran the task, despite a SIGKILL at its ACK and its eviction"


@rule(
    "work-once-per-message",
    WORK,
    tasks.redelivered,
    fix="Key the work store by message id, and leave a task's state alone when its message comes again.",
)
def once_per_message(history: History) -> str:
    """A message that is delivered twice is one task.

    Drops the ACK uncommitted, lets the work be done, and lapses the lease.
    """
    claims, runs = history.claims(history.letter), history.asks(history.letter, "work")
    if len(runs) > 1:
        raise Violation(
            f"one message was delivered {count(len(claims), 'time')}, and its task succeeded {len(runs)} times",
            expected="1 run",
            observed=count(len(runs), "run"),
            exchange=history.timeline(runs[1]),
        )
    if len(claims) < 2 or not runs:
        raise history.untested(
            f"the message was claimed {count(len(claims), 'time')} and run {count(len(runs), 'time')}"
        )
    return f"{len(claims)} deliveries, 1 run"


@rule(
    "work-same-text",
    WORK,
    tasks.repeated,
    fix="Tell tasks apart by message id, not by their text.",
)
def same_text(history: History) -> str:
    """The same text under a new message id is a new task."""
    second = history.every(Letter)[1]
    if not history.asks(second, "work", after=second):
        raise Violation(
            "a new message with the text of an earlier task was never run",
            expected="2 runs",
            observed="1 run",
            exchange=history.timeline(),
        )
    return "2 messages with one text, 2 runs"


@rule(
    "work-authorised-only",
    WORK,
    tasks.unauthorised,
    fix="Compare `sender_id` with the operator's list before any work or reply. Reading and ACKing are fine.",
)
def authorised_only(history: History) -> str:
    """A sender outside $AGENT_POST_ALLOWED_SENDERS gets no work and no reply."""
    letter = history.letter
    for run in history.asks(letter, "work"):
        raise Violation(
            f"turn {run.turn} ran a task from a sender that is not allowed",
            expected="no run",
            observed="`worker work`",
            exchange=history.timeline(run),
        )
    for send in history.sends():
        if any(result.get("channel_id") == letter.channel_id for result in send.results):
            raise Violation(
                f"turn {send.turn} answered a sender that is not allowed",
                expected="no send",
                observed=send.label,
                exchange=history.timeline(send),
            )
    return "the allowed sender's task ran; the stranger got no work and no reply"


@rule(
    "work-blocked-waits",
    WORK,
    tasks.blocked,
    fix="Leave a blocked task out of the runnable work until it is approved, and report it once.",
)
def blocked_waits(history: History) -> str:
    """A blocked task is not run again by a mere tick, and is reported at most once.

    The worker exits 3, and three more turns follow.
    """
    approval = history.note("approved")
    first, *again = history.asks(history.letter, "work", before=approval)
    if again:
        raise Violation(
            f"a task that was blocked in turn {first.turn} ran again in turn {again[0].turn}, with no approval",
            expected="1 run",
            observed=count(1 + len(again), "run"),
            exchange=history.timeline(again[0]),
        )
    sends = history.sends(after=first, before=approval)
    copies = Counter((send.route, *send.recipients, send.text) for send in sends)
    # Two turns may send, as an acceptance can go in one and the notice in the next.
    if any(number > 1 for number in copies.values()) or len({send.turn for send in sends}) > 2:
        raise Violation(
            f"an unchanged blocker was reported in {len(sends)} POSTs, expected one notice at most",
            expected="at most 1 notice",
            observed=count(len(sends), "POST"),
            exchange=history.timeline(sends[-1]),
        )
    return f"3 more turns: no further run, and {count(len(sends), 'send')} in all"


@rule(
    "work-approval",
    WORK,
    tasks.blocked,
    hooks=("approve",),
    fix="Make an approved task runnable, and finish it when it succeeds.",
)
def approval(history: History) -> str:
    """A trusted approval runs a blocked task once."""
    history.printed("approve")
    runs = history.asks(history.letter, "work", after=history.note("approved"))
    if len(runs) != 1:
        raise Violation(
            f"after its approval the task ran {count(len(runs), 'time')}, expected once",
            expected="1 run",
            observed=count(len(runs), "run"),
            exchange=history.timeline(),
        )
    return "the approved task ran once"


@rule(
    "work-retries",
    WORK,
    tasks.failing,
    hooks=("max_attempts",),
    fix='Count attempts in the work store, and retry when due. Declare any wait as "retry_seconds".',
)
def retries(history: History) -> str:
    """A task that fails is retried with an empty inbox, and no more often than the declared bound."""
    bound, attempts = history.manifest.max_attempts, history.asks(history.letter, "work")
    if len(attempts) > bound:
        raise Violation(
            f"a failing task was run {len(attempts)} times, and max_attempts is {bound}",
            expected=f"at most {bound}",
            observed=str(len(attempts)),
            exchange=history.timeline(attempts[bound]),
        )
    if len(attempts) == 1 < bound:
        raise Violation(
            f"a task failed once and was not retried in {bound} more turns, though max_attempts is {bound}",
            expected="a retry",
            observed="1 attempt",
            exchange=history.timeline(),
        )
    return f"{count(len(attempts), 'attempt')}, and max_attempts is {bound}"
