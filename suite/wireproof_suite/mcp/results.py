"""What `tools/call` answers. Calls run after the other probes, so that a slow tool delays none of them."""

from collections.abc import Callable

from wireproof import (
    Cases,
    Concern,
    Isolation,
    Level,
    NotApplicable,
    NotTested,
    Outcome,
    Status,
    Violation,
    check,
    count,
    show,
)
from wireproof.rawjson import dig, encode, is_number
from wireproof.wire.exchange import OPAQUE
from wireproof_spec.mcp.names import METHOD_NOT_FOUND
from wireproof_spec.tool_schemas.validity import usable_shape
from wireproof_suite.mcp.calls import (
    Call,
    built,
    invalid_calls,
    make_all,
    needs_task,
    no_tool,
    permitted,
    require_calls,
    valid_calls,
)
from wireproof_suite.mcp.content import complete_result, judge_content
from wireproof_suite.mcp.era import Era, per_era
from wireproof_suite.mcp.evidence import got, misshapen, seen
from wireproof_suite.mcp.session import Session
from wireproof_suite.mcp.spec import legacy, modern
from wireproof_suite.mcp.tools import default_dialects, listed_tools

_TOOLS = modern("server/tools")


def judge_calls(calls: list[Call], judge: Callable[[Call], object], held: str) -> Outcome:
    """Passed calls outweigh those of our own choosing that could not be judged, but not those that the user named."""
    cases = Cases()
    for call in calls:
        with cases.of(show(call.listed.name, 70), held):
            judge(call)
    statuses = [outcome.status for _, outcome in cases.outcomes]
    is_named_lost = any(call.is_named and call.obstacle for call in calls)
    judged = f"{statuses.count(Status.PASS)} of {count(len(calls), 'call')} could be judged: {held}"
    return cases.conclude(judged, any_pass=not is_named_lost)


@check(
    "tools-unknown",
    spec=_TOOLS,
    level=Level.SHOULD,
    fix="Answer a call of a tool that you do not have with error -32602.",
)
@per_era()
async def tools_unknown(era: Era) -> str:
    """A call of a tool that does not exist gets an error, or an `isError` result."""
    require_calls(era)
    reply = await era.ask("tools/call", {"name": era.absent_name(), "arguments": {}}, tags=[OPAQUE])
    if reply.has_result and not reply.result.get("isError"):
        raise Violation(**got("a call of a tool that does not exist", reply, "error -32602"))
    return f"a call of a tool that does not exist got {reply.describe()}"


@check(
    "tools-result-shape",
    spec=_TOOLS,
    isolation=Isolation.ALONE,
    fix="Return `content` as an array of typed blocks, with binary data in plain base64.",
)
@per_era()
async def tools_result_shape(era: Era) -> Outcome:
    """A tool's result has its shape, with only the block types of its revision.

    Calls the tools that are declared read-only, with arguments built from their schemas, and those that --call names.
    """

    def judge(call: Call) -> None:
        judge_content(era, call.answer(), f"the result of {call.listed.label}")

    return judge_calls(await valid_calls(era), judge, "the result has its shape")


def successful_result(call: Call) -> dict[str, object]:
    result = complete_result(call.answer(), call.listed.label)
    if result.get("isError"):
        raise NotTested(f"{call.listed.label} answered with isError: give it arguments that work with --call")
    return result


@check(
    "tools-structured-matches",
    spec=_TOOLS,
    isolation=Isolation.ALONE,
    fix="Return `structuredContent` that fits the tool's `outputSchema`, or correct the schema.",
)
@per_era(since="2025-06-18")
async def tools_structured_matches(era: Era) -> Outcome:
    """A tool that has an `outputSchema` returns `structuredContent` that fits it, unless the result is an error."""

    def judge(call: Call) -> None:
        result, exchange, label = successful_result(call), call.answer().exchange, call.listed.label
        if "structuredContent" not in result:
            raise Violation(
                **seen(f"{label} has an outputSchema, but structuredContent is", "absent", "a value", exchange)
            )
        shape = usable_shape(call.listed.tool["outputSchema"], default_dialects(era))
        if (
            shape is None
            or call.listed.departure_in("outputSchema")
            or not (era.is_modern or isinstance(result["structuredContent"], dict))
        ):
            raise NotTested(f"the output of {label} cannot be held to its schema; see the other tools results")
        if problem := shape.first_problem(result["structuredContent"]):
            problem = problem._replace(pointer=f"/structuredContent{problem.pointer[:200]}")
            raise Violation(**misshapen(f"the result of {label}", problem, exchange))

    if not any(dig(listed.tool, "outputSchema") for listed in await listed_tools(era)):
        raise NotApplicable("no tool has an output schema")
    calls = [call for call in await valid_calls(era) if dig(call.listed.tool, "outputSchema")]
    if not calls:
        raise no_tool(" with an output schema")
    return judge_calls(calls, judge, "structuredContent fits the output schema")


@check(
    "tools-structured-text",
    spec=_TOOLS,
    level=Level.SHOULD,
    isolation=Isolation.ALONE,
    fix="Also return the structured value as JSON in a text block, for clients that read only `content`.",
)
@per_era(since="2025-06-18")
async def tools_structured_text(era: Era) -> Outcome:
    """A result with `structuredContent` also has content. The two need not be equal."""

    def judge(call: Call) -> None:
        reply = call.answer()
        # An empty list is a fair rendering of an empty list.
        is_empty = reply.result["structuredContent"] in ({}, [], None, {"result": []}, {"result": None})
        if reply.result.get("content") == [] and not is_empty:
            raise Violation(
                **seen(
                    f"{call.listed.label} returned structuredContent and",
                    "no content",
                    "a text block too",
                    reply.exchange,
                )
            )

    calls = [call for call in await valid_calls(era) if call.reply and "structuredContent" in call.reply.result]
    if not calls:
        raise NotApplicable("no tool returned structured content")
    return judge_calls(calls, judge, "content accompanies structuredContent")


@check(
    "tools-validates-input",
    spec=_TOOLS,
    isolation=Isolation.ALONE,
    fix="Validate arguments against the tool's `inputSchema` before you run it.",
)
@per_era()
async def tools_validates_input(era: Era) -> Outcome:
    """A call whose arguments break the tool's schema gets an error, or an `isError` result.

    Leaves out a required argument. A tool that requires none is given an object for a scalar, which is only a warning.
    So is a bare HTTP 500.
    """

    def judge(call: Call) -> None:
        reply = call.reply if call.reply and call.reply.is_crash else call.answer()
        if reply.is_crash or (reply.has_result and not complete_result(reply, call.listed.label).get("isError")):
            evidence = got(
                f"{call.listed.label}, called with arguments that {call.flaw},", reply, "an isError result or an error"
            )
            if call.omits and not reply.is_crash:
                raise Violation(**evidence)
            raise Concern(**evidence)

    return judge_calls(await invalid_calls(era), judge, "invalid arguments were refused")


@check(
    "tools-input-error-kind",
    spec=_TOOLS,
    level=Level.SHOULD,
    isolation=Isolation.ALONE,
    fix="Report invalid arguments in an `isError` result, so that the model can correct them.",
)
@per_era(since="2025-11-25")
async def tools_input_error_kind(era: Era) -> Outcome:
    """From 2025-11-25, invalid arguments get an `isError` result and not a protocol error."""

    def judge(call: Call) -> None:
        reply = call.answer()
        if reply.has_error:
            raise Violation(
                **got(f"{call.listed.label}, called with arguments that {call.flaw},", reply, "an isError result")
            )
        if not reply.is_tool_error:
            raise NotTested("the arguments were not refused; see tools-validates-input")

    return judge_calls(await invalid_calls(era), judge, "invalid arguments got an isError result")


@check(
    "tools-task-required",
    spec=legacy("basic/utilities/tasks"),
    isolation=Isolation.ALONE,
    fix="Answer a plain call of a tool that requires a task with error -32601.",
)
@per_era(since="2025-11-25", until="2025-11-25")
async def tools_task_required(era: Era) -> Outcome:
    """A plain call of a tool whose `taskSupport` is `required` gets error -32601."""

    def judge(call: Call) -> None:
        if call.answer().lacks_code(METHOD_NOT_FOUND):
            raise Violation(
                **got(f"a plain call of {call.listed.label}, which requires a task,", call.answer(), "error -32601")
            )

    era.require("tasks", "requests", "tools", "call")
    if not any(needs_task(era, listed) for listed in await listed_tools(era)):
        raise NotApplicable("no tool requires a task")
    calls = [built(era, listed) for listed in await permitted(era) if needs_task(era, listed)][:3]
    if not calls:
        raise NotTested("no tool that requires a task declares readOnlyHint: pass --allow disposable, on a test server")
    return judge_calls(await make_all(era, calls), judge, "a plain call got error -32601")


@check(
    "progress-valid",
    spec=modern("basic/patterns/progress"),
    watch=True,
    fix="Repeat the request's `progressToken`, raise `progress` each time, and stop at the response.",
)
async def progress_valid(session: Session) -> str:
    """Progress repeats the request's token, rises each time, and stops at the response. Sending none is lawful."""
    await session.eras()
    sent = (reply.sent for connection in session.connections for reply in connection.link.replies)
    issued = {encode(token) for one in sent if (token := dig(one, "params", "_meta", "progressToken"))}
    latest: dict[bytes, float] = {}
    finished: set[bytes] = set()
    for said in session.traffic:
        if said.is_response and said.reply:
            finished.add(encode(dig(said.reply.sent, "params", "_meta", "progressToken")))
        token, progress = said.params.get("progressToken"), said.params.get("progress")
        if said.method != "notifications/progress" or token is None or not is_number(progress):
            continue
        key = encode(token)
        if key not in issued:
            raise Violation(
                **seen("a progress notification has the token", show(token, 40), "that of a request", said.exchange)
            )
        # Over HTTP, only messages on the request's own stream have an order.
        if key in finished and (said.reply is None or said.reply.sent):
            raise Violation(**seen("a progress notification came", "after the response", "none then", said.exchange))
        if key in latest and progress <= latest[key]:
            raise Violation(**seen(f"after {latest[key]}, progress is", str(progress), "a larger value", said.exchange))
        latest[key] = progress
    if not latest:
        raise NotApplicable("the server reported no progress")
    return f"the progress of {count(len(latest), 'call')} rose, under the right token"
