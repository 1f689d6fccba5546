"""Modern Streamable HTTP: headers that mirror the body, and no sessions."""

from collections.abc import Mapping

from wireproof import Isolation, Level, NotApplicable, NotTested, Outcome, Violation, check, count, each
from wireproof.rawjson import JsonObject
from wireproof.wire.exchange import MALFORMED, OPAQUE
from wireproof_spec.mcp.names import HEADER_MISMATCH, MODERN, NAMED_BY, UNSUPPORTED_VERSION, VERSION_KEY
from wireproof_suite.mcp.calls import built, permitted
from wireproof_suite.mcp.client import FEELER, CredentialsNeeded, parameter_headers, wrapped
from wireproof_suite.mcp.detection import FUTURE
from wireproof_suite.mcp.era import Era, in_modern
from wireproof_suite.mcp.evidence import got, seen
from wireproof_suite.mcp.http import HTTP, STREAMABLE, replies
from wireproof_suite.mcp.links import SSE
from wireproof_suite.mcp.session import Session
from wireproof_suite.mcp.tools import header_annotations

Probe = tuple[JsonObject, Mapping[str, str | None]]

_FIX = "Compare the header with the body, and answer a difference or an absence with HTTP 400 and -32020."


async def judge_mismatches(era: Era, probes: Mapping[str, Probe], *also: int) -> Outcome:
    """Each probe gets 400: with -32020, or bare from a proxy."""

    async def judge(what: str) -> str:
        message, headers = probes[what]
        reply = await era.send(message, headers=headers, tags=[MALFORMED, OPAQUE])
        if reply.needs_credentials:
            raise CredentialsNeeded(reply.exchange)
        if reply.status != 400 or (reply.response and reply.lacks_code(HEADER_MISMATCH, *also)):
            raise Violation(**got(f"a request with {what}", reply, "HTTP 400 with error -32020"))
        return f"got {reply.describe()}"

    return (await each(probes, judge)).conclude(f"refused: {'; '.join(probes)}")


@check("modern-header-version", spec=STREAMABLE, transports=HTTP, fix=_FIX)
@in_modern
async def modern_header_version(era: Era) -> Outcome:
    """`MCP-Protocol-Version` must equal the body's version. Only a server of both eras may do without it."""
    name = "MCP-Protocol-Version"
    probes: dict[str, Probe] = {
        f"{FUTURE} in the header only": (await era.plain(), {name: FUTURE}),
        f"{FUTURE} in the body only": (await era.plain({"_meta": {VERSION_KEY: FUTURE}}), {name: MODERN}),
    }
    if await era.session.is_modern_only():
        probes[f"no {name}"] = (await era.plain(), {name: None})
    return await judge_mismatches(era, probes, UNSUPPORTED_VERSION)


@check("modern-header-method", spec=STREAMABLE, transports=HTTP, fix=_FIX)
@in_modern
async def modern_header_method(era: Era) -> Outcome:
    """`Mcp-Method` must be present, and equal the body's method exactly."""
    values = {"no Mcp-Method": None, "another Mcp-Method": "tools/list", "Mcp-Method in capitals": "SERVER/DISCOVER"}
    return await judge_mismatches(
        era, {what: (await era.plain(), {"Mcp-Method": value}) for what, value in values.items()}
    )


def absent_thing(era: Era) -> tuple[JsonObject, str]:
    """A request that names something which does not exist, so that nothing runs; and that name."""
    for method, member in reversed(NAMED_BY.items()):
        if era.declares(method.partition("/")[0]) and not (method == "tools/call" and era.session.options.no_calls):
            name = f"wireproof://absent/{era.run.token(8)}" if member == "uri" else era.absent_name()
            return era.message(method, {member: name}), name
    era.require("tools")
    raise NotTested("--no-calls forbids tool calls")


@check("modern-header-name", spec=STREAMABLE, transports=HTTP, fix=_FIX)
@in_modern
async def modern_header_name(era: Era) -> Outcome:
    """`Mcp-Name` must be present on a call, a prompt or a read, and equal the name or URI in the body."""
    values = {"no Mcp-Name": None, "another Mcp-Name": "wireproof_other"}
    return await judge_mismatches(
        era, {what: (absent_thing(era)[0], {"Mcp-Name": value}) for what, value in values.items()}
    )


@check(
    "modern-header-forms",
    spec=STREAMABLE,
    transports=HTTP,
    fix="Look header names up without regard to case, and decode `=?base64?…?=` before you compare.",
)
@in_modern
async def modern_header_forms(era: Era) -> Outcome:
    """Header names may be in any case, and `Mcp-Name` may be wrapped in base64."""

    async def judge(form: str) -> str:
        headers: Mapping[str, str | None]
        if "base64" in form:
            message, name = absent_thing(era)
            headers = {"Mcp-Name": wrapped(name)}
        else:
            message, spell = await era.plain(), str.upper if "upper" in form else str.lower
            headers = {spell("Mcp-Method"): message["method"], spell("MCP-Protocol-Version"): MODERN}
        reply = await era.send(message, headers=headers, tags=[*FEELER, OPAQUE])
        if reply.code == HEADER_MISMATCH or (reply.status in (400, 500) and not reply.response):
            raise Violation(**got(f"a request with {form}", reply, "no header error"))
        return f"got {reply.required().describe()}"

    forms = ["a matching Mcp-Name in base64", "header names in lower case", "header names in upper case"]
    return (await each(forms, judge)).conclude("header names in either case, and a base64 value, were understood")


@check(
    "modern-header-param",
    spec=STREAMABLE,
    transports=HTTP,
    isolation=Isolation.ALONE,
    needs=("modern-header-annotations",),
    fix=_FIX,
)
@in_modern
async def modern_header_param(era: Era) -> Outcome:
    """An `Mcp-Param-*` header must be present, and equal the argument that it mirrors.

    Calls a read-only tool that has `x-mcp-header`.
    """
    for listed in await permitted(era):
        schema = listed.tool.get("inputSchema")
        if annotated := {pointer.split("/")[2] for pointer, _ in header_annotations(schema)}:
            arguments = built(era, listed, sorted(annotated)).arguments
            for name, value in parameter_headers(schema, arguments):
                other = {"true": "false", "false": "true"}.get(value, "1" + value.lstrip("-"))
                params = {"name": listed.name, "arguments": arguments}
                values = {f"no {name}": None, f"another {name}": other}
                probes = {what: (era.message("tools/call", params), {name: given}) for what, given in values.items()}
                return await judge_mismatches(era, probes)
    raise NotTested("no tool with x-mcp-header declares readOnlyHint: pass --allow disposable, on a test server")


@check(
    "modern-unknown-method-404",
    spec=STREAMABLE,
    transports=HTTP,
    needs=("rpc-unknown-method",),
    fix="Send error -32601 with status 404.",
)
@in_modern
async def modern_unknown_method_404(era: Era) -> str:
    """An unknown method gets status 404."""
    reply = await era.unknown_method()
    if reply.status != 404:
        raise Violation(**seen("an unknown method got", f"HTTP {reply.status}", "HTTP 404", reply.exchange))
    return "an unknown method got HTTP 404"


@check(
    "modern-no-sessions",
    spec=STREAMABLE,
    level=Level.SHOULD,
    transports=HTTP,
    fix="Issue no session id to a modern client, and ignore one that it sends.",
)
@in_modern
async def modern_no_sessions(era: Era) -> str:
    """No session id is issued. A server of this era only also ignores a stray one, and answers GET and "
    "DELETE with 405."""
    if "mcp-session-id" in era.opening.exchange.headers:
        raise Violation(**seen("the reply to server/discover has", "an Mcp-Session-Id", "none", era.opening.exchange))
    if not await era.session.is_modern_only():
        return "no session id was issued"
    stray = await era.send(await era.plain(), headers={"Mcp-Session-Id": era.run.token(32)}, tags=[MALFORMED])
    if not stray.has_result:
        raise Violation(**got("a request with a stray Mcp-Session-Id", stray, "a result"))
    for method in ("GET", "DELETE"):
        reply = await era.http.call(method, era.connection.options_for({}, {"tags": FEELER}))
        if reply.status != 405:
            raise Violation(**got(method, reply, "HTTP 405"))
    return "no session id was issued, a stray one was ignored, and GET and DELETE got HTTP 405"


@check(
    "modern-no-buffering",
    spec=STREAMABLE,
    level=Level.SHOULD,
    watch=True,
    transports=HTTP,
    replayable=False,
    fix="Send `X-Accel-Buffering: no` with every event stream, and let your proxy pass it on.",
)
async def modern_no_buffering(session: Session) -> str:
    """An event stream has `X-Accel-Buffering: no`, so that proxies pass events on at once."""
    streams = [
        one for _, one in await replies(session, since=MODERN) if one.sent and one.exchange.answer.media_type == SSE
    ]
    if not streams:
        raise NotApplicable("the server answered no request with an event stream")
    for reply in streams:
        headers = reply.exchange.headers
        # nginx obeys the header and removes it.
        if headers.get("x-accel-buffering", "").lower() != "no" and "nginx" not in headers.get("server", ""):
            raise Violation(
                **seen(f"the stream for {reply.method} has", "no X-Accel-Buffering: no", "that header", reply.exchange)
            )
    return f"{count(len(streams), 'stream')}, none buffered"
