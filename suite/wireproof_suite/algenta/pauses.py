"""A run that waits for a person."""

from wireproof import Isolation, NotTested, Outcome, Passed, Violation, count, show
from wireproof.wire.exchange import Exchange, succeeded
from wireproof_suite.algenta import agent_runs
from wireproof_suite.algenta.agent_runs import Pause, events_in
from wireproof_suite.algenta.judging import named_refusal
from wireproof_suite.algenta.session import Blocked, Session, answer_of, id_at, is_absent, require
from wireproof_suite.algenta.spec import MCP_SERVER, probe_check, scenario, scenario_check
from wireproof_suite.algenta.upstream import recorded

_INVALID_STATE = "agent_run_invalid_state"


def _types(events: Exchange) -> list[object]:
    return [event.get("event_type") for event in events_in(events)]


def _judge_waiting(pause: Pause) -> None:
    for when, answer in (("at its creation", pause.run.creation), ("a moment later", pause.later)):
        status, has_result = answer.object.get("status"), bool(answer.object.get("result"))
        if succeeded(answer) and (status != "requires_approval" or has_result):
            seen = f"{show(status)}{', with a result' if has_result else ''}"
            raise Violation(
                f'{when}, a manual agent run that nobody approved was {seen}; expected "requires_approval" and '
                "no result",
                expected='"requires_approval", with no result',
                observed=seen,
                exchange=answer,
            )
    types = _types(pause.events_before)
    if "tool_executed" in types:
        raise Violation(
            f"a tool was executed while the run waited for approval: its events are {show(types)}",
            expected="no tool_executed before the approval",
            observed=show(types),
            exchange=pause.events_before,
        )
    statuses = [event.get("status") for event in events_in(pause.events_before)]
    if "approval_required" not in types and "requires_approval" not in statuses:
        raise Violation(
            f"no event says that the run waits for approval: its events are {show(types)}",
            expected='an event of type "approval_required", or with status "requires_approval"',
            observed=show(types),
            exchange=pause.events_before,
        )


def _judge_continuing(pause: Pause) -> None:
    approval = pause.approval
    if approval.status == 403:
        raise Blocked(f"approving the run got {answer_of(approval)}: use a key that may", "needs_infra", approval)
    if not is_absent(pause.resumption):  # an engine that cannot resume cannot resume past an approval
        named_refusal("resuming a run that waits for approval", pause.resumption, None, _INVALID_STATE)
    status, id = approval.object.get("status"), id_at(approval.json, "run_id")
    if not succeeded(approval) or status != "completed" or id != pause.run.id:
        seen = f"{answer_of(approval)} with status {show(status)}" + ("" if id == pause.run.id else f" for {show(id)}")
        raise Violation(
            f'approving a waiting run got {seen}, expected the same run to be "completed"',
            expected='the same run, "completed"',
            observed=seen,
            exchange=approval,
        )
    named_refusal("approving a run a second time", pause.second_approval, None, _INVALID_STATE)
    once, finally_ = (_types(events).count("tool_executed") for events in (pause.events_after, pause.events_at_last))
    if finally_ > once:
        raise Violation(
            f"a second approval was refused, yet the tool ran again: tool_executed went from {once} to {finally_}",
            expected=count(once, "tool_executed event"),
            observed=count(finally_, "tool_executed event"),
            exchange=[pause.second_approval, pause.events_at_last],
        )


@scenario_check(
    "execution-paused-for-approval",
    spec=scenario(3),
    probes=(agent_runs.cancelled_run,),
    fix="Hold a manual run at `requires_approval`, say so in an event, and let only one approval move it on.",
)
async def execution_paused_for_approval(engine: Session) -> Outcome:
    """Work that needs approval pauses, says so, does nothing meanwhile, and continues once when it is approved.

    Plans refuse and never pause, so this uses a manual agent run, whose id is the continuation token. Resuming it
    must not stand in for approval, and neither a second approval nor that of a cancelled run may be accepted.
    """
    pause = await agent_runs.pause(engine)
    _judge_waiting(pause)
    _judge_continuing(pause)
    _, cancellation, approval = await agent_runs.cancelled_run(engine)
    if succeeded(cancellation):
        named_refusal("approving a cancelled run", approval, None, _INVALID_STATE)
    types = _types(pause.events_after)
    details = recorded("paused=requires_approval approved=completed", surface="agent_runs", events=types)
    return Passed(f"a manual agent run waited, and completed once approved: {show(types, 200)}", details=details)


@probe_check("events-append-only", spec=MCP_SERVER, fix="Never change or remove an event; add a new one.")
async def events_append_only(engine: Session) -> str:
    """An agent run's events only grow: those read while it waited are still the first when it has completed."""
    pause = await agent_runs.pause(engine)
    before, after = events_in(pause.events_before), events_in(pause.events_after)
    require(before and succeeded(pause.approval), "the run did not wait and continue", "execution-paused-for-approval")
    for position, event in enumerate(before):
        if after[position : position + 1] != [event]:
            now = show(after[position], 200) if position < len(after) else "gone"
            raise Violation(
                f"event {position + 1} of an agent run, {show(event.get('event_type'))}, changed on approval: "
                f"it is {now}",
                expected=show(event, 200),
                observed=now,
                exchange=[pause.events_before, pause.events_after],
            )
    return f"the first {len(before)} of {count(len(after), 'event')} were unchanged by the approval"


@probe_check(
    "cancel-ends-waiting-run",
    spec=MCP_SERVER,
    isolation=Isolation.ALONE,  # so that no other check reads a completed run that this one got cancelled
    fix="Cancel only a paused or waiting run. Let a repeat succeed; refuse the rest with `agent_run_invalid_state`.",
)
async def cancel_ends_waiting_run(engine: Session) -> str:
    """Cancelling ends a waiting agent run, may be repeated, and is refused for a run that has completed."""
    pause, (run, cancellation, approval) = await agent_runs.pause(engine), await agent_runs.cancelled_run(engine)
    if is_absent(cancellation) or cancellation.status == 403:
        raise NotTested(f"cancelling got {answer_of(cancellation)}: this needs the route, and a key that may use it")
    states = [answer.object.get("status") for answer in (run.creation, pause.approval)]
    is_revived = succeeded(cancellation) and succeeded(approval)
    is_sound = states == ["requires_approval", "completed"] and not is_revived
    require(is_sound, "runs do not wait for one approval", "execution-paused-for-approval")
    repeat = await engine.call(agent_runs.CANCEL, run.id, json={})
    status = cancellation.object.get("status")
    if not (succeeded(cancellation) and status == "cancelled" and succeeded(repeat)):
        seen = f"{answer_of(cancellation)} with status {show(status)}, and a repeat got {answer_of(repeat)}"
        raise Violation(
            f'cancelling a waiting run got {seen}; expected "cancelled", and a success both times',
            expected='"cancelled", and a success both times',
            observed=seen,
            exchange=[cancellation, repeat],
        )
    late = await engine.call(agent_runs.CANCEL, pause.run.id, json={})
    named_refusal("cancelling a completed run", late, None, _INVALID_STATE)
    return "a waiting run was cancelled, twice over, and a completed one was not"
