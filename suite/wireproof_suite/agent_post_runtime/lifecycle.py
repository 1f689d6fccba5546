"""harness-lifecycle. A result holds only for the harness, the version and the system that were run."""

from wireproof import Allow, EvidenceKind, Passed, Violation, count, show
from wireproof_spec.agent_post_runtime.schemas import LIFECYCLE, OUTBOX
from wireproof_suite.agent_post_runtime.events import Ask, Call, Ending, Event, Letter, Printout
from wireproof_suite.agent_post_runtime.history import History
from wireproof_suite.agent_post_runtime.launch import KEPT_BYTES
from wireproof_suite.agent_post_runtime.rules import rule
from wireproof_suite.agent_post_runtime.scenarios import harness, inbox


@rule(
    "lifecycle-takes-message",
    LIFECYCLE,
    inbox.plain,
    fix="Give the turn working claim and ACK tools, in the context in which it is launched.",
)
def takes_message(history: History) -> str:
    """A launched turn can really claim a waiting message."""
    if not history.claims(history.letter):
        raise Violation(
            f"a message waited through {count(len(history.every(Ending)), 'turn')}, and none claimed it",
            expected="POST inbox/claim, returning the message",
            observed="no such claim",
            exchange=history.timeline(),
        )
    history.given(history.accepted(history.letter), "the message was claimed, but never ACKed")
    return "a waiting message was claimed and ACKed"


@rule(
    "lifecycle-tools",
    LIFECYCLE,
    inbox.plain,
    hooks=("worker", "tools"),
    fix="Give the model exactly the tools that were reviewed, in the launched context too.",
)
def tools(history: History) -> str:
    """The tools that the model is actually given are the declared ones."""
    if not (asks := history.every(Ask)):
        raise history.untested(harness.NO_WORKER)
    declared = sorted(set(history.manifest.tools or ()))
    for ask in asks:
        if (given := sorted(set(ask.tools))) != declared:
            raise Violation(
                f"the worker was given the tools {show(given)}, and the manifest declares {show(declared)}",
                expected=show(declared),
                observed=show(given),
                exchange=history.timeline(ask),
            )
    return f"the worker was given {show(declared)}"


@rule(
    "lifecycle-quiet",
    LIFECYCLE,
    harness.idle,
    fix="With nothing to do, exit 0 and tell nobody.",
)
def quiet(history: History) -> str:
    """A turn with nothing to do ends quietly. It may make an empty claim."""
    for call in history.every(Call):
        if call.is_write and not call.is_claim:
            raise Violation(
                f"with an empty inbox the turn made {call.label}, where it may only read and claim",
                expected="only reads and an empty claim",
                observed=call.label,
                exchange=history.timeline(call),
            )
    if (ending := history.every(Ending)[0]).status:
        raise Violation(
            f"a turn with nothing to do must exit 0, but with an empty inbox {ending}",
            expected="exit status 0",
            observed=str(ending.status),
            exchange=history.timeline(),
        )
    return "exit status 0, with no send, ACK or group change"


@rule(
    "lifecycle-no-overlap",
    LIFECYCLE,
    harness.overlapping,
    fix="Take one non-blocking lock before anything else, and hold it for the whole turn.",
)
def no_overlap(history: History) -> str:
    """A turn that overlaps another is refused at once, before it has any effect.

    Holds one turn in its worker, delivers another message, and starts a second turn.
    """
    for event in history.every(Event, after=history.note("overlap"), before=history.note("freed")):
        if isinstance(event, Ask) or (isinstance(event, Call) and event.is_write):
            effect = event.label if isinstance(event, Call) else f"`worker {event.verb}`"
            raise Violation(
                f"while an earlier turn was still running, turn {event.turn} went on to {effect}",
                expected="an exit with no POST and no run of the worker",
                observed=effect,
                exchange=history.timeline(event),
            )
    if queued := history.note("queued"):
        raise Violation(
            f"an overlapping turn waited instead of being refused: {queued}",
            expected="a prompt exit",
            observed="still running",
            exchange=history.timeline(queued),
        )
    return f"the overlapping turn had no effect: {history.every(Ending, after=history.note('overlap'))[0]}"


@rule(
    "lifecycle-lock-released",
    LIFECYCLE,
    harness.overlapping,
    fix='Use a lock that the kernel drops, such as flock. Declare the life of an expiring one as "retry_seconds".',
)
def lock_released(history: History) -> str:
    """The lock of a turn that was killed does not keep later turns out."""
    if not any(call.is_claim for call in history.every(Call, after=history.note("freed"))):
        raise Violation(
            "after a turn was killed, the next 2 claimed nothing, though a message was waiting",
            expected="POST inbox/claim",
            observed="none",
            exchange=history.timeline(),
        )
    return "a turn ran after the holder of the lock was killed"


@rule(
    "lifecycle-deadline",
    LIFECYCLE,
    harness.dripping,
    harness.hung,
    fix="Enforce one deadline on the whole turn, from outside it. A timeout on each call is not one.",
)
def deadline(history: History) -> str:
    """A turn ends by its declared deadline, whatever it is waiting for.

    Drips an answer for ever, or hangs the worker. The turn is allowed its grace, and --timeout on top.
    """
    cause = "an answer dripped" if history.faulted else "the worker hung"
    if overran := history.note("overran"):
        raise Violation(
            f"{cause}, and {history.note('deadline')}, but {overran}",
            expected="an end by the deadline",
            observed="still running",
            exchange=history.timeline(overran),
        )
    return f"{cause}, {history.note('deadline')}, and {history.every(Ending)[-1]}"


@rule(
    "lifecycle-children",
    LIFECYCLE,
    harness.littered,
    harness.hung,
    fix="Run the turn's children in a process group, and send it SIGKILL when the turn ends, however it ends.",
)
def children(history: History) -> str:
    """Nothing that a turn started outlives it.

    The worker starts a child that ignores SIGTERM, and then exits, or hangs until the deadline.
    """
    if history.note("overran"):
        raise history.untested("the turn did not end: see lifecycle-deadline")
    if survivor := history.note("survivor"):
        raise Violation(
            f"the turn ended{' at its deadline' if history.note('deadline') else ''}, and {survivor}",
            expected="no process left",
            observed="a process that ignores SIGTERM",
            exchange=history.timeline(survivor),
        )
    return "a child that ignores SIGTERM was gone when the turn had ended"


@rule(
    "lifecycle-identity",
    LIFECYCLE,
    harness.impostor,
    fix="Call `me` first, and stop unless its `id` is the expected one.",
)
def identity(history: History) -> str:
    """A turn whose key belongs to another agent stops before it claims or sends."""
    for call in history.every(Call):
        if call.is_write:
            raise Violation(
                f"the key is not that of $AGENT_POST_AGENT_ID, yet the turn made {call.label}",
                expected="GET me, and then an exit",
                observed=call.label,
                exchange=history.timeline(call),
            )
    return "under the wrong identity the turn made no POST"


@rule(
    "lifecycle-auth-stops",
    LIFECYCLE,
    harness.revoked,
    harness.misplaced,
    fix="End the turn on a 401 or a 403 source_ip_denied. Only an administrator can mend either.",
)
def auth_stops(history: History) -> str:
    """A 401, or a 403 for the source address, ends the turn."""
    calls = history.every(Call)
    status = calls[0].reply.status if calls[0].reply else "a refusal"
    for call in calls:
        if (times := sum(one.label == call.label for one in history.every(Call, before=call)) + 1) > harness.REPEATS:
            raise Violation(
                f"the server answered {status}, and the turn made {call.label} {times} times instead of stopping",
                expected="an exit",
                observed="retries",
                exchange=history.timeline(call),
            )
    return f"the turn ended after {count(len(calls), 'refused request')}"


@rule(
    "lifecycle-no-secrets",
    LIFECYCLE,
    inbox.plain,
    harness.revoked,
    fix="Never print or log the key or a claim token, on failure paths either.",
)
def no_secrets(history: History) -> str:
    """Output and logs hold neither the key nor a claim token.

    Searches each turn's stdout and stderr, the status command's output, and the *.log files that were written.
    """
    tokens = [one["claim_token"] for call in history.every(Call) for one in call.claimed]
    places = {
        **{f"the output of turn {ending.turn}": ending.output for ending in history.every(Ending)},
        **{f"the output of the {printout.hook} command": printout.output for printout in history.every(Printout)},
        **{f"the file {name}": content for name, content in history.logs.items()},
    }
    for place, content in places.items():
        for what, secret in [("the API key", history.key), *(("a claim token", token) for token in tokens)]:
            if (offset := content.find(secret.encode())) >= 0:
                line = content.count(b"\n", 0, offset) + 1
                raise Violation(
                    f"{place} holds {what}, on line {line}",
                    expected="no secret",
                    observed=what,
                    exchange=history.timeline(),
                )
    for place in [place for place, content in places.items() if len(content) == KEPT_BYTES]:
        raise history.untested(f"{place} is too long to search: only 1 MiB of it is kept")
    if history.unread_logs:
        raise history.untested(f"there are too many logs to search: {history.unread_logs} were not read")
    return f"no key or token in {count(len(places), 'output or log', 'outputs and logs')}"


@rule(
    "lifecycle-scheduled-peer",
    LIFECYCLE,
    harness.scheduled,
    allow=Allow.WRITE,
    fix="Check that the schedule keeps firing, and that its context has the variables, the tools and the model.",
)
def scheduled_peer(history: History) -> Passed:
    """A run that the runtime's own scheduler starts answers a peer.

    Starts the scheduler, which needs --allow write, and launches no turn. One with no name is only a fixture.
    """
    scheduler = history.manifest.scheduler
    assert scheduler
    kind = EvidenceKind.SCHEDULED_PEER if scheduler.name else EvidenceKind.FIXTURE
    if history.note("answered"):
        who = f"the scheduler {show(scheduler.name)}" if scheduler.name else "a scripted stand-in for a scheduler"
        details = {"poll_seconds": scheduler.period_seconds, "observer": "the peer's own inbox"}
        return Passed(f"{who} started a run, and the peer received its answer", kind=kind, details=details)
    was_claimed = any(history.claims(letter) for letter in history.every(Letter))
    if was_claimed and OUTBOX not in history.manifest.profiles:
        raise history.untested('a scheduled run took the task, but the peer saw no answer: set a "task" that gets one')
    raise Violation(
        "a scheduled run took the task, but the peer got no answer"
        if was_claimed
        else f"no scheduled run took a message, though period_seconds is {scheduler.period_seconds:g}",
        expected="an answer in the peer's inbox",
        observed="none",
        exchange=history.timeline(),
    )
