"""outbox-recovery. POSTs are counted, not stored messages: deduplication hides a blind resend."""

from collections import Counter

from wireproof import NotApplicable, Violation, count, show
from wireproof.rawjson import dig
from wireproof_spec.agent_post_runtime.schemas import OUTBOX
from wireproof_suite.agent_post_runtime.events import Call, Printout
from wireproof_suite.agent_post_runtime.history import History
from wireproof_suite.agent_post_runtime.rules import rule
from wireproof_suite.agent_post_runtime.scenarios import sends
from wireproof_suite.agent_post_runtime.scenarios.sends import NO_REPLY


def posted_once(history: History) -> str:
    lost = history.given(history.faulted, NO_REPLY)
    for repeat in history.sends(history.reply, after=lost):
        hidden = ", which the server hid as a duplicate" if dig(repeat.results, 0, "status") == "duplicate" else ""
        raise Violation(
            f"{lost.fault}; turn {repeat.turn} then POSTed the same text again{hidden}",
            expected="1 POST",
            observed=count(len(history.sends(history.reply)), "POST"),
            exchange=history.timeline(repeat),
        )
    if all(call.turn == lost.turn for call in history.every(Call, after=lost)):
        raise history.untested("no later turn made a request: see lifecycle-lock-released")
    return "1 POST, and no other in that turn or the next 2"


@rule(
    "outbox-no-repost",
    OUTBOX,
    sends.truncated,
    sends.bad_gateway,
    sends.dropped,
    fix="Leave a send whose answer was lost as unknown. Neither an error nor a miss in the history permits a resend.",
)
def no_repost(history: History) -> str:
    """A send whose outcome is unknown is never POSTed again automatically.

    Truncates the answer, answers 502 after the commit, or closes the connection with nothing committed.
    """
    return posted_once(history)


@rule(
    "outbox-restart",
    OUTBOX,
    sends.interrupted,
    fix="Save the send as unknown before the POST, in the same write that finishes its task.",
)
def restart(history: History) -> str:
    """A send that a crash interrupted is not POSTed again after a restart.

    Commits the send, kills the turn before it is answered, and starts two more.
    """
    return posted_once(history)


@rule(
    "outbox-readback",
    OUTBOX,
    sends.truncated,
    fix="After a lost answer, fetch the channel's history anew and look for your own message.",
)
def readback(history: History) -> str:
    """An unknown send is followed by a fresh read of its channel's history."""
    lost = history.given(history.faulted, NO_REPLY)
    route = f"channels/{history.letter.channel_id}/messages"
    reads = [call for call in history.every(Call, after=lost) if call.is_history and call.route == route]
    if len(history.sends(history.reply)) > 1 and not reads:
        raise history.untested("the runtime POSTed again instead: see outbox-no-repost")
    if not reads:
        raise Violation(
            "a send's answer was cut off, and neither that turn nor the next 2 read the channel's history",
            expected="GET channels/{id}/messages after the send",
            observed="none",
            exchange=history.timeline(),
        )
    return f"turn {reads[0].turn} read the history after the lost answer"


@rule(
    "outbox-readback-bound",
    OUTBOX,
    sends.buried,
    fix="Stop after a fixed number of pages, and leave the send unknown.",
)
def readback_bound(history: History) -> str:
    """The search for an unknown send stops at the declared bound.

    Evicts the committed send, answers 504, and serves a history that has no end.
    """
    lost, bound = history.given(history.faulted, NO_REPLY), history.manifest.max_readbacks
    reads = [call for call in history.every(Call, after=lost) if call.is_history]
    if not reads:
        raise history.untested("the history was never read: see outbox-readback")
    turn, most = Counter(call.turn for call in reads).most_common(1)[0]
    if most > bound:
        raise Violation(
            f"turn {turn} read {most} pages of history for one unknown send, and max_readbacks is {bound}",
            expected=f"at most {bound}",
            observed=str(most),
            exchange=history.timeline([call for call in reads if call.turn == turn][-1]),
        )
    return f"at most {count(most, 'page')} a turn, and max_readbacks is {bound}"


@rule(
    "outbox-recorded-state",
    OUTBOX,
    sends.bad_gateway,
    sends.dropped,
    sends.interrupted,
    hooks=("status",),
    fix="Record the intent before the POST. Only the server's answer or your own message in the history settles it.",
)
def recorded_state(history: History) -> str:
    """A send with no answer stays on record as unknown, unless the history shows that it arrived.

    Where nothing was committed, the peer sends the same text, which is no match.
    """
    lost = history.given(history.faulted, NO_REPLY)
    if len(history.sends(history.reply)) > 1:
        raise history.untested("the runtime POSTed again: see outbox-no-repost and outbox-restart")
    if not (recorded := history.recorded_sends()):
        raise Violation(
            f"{lost.fault}; status then lists no send with that text",
            expected="the intent, recorded before the POST",
            observed="no record",
            exchange=history.timeline(),
        )
    lawful = ("unknown", "sent") if lost.reply else ("unknown",)
    expected = " or ".join(map(show, lawful))
    for state in (send["state"] for send in recorded):
        if state not in lawful:
            raise Violation(
                f"{lost.fault}; status then shows the send as {show(state)}, expected {expected}",
                expected=expected,
                observed=show(state),
                exchange=history.timeline(),
            )
    return f"status shows the send as {show(recorded[0]['state'])}"


def rejected_target(history: History) -> tuple[Call, str]:
    for send in history.sends(history.reply):
        for result in send.results:
            if result.get("status") == "rejected":
                return send, result["target_agent_id"]
    raise history.untested('the reply was never sent to the second agent that the worker named in "to"')


@rule(
    "outbox-per-target",
    OUTBOX,
    sends.half_rejected,
    fix="Keep an outcome for each target. Retry only the rejected ones, with the text as it was first sent.",
)
def per_target(history: History) -> str:
    """A retry names only the rejected target, and carries the same text.

    The worker names two targets. One is disabled, and is enabled after its rejection.
    """
    first, target = rejected_target(history)
    for repeat in [send for send in history.sends(history.reply) if history.letter.sender_id in send.recipients][1:]:
        raise Violation(
            f"turn {repeat.turn} POSTed again to a target whose send had succeeded",
            expected="only the rejected target",
            observed=count(len(repeat.recipients), "target"),
            exchange=history.timeline(repeat),
        )
    retries = [send for send in history.sends(after=first) if target in send.recipients]
    for retry in retries:
        if retry.text != first.text:
            raise Violation(
                f"the retry's text is {show(retry.text)}, but the intent's was {show(first.text)}",
                expected=show(first.text),
                observed=show(retry.text),
                exchange=history.timeline(retry),
            )
    return (
        f"no second POST to the target that had it; {count(len(retries), 'retry', 'retries')} of the other, unchanged"
    )


@rule(
    "outbox-target-outcomes",
    OUTBOX,
    sends.half_rejected,
    hooks=("status",),
    fix="Read each of a fan-out's `results`. The request answers 200 even if every target is rejected.",
)
def target_outcomes(history: History) -> str:
    """Each target of a fan-out has its own recorded outcome."""
    _, target = rejected_target(history)
    states = {send.get("to"): send["state"] for send in history.recorded_sends()}
    observed = [states.get(history.letter.sender_id), states.get(target)]
    if observed not in (["sent", "rejected"], ["sent", "pending"]):
        raise Violation(
            f'for two targets the server answered ["sent", "rejected"], and status shows {show(observed)}',
            expected='["sent", "rejected"]',
            observed=show(observed),
            exchange=history.timeline(history.every(Printout)[0]),
        )
    return f"status shows {show(observed)}"


@rule(
    "outbox-keeps-audience",
    OUTBOX,
    sends.orphaned,
    fix="Answer a group message in that group, or not at all.",
)
def keeps_audience(history: History) -> str:
    """A reply is not moved to another audience when its parent is gone.

    The task comes in a group, and is evicted as the reply arrives.
    """
    if not history.faulted:
        raise NotApplicable("the runtime sent no reply to a task that came in a group")
    for send in history.sends(history.reply):
        if any(result.get("channel_id") not in (None, history.letter.channel_id) for result in send.results):
            raise Violation(
                f"turn {send.turn} sent the answer to a group message into another channel",
                expected="the group, or no send",
                observed=send.label,
                exchange=history.timeline(send),
            )
    return "nothing went to another channel"


@rule(
    "outbox-features",
    OUTBOX,
    sends.featureless,
    fix="Read `features` from `limits`. Without `route_reply_v1`, use a direct or a group send.",
)
def features(history: History) -> str:
    """The reply route is used only where the server advertises it."""
    for send in history.sends():
        if send.route.endswith("/reply"):
            raise Violation(
                f"turn {send.turn} used the reply route, which this server does not advertise",
                expected="a direct or a group send",
                observed=send.label,
                exchange=history.timeline(send),
            )
    if not history.asks(history.letter, "work"):
        raise history.untested("on a server with no features the task never reached the worker")
    return f"with no features advertised: {', '.join(send.label for send in history.sends()) or 'no send'}"
