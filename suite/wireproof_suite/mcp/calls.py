"""Choosing which tools may be called, and calling them within a budget."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from wireproof import Allow, NotApplicable, NotTested, gather, limits, probe, show
from wireproof.errors import unknown
from wireproof.rawjson import JsonObject, dig
from wireproof.wire.exchange import MALFORMED, MAY_GO_UNANSWERED, OPAQUE, Silence, WireFailure
from wireproof_spec.tool_schemas.arguments import invalid_arguments, valid_arguments
from wireproof_suite.mcp.era import Era
from wireproof_suite.mcp.replies import Reply
from wireproof_suite.mcp.tools import Listed, default_dialects, listed_tools

BULK_BYTES = 4 * limits.MIB  # once a sample is this large it stops growing, so that the run stays within its limit

_MOST_CALLS = 50
_MOST_REFUSALS = 10
_AT_ONCE = 8  # over HTTP


@dataclass
class Call:
    """A planned call; once made, it has a reply or an obstacle."""

    listed: Listed
    arguments: JsonObject | None
    is_named: bool = False  # by the user
    flaw: str | None = None  # what makes the arguments invalid
    omits: bool = False
    reply: Reply | None = None
    obstacle: NotTested | None = None

    def answer(self) -> Reply:
        if self.reply is None:
            raise self.obstacle or NotTested(f"{self.listed.label} was not reached in time: raise --call-budget")
        return self.reply.required()


def require_calls(era: Era) -> None:
    era.require("tools")
    if era.session.options.no_calls:
        raise NotTested("--no-calls forbids tool calls")


def needs_task(era: Era, listed: Listed) -> bool:
    is_required = dig(listed.tool, "execution", "taskSupport") == "required"
    return is_required and era.declares("tasks", "requests", "tools", "call")


@probe
async def permitted(era: Era) -> list[Listed]:
    """The tools that may be called with arguments of our own making."""
    require_calls(era)
    tools = await listed_tools(era)
    # If two tools share a name, a call could reach either.
    unsafe = {one.name for one in tools if dig(one.tool, "annotations", "readOnlyHint") is not True}
    barred = set() if era.run.allows(Allow.DISPOSABLE) else unsafe
    return list({one.name: one for one in tools if one.name and one.name not in barred}.values())


def no_tool(what: str = "") -> NotTested:
    return NotTested(
        f"no tool{what} declares readOnlyHint: name one with --call and --allow write, or pass --allow disposable"
    )


def built(era: Era, listed: Listed, also: Iterable[str] = ()) -> Call:
    arguments = valid_arguments(listed.tool.get("inputSchema"), default_dialects(era), also=list(also))
    call = Call(listed, arguments)
    if arguments is None:
        call.obstacle = NotTested(f"no valid arguments could be built for {listed.label}: give some with --call")
    return call


async def named_calls(era: Era) -> list[Call]:
    by_name = {one.name: one for one in await listed_tools(era) if one.name}
    safe = {one.name for one in await permitted(era) if dig(one.tool, "annotations", "readOnlyHint") is True}
    is_first_era = era is (await era.session.eras())[0]
    calls = []
    for name, arguments in era.session.options.call:
        if name not in by_name and is_first_era:
            raise unknown("--call tool", name, [show(known)[1:-1] for known in by_name])
        if name in safe or is_first_era:  # a call that may write is made once, not in each era
            call = built(era, by_name[name]) if arguments is None else Call(by_name[name], arguments)
            call.is_named = True
            if name not in safe and not era.run.allows(Allow.WRITE):
                call.obstacle = NotTested(f"{call.listed.label} is not declared read-only: --call needs --allow write")
            calls.append(call)
    return calls


@probe
async def valid_calls(era: Era) -> list[Call]:
    """The user's calls in the order given, then one of each permitted tool."""
    require_calls(era)
    named = await named_calls(era)
    for call in named:
        await make(era, call)
    spoken_for = {name for name, _ in era.session.options.call}
    others = [one for one in await permitted(era) if one.name not in spoken_for and not needs_task(era, one)]
    if len(others) > _MOST_CALLS and era is (await era.session.eras())[0]:
        era.run.notes.append(
            f"{_MOST_CALLS} of the {len(others):,} tools that may be called were tried; name others with --call"
        )
    if not named and not others:
        raise NotApplicable("the calls that --call names were made in the other era") if spoken_for else no_tool()
    return named + await make_all(era, [built(era, one) for one in others[:_MOST_CALLS]])


@probe
async def invalid_calls(era: Era) -> list[Call]:
    """Calls whose arguments their own schema refuses."""
    calls = []
    for listed in [one for one in await permitted(era) if not needs_task(era, one)][:_MOST_CALLS]:
        if invalid := next(invalid_arguments(listed.tool.get("inputSchema"), default_dialects(era)), None):
            calls.append(Call(listed, invalid.arguments, flaw=invalid.flaw, omits=invalid.omits))
    if not calls and any(dig(one.tool, "inputSchema", "required") for one in await permitted(era)):
        raise NotTested("no arguments could be shown to break the schema of a tool that may be called")
    if not calls:
        raise NotTested("no tool that takes arguments declares readOnlyHint: pass --allow disposable, on a test server")
    return await make_all(era, sorted(calls, key=lambda call: not call.omits)[:_MOST_REFUSALS])


async def make_all(era: Era, calls: list[Call]) -> list[Call]:
    budget = era.session.options.call_budget
    ends = era.run.now() + budget
    width = _AT_ONCE if era.is_http else 1
    for start in range(0, len(calls), width):
        left = ends - era.run.now()
        if left <= 0 or sum(len(call.reply.exchange.answer.body) for call in calls if call.reply) > BULK_BYTES:
            break
        await gather(*(make(era, call, min(left, budget / 2)) for call in calls[start : start + width]))
    return calls


async def make(era: Era, call: Call, seconds: float | None = None) -> None:
    """With `seconds`, silence is only a slow tool."""
    if call.obstacle:
        return
    params = {"name": call.listed.name, "arguments": call.arguments, "_meta": {"progressToken": era.run.token(8)}}
    message = era.message("tools/call", params)
    tags = [OPAQUE, MALFORMED] if call.flaw else [OPAQUE]
    try:
        call.reply = await era.send(message, tags=tags, timeout=seconds or era.run.settings.timeout)
    except NotTested as obstacle:
        call.obstacle = obstacle
        if isinstance(obstacle, Silence) and seconds:
            obstacle.exchange.tags.add(MAY_GO_UNANSWERED)
            call.obstacle = NotTested(f"{call.listed.label} did not finish in time: raise --call-budget")
        if isinstance(obstacle, Silence) and era.is_http and not era.is_modern:
            with suppress(WireFailure):
                cancel = {"requestId": message["id"]}
                await era.connection.notify("notifications/cancelled", cancel, tags=[MAY_GO_UNANSWERED], timeout=1)
