"""Rules that every modern message keeps, judged on all the run's traffic."""

from wireproof import Level, NotApplicable, NotTested, Violation, check, count, show
from wireproof.rawjson import dig, is_integer, object_at, text_at
from wireproof.wire.exchange import MALFORMED
from wireproof_spec.mcp import names
from wireproof_spec.mcp.names import MODERN
from wireproof_spec.mcp.schemas import result_shape
from wireproof_suite.mcp.evidence import all_problems, misshapen, seen
from wireproof_suite.mcp.replies import Reply
from wireproof_suite.mcp.session import Session
from wireproof_suite.mcp.spec import modern
from wireproof_suite.mcp.traffic import Said

_BASE = modern("basic")
_MRTR = modern("basic/patterns/mrtr")
_DEFINED = (names.HEADER_MISMATCH, names.MISSING_CAPABILITY, names.UNSUPPORTED_VERSION)
_RETIRED = (names.RESOURCE_NOT_FOUND, -32042)


async def results(session: Session) -> list[Reply]:
    """The results of valid requests."""
    replies = [said.reply for said in await session.heard(since=MODERN) if said.reply and said.is_response]
    return [
        one for one in replies if isinstance(one.response.get("result"), dict) and MALFORMED not in one.exchange.tags
    ]


@check("modern-result-type", spec=_BASE, watch=True, fix='Put `"resultType": "complete"` in every ordinary result.')
async def modern_result_type(session: Session) -> str:
    """Every result has a `resultType`: `complete`, `input_required`, or one from an advertised extension."""
    (era,) = await session.eras(since=MODERN)
    for reply in (judged := await results(session)):
        kind = reply.result.get("resultType")
        if kind not in ("complete", "input_required") and not (
            isinstance(kind, str) and object_at(era.capabilities, "extensions")
        ):
            observed = show(kind, 40) if "resultType" in reply.result else "absent"
            raise Violation(
                **seen(
                    f"in the result of {reply.method}, resultType is",
                    observed,
                    '"complete" or "input_required"',
                    reply.exchange,
                )
            )
    return f"{count(len(judged), 'result')}, each with a known resultType"


@check(
    "modern-server-info",
    spec=_BASE,
    level=Level.SHOULD,
    watch=True,
    fix=f'Put your name and version in `_meta["{names.SERVER_KEY}"]` of every result.',
)
async def modern_server_info(session: Session) -> str:
    """Every result names the server in its `_meta`."""
    for reply in (judged := await results(session)):
        if dig(reply.result, "_meta", names.SERVER_KEY) is None:
            raise Violation(
                **seen(
                    f"in the result of {reply.method}, _meta[{show(names.SERVER_KEY)}] is",
                    "absent",
                    "a name and a version",
                    reply.exchange,
                )
            )
        if problem := result_shape("", MODERN).first_problem({"resultType": "", "_meta": reply.result["_meta"]}):
            raise Violation(**misshapen(f"the result of {reply.method}", problem, reply.exchange))
    return f"{count(len(judged), 'result')}, each naming the server"


@check(
    "modern-cache-hints",
    spec=modern("server/utilities/caching"),
    watch=True,
    fix='Add `ttlMs` and `cacheScope`; 0 and "private" are always safe.',
)
async def modern_cache_hints(session: Session) -> str:
    """A complete result of discovery, a list or a read has `ttlMs` of 0 or more, and a `cacheScope`."""
    judged = [one for one in await results(session) if one.method in names.CACHEABLE]
    for reply in judged:
        for problem in all_problems(reply, MODERN) if reply.result.get("resultType") != "input_required" else ():
            if problem.pointer in ("/ttlMs", "/cacheScope"):
                raise Violation(**misshapen(f"the result of {reply.method}", problem, reply.exchange))
    return f"{count(len(judged), 'result')}, each with valid cache hints"


@check("modern-error-codes", spec=_BASE, watch=True, fix="Take your own error codes from outside -32768 to -32000.")
async def modern_error_codes(session: Session) -> str:
    """No error has a retired code, or one from -32020 to -32099 that MCP does not define."""
    errors = [said for said in await session.heard(since=MODERN) if is_integer(dig(said.message, "error", "code"))]
    if not errors:
        raise NotTested("the server sent no error with an integer code; see rpc-unknown-method")
    for said in errors:
        code = said.message["error"]["code"]
        if code == names.RESOURCE_NOT_FOUND and said.reply and said.reply.method == "resources/read":
            continue  # resources-not-found owns that
        if (code in _RETIRED or (-32099 <= code <= -32020 and code not in _DEFINED)) and not said.exchange.is_blamed:
            raise Violation(
                **seen(
                    f"{said.subject} has the code", str(code), f"none that {MODERN} retires or reserves", said.exchange
                )
            )
    return f"{count(len(errors), 'error')}, none with a retired or reserved code"


@check(
    "modern-no-requests",
    spec=_MRTR,
    watch=True,
    fix="Ask for input with an `input_required` result, never with a request of your own.",
)
async def modern_no_requests(session: Session) -> str:
    """The server sends no request."""
    for said in (heard := await session.heard(since=MODERN)):
        if said.is_request:
            raise Violation(**seen("the server sent the request", show(said.method), "no request", said.exchange))
    return f"{count(len(heard), 'message')}, and no request among them"


@check(
    "modern-no-unasked-logs",
    spec=modern("server/utilities/logging"),
    watch=True,
    fix="Send log messages only for a request whose `_meta` has a `logLevel`.",
)
async def modern_no_unasked_logs(session: Session) -> str:
    """No log message comes for a request that did not ask for logs."""
    for said in (heard := await session.heard(since=MODERN)):
        if said.method == "notifications/message" and not said.is_provoked and not _was_asked_for(said):
            raise Violation(
                **seen("no request had a valid logLevel, yet the server sent", said.method, "no log", said.exchange)
            )
    return f"{count(len(heard), 'message')}, and no unasked log among them"


def _was_asked_for(log: Said) -> bool:
    """The probe of an unknown level does ask, if badly."""
    asking = (one for one in log.connection.link.replies if dig(one.sent, "params", "_meta", names.LOG_LEVEL_KEY))
    return any(log.exchange.reply in one.exchange.meanwhile for one in asking)


@check(
    "modern-input-required",
    spec=_MRTR,
    watch=True,
    fix="Ask for input only in a call, a prompt or a read, and only of a kind that the client declared.",
)
async def modern_input_required(session: Session) -> str:
    """An `input_required` result answers one of three methods, gives the client something to do, and respects it.

    Wireproof declares no capability, so it may be given only a `requestState`.
    """
    asking = [one for one in await results(session) if one.result.get("resultType") == "input_required"]
    if not asking:
        raise NotApplicable("the server never asked for input")
    for reply in asking:
        subject = f"the input_required result of {reply.method}"
        if reply.method not in names.NAMED_BY:
            raise Violation(**seen(f"{reply.method} got", "an input_required result", "a complete one", reply.exchange))
        if requests := object_at(reply.result, "inputRequests"):
            wanted = show([text_at(one, "method") for one in requests.values()])
            raise Violation(
                **seen(f"{subject} asks for", wanted, "nothing that the client did not declare", reply.exchange)
            )
        if text_at(reply.result, "requestState") is None:
            raise Violation(
                **seen(f"{subject} has", "nothing to act on", "inputRequests or requestState", reply.exchange)
            )
    return f"{count(len(asking), 'result')} asked only for a retry"
