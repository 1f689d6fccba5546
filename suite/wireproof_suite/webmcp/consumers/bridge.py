"""The one place where a consumer's decision is carried out, for every adapter and both lanes."""

import math
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from wireproof import NotTested, Owner, show
from wireproof.rawjson import dig, walk
from wireproof_spec.tool_schemas.validity import usable_shape
from wireproof_spec.webmcp import observed as facts
from wireproof_spec.webmcp.conventions import result_departure
from wireproof_spec.webmcp.observed import ArgsValidation, Bridge, BrowserRuntime, Evidence, Observed, ProviderExec
from wireproof_spec.webmcp.tasks import Fault, Task, canonical
from wireproof_spec.webmcp.tools import Effect
from wireproof_suite.webmcp.arguments import DIALECTS
from wireproof_suite.webmcp.exercise import Attempt
from wireproof_suite.webmcp.lane import Call, Ending, PageTool
from wireproof_suite.webmcp.session import Session

Invoke = Callable[[str, Any], Awaitable[Any]]


class Misdelivered(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.fault = Fault(code, message)


async def pass_on(invoke: Invoke, tool_name: str, arguments: Any) -> None:
    """What `--bridge` replaces."""
    await invoke(tool_name, arguments)


def bad_fields(schema: Any, arguments: Any) -> list[str]:
    is_finite = all(math.isfinite(value) for _, value in walk(arguments) if isinstance(value, float))
    if not (isinstance(arguments, dict) and is_finite):
        return ["(not a JSON object)"]
    shape = usable_shape(schema, DIALECTS)
    problems = shape.problems(arguments) if shape else ()
    return sorted({problem.pointer.split("/")[1] if problem.pointer else "(the whole)" for problem in problems})


async def carry_out(session: Session, task: Task, tool: PageTool, seen: Observed) -> tuple[Observed, Attempt | None]:
    """Arguments that break the schema never reach the tool, and neither does a call that --allow does not cover."""
    decision = seen.decision
    bridge = Bridge(True, True, tool.name, decision.input)
    fields = bad_fields(tool.input_schema, decision.input)
    effect = Effect.READ if session.is_read(tool) else Effect.STATE_CHANGING
    seen = replace(seen, bridge=bridge, args_validation=ArgsValidation(True, not fields, fields))
    if fields:
        return seen, None

    def undone(fault: Fault) -> tuple[Observed, None]:
        stopped = replace(bridge, attempted=fault.code != facts.WITHHELD, ok=False, error=fault)
        return replace(seen, bridge=stopped, provider_exec=ProviderExec(fired_effect=effect)), None

    is_named = task.names_tool(decision) or (task.script is not None and task.script.call == decision.call)
    if not session.may_call(tool, spelled_out=is_named):
        level = "write" if is_named else "disposable"
        return undone(
            Fault(facts.WITHHELD, f"{tool.name} is not hinted read-only, so it was not run: pass --allow {level}")
        )
    try:
        call = await _deliver(session, tool, decision.input)
    except Misdelivered as error:
        return undone(error.fault)
    except NotTested as obstacle:
        if obstacle.owner is Owner.BROWSER:
            return replace(seen, browser_runtime=BrowserRuntime(False, obstacle.evidence)), None
        return undone(Fault(facts.NETWORK, obstacle.evidence))
    if call.ending is Ending.LOST:
        return replace(seen, browser_runtime=BrowserRuntime(False, call.error)), None
    if call.ending is Ending.UNDELIVERED:
        return undone(Fault("bridge_execute_failed", call.error))
    if call.lost_requests and call.ending is not Ending.RETURNED:
        return undone(Fault(facts.NETWORK, f"a request did not get through, to {call.lost_requests[0]}"))
    attempt = Attempt(call, is_vouched=task.spells_out(decision))
    fault = _fault(attempt)
    ran = ProviderExec(True, fault is None, tool.name, effect, fault)
    return replace(seen, provider_exec=ran, evidence=_evidence(session, call)), attempt


async def _deliver(session: Session, tool: PageTool, arguments: Any) -> Call:
    calls: list[Call] = []
    decided = canonical(arguments)

    async def invoke(tool_name: str, sent: Any) -> Any:
        if tool_name != tool.name or calls:
            raise Misdelivered("bridge_no_handle", f"the bridge asked for {show(tool_name)}, not once for {tool.name}")
        if canonical(sent) != decided:
            raise Misdelivered("bridge_execute_failed", f"the bridge sent {show(sent)} in place of {decided}")
        calls.append(await visitor.page.call(tool, sent))
        return calls[0].output

    async with session.visitor(private=True) as visitor:
        await visitor.reach(tool)
        try:
            await (session.options.bridge or pass_on)(invoke, tool.name, arguments)
        except Misdelivered:
            raise
        except Exception as error:
            raise Misdelivered("bridge_execute_failed", f"the bridge raised {type(error).__name__}: {error}") from None
    if not calls:
        raise Misdelivered("bridge_execute_failed", "the bridge never made the call")
    return calls[0]


def _fault(attempt: Attempt) -> Fault | None:
    """As the execution checks judge: a model's arguments may be refused, and only vouched ones must work."""
    call = attempt.call
    if call.ending is Ending.RETURNED:
        return Fault(facts.REFUSED, "the tool refused") if call.was_refused else None
    said = f"{call}: {call.error or call.ending}"
    must_work = call.ending is Ending.THREW and attempt.is_vouched
    if not call.opened_dialog and (must_work or attempt.breaks_form or call.ending is Ending.UNSERIALISABLE):
        return Fault("tool_failed", said)
    hung = call.ending is Ending.TIMED_OUT and not call.tool.needs_person
    return Fault(facts.ILL_ADVISED if (call.crashed or hung) and not call.opened_dialog else facts.REFUSED, said)


def _evidence(session: Session, call: Call) -> Evidence:
    """Only the contract's own members are kept, since a tool's data may hold secrets."""
    if not (session.keeps_conventions and call.has_result):
        return Evidence()
    problem = result_departure(call.result, read_only=session.is_read(call.tool))
    kept = {name: value for name in ("executed", "confirmationId") if (value := dig(call.result, name)) is not None}
    return Evidence(True, not problem, kept, [problem] if problem else [])
