"""Streamable HTTP, in both eras."""

from wireproof import Level, NotApplicable, NotTested, Violation, check, count, probe, show
from wireproof.wire.exchange import MALFORMED, MAY_GO_UNANSWERED, OPAQUE, NoAnswer, Silence
from wireproof.wire.origins import is_loopback
from wireproof_spec.mcp.names import LEGACY, MODERN
from wireproof_suite.mcp.client import FEELER, Connection, CredentialsNeeded
from wireproof_suite.mcp.era import Era, in_legacy, per_era
from wireproof_suite.mcp.evidence import finding, got, quote, seen
from wireproof_suite.mcp.links import SSE, Options
from wireproof_suite.mcp.negotiation import ANCIENT, negotiate
from wireproof_suite.mcp.replies import Reply, is_response, unbatched
from wireproof_suite.mcp.requests import notified
from wireproof_suite.mcp.session import Session
from wireproof_suite.mcp.spec import legacy, modern
from wireproof_suite.mcp.sse import EventReader

HTTP = ("http",)
STREAMABLE = modern("basic/transports/streamable-http")
TRANSPORTS = legacy("basic/transports")

_FOREIGN = "http://foreign.invalid"
_NOT_THE_SERVERS_ANSWER = (401, 402, 403, 407, 408, 413, 503)
_HEADERS_SECONDS = 2.0


async def replies(session: Session, since: str = LEGACY[-1], until: str = MODERN) -> list[tuple[Connection, Reply]]:
    kinds = {era.is_modern for era in await session.eras(since, until)}
    found = [(one, reply) for one in session.connections if one.is_modern in kinds for reply in one.link.replies]
    return sorted(found, key=lambda pair: pair[1].exchange.rank)


async def answers(session: Session) -> list[Reply]:
    """The whole replies to valid requests."""
    return [
        reply
        for _, reply in await replies(session)
        if "id" in reply.sent and MALFORMED not in reply.exchange.tags and not reply.exchange.failure
    ]


@check(
    "http-content-type",
    spec=STREAMABLE,
    watch=True,
    transports=HTTP,
    fix="Answer each request with one JSON-RPC response as `application/json`, or with `text/event-stream`.",
)
async def http_content_type(session: Session) -> str:
    """A request gets `application/json` or `text/event-stream`, and a JSON body is one JSON-RPC response."""
    judged = [one for one in await answers(session) if one.status not in _NOT_THE_SERVERS_ANSWER]
    for reply in judged:
        exchange, body = reply.exchange, reply.exchange.answer
        if exchange.is_blamed and reply.status != 200:
            continue
        subject = f"the HTTP {reply.status} reply to {reply.method}"
        if body.media_type not in ("application/json", SSE):
            observed = show(body.media_type) if body.media_type else "none"
            raise Violation(**seen(f"{subject} has the content type", observed, f"application/json or {SSE}", exchange))
        if body.media_type != SSE and (body.utf8_error or not reply.response or not body.object):
            observed = body.utf8_error or quote(body.text if body.json_error else body.json, exchange)
            raise Violation(**seen(f"the body of {subject} is", observed, "one JSON-RPC response in UTF-8", exchange))
    return f"{count(len(judged), 'reply', 'replies')}, each JSON or an event stream"


@check(
    "http-notification-202",
    spec=STREAMABLE,
    transports=HTTP,
    fix="Answer a notification with status 202 and an empty body.",
)
@per_era()
async def http_notification_202(era: Era) -> str:
    """A notification gets 202 and no body. One that the server does not know may get an error status."""
    try:
        sent = await notified(era)
    except NoAnswer:
        raise NotTested("a notification got no HTTP reply; see rpc-notification-silence") from None
    for reply in sent:
        if reply.needs_credentials:
            raise CredentialsNeeded(reply.exchange)
        if reply.response and reply.status < 400:
            raise NotTested("a notification got a response; see rpc-notification-silence")
        if reply.status != 202 and (reply.status < 400 or reply.method == "notifications/initialized"):
            raise Violation(**got(reply.method, reply, "HTTP 202"))
        if reply.status == 202 and (body := reply.exchange.answer.body):
            raise Violation(**seen(f"the 202 for {reply.method} has the body", show(body, 60), "none", reply.exchange))
    return f"notifications got {' and '.join(sorted({f'HTTP {reply.status}' for reply in sent}))}"


@check(
    "http-sse-response",
    spec=STREAMABLE,
    level=Level.SHOULD,
    watch=True,
    transports=HTTP,
    replayable=False,
    fix="Send only JSON-RPC messages as events, and end the stream after the response.",
)
async def http_sse_response(session: Session) -> str:
    """In a reply that is an event stream, all data is JSON-RPC, the response arrives, and then the stream ends."""
    streams = [one for one in await answers(session) if one.exchange.answer.media_type == SSE]
    for reply in (streams := [one for one in streams if one.method != "subscriptions/listen"]):
        subject = f"the stream for {reply.method}"
        for body in reply.bodies:
            if body.utf8_error or not unbatched(body.json):
                observed = body.utf8_error or quote(body.text, reply.exchange)
                raise Violation(**seen(f"{subject} has the data", observed, "a JSON-RPC message", reply.exchange))
        if not reply.response:
            raise Violation(**seen(f"{subject} ended", "without a response", "the response first", reply.exchange))
    for reply in streams:
        if reply.lingered:
            raise Violation(
                **seen(f"the stream for {reply.method}", "stayed open after the response", "its end", reply.exchange)
            )
    if not streams:
        raise NotApplicable("the server answered no request with an event stream")
    return f"{count(len(streams), 'stream')}, each ending with its response"


@check(
    "http-origin",
    spec=STREAMABLE,
    transports=HTTP,
    fix="Answer 403 when `Origin` is present and not one that you trust, or any web page can use the server.",
)
@per_era()
async def http_origin(era: Era) -> str:
    """A request from a foreign `Origin` is refused; from 2025-11-25, with 403.

    Off loopback, serving it is a warning: a public server may hold every origin valid.
    """
    reply = await era.send(await era.plain(), headers={"Origin": _FOREIGN}, tags=[MALFORMED])
    asked = f"a request with Origin: {_FOREIGN}"
    if reply.has_result:
        raise finding(is_loopback(era.run.url))(**got(asked, reply, "HTTP 403"))
    if reply.status != 403 and era.revision >= "2025-11-25":
        raise Violation(**seen(f"{asked} was refused with", f"HTTP {reply.status}", "HTTP 403", reply.exchange))
    return f"{asked} got HTTP {reply.status}"


@probe
async def listening(era: Era) -> Reply:
    """A GET; if it opens a stream, what came on it while two requests were answered."""

    async def ask_twice() -> None:
        for _ in range(2):
            await era.send(await era.plain())

    # Some servers send their headers only with the first event, which may never come.
    options: Options = {"tags": [MAY_GO_UNANSWERED, OPAQUE], "timeout": min(era.run.settings.timeout, _HEADERS_SECONDS)}
    try:
        async with era.http.open("GET", {}, options) as (reply, stream):
            if reply.status == 200 and stream.exchange.answer.media_type == SSE:
                await era.http.overhear(reply, stream, EventReader(), ask_twice())
    except Silence as silence:
        raise NotTested(f"GET: {silence.evidence}; send the response's headers at once") from None
    if reply.needs_credentials:
        raise CredentialsNeeded(reply.exchange)
    return reply


@check(
    "http-get",
    spec=TRANSPORTS,
    transports=HTTP,
    replayable=False,
    fix="Answer GET on the endpoint with an event stream, or with 405.",
)
@in_legacy
async def http_get(era: Era) -> str:
    """GET on the endpoint gives an event stream, or 405."""
    reply = await listening(era)
    kind = reply.exchange.answer.media_type
    if reply.status != 405 and (reply.status != 200 or kind != SSE):
        raise Violation(
            **seen(
                "GET got", f"HTTP {reply.status} with {kind or 'no content type'}", f"{SSE} or HTTP 405", reply.exchange
            )
        )
    return "GET got HTTP 405" if reply.status == 405 else "GET opened an event stream"


@check(
    "http-get-no-responses",
    spec=TRANSPORTS,
    transports=HTTP,
    needs=("http-get",),
    replayable=False,
    fix="Send a response only on the stream of its own POST.",
)
@in_legacy
async def http_get_no_responses(era: Era) -> str:
    """No response goes out on the GET stream.

    Sends two requests while the stream is open.
    """
    reply = await listening(era)
    if reply.status != 200:
        raise NotApplicable("the server offers no GET stream")
    if is_response(reply.response):
        raise Violation(
            **seen("the GET stream carried", "a response", "only requests and notifications", reply.exchange)
        )
    return "no response came on the GET stream"


@check(
    "http-version-header",
    spec=TRANSPORTS,
    transports=HTTP,
    fix="Answer 400 when `MCP-Protocol-Version` names a version that you do not support.",
)
@per_era(since="2025-06-18", until=LEGACY[0])
async def http_version_header(era: Era) -> str:
    """A request with an unsupported `MCP-Protocol-Version` gets 400."""
    reply = await era.send(await era.plain(), headers={"MCP-Protocol-Version": ANCIENT}, tags=[MALFORMED])
    if reply.status != 400:
        raise Violation(
            **seen(f"MCP-Protocol-Version: {ANCIENT} got", f"HTTP {reply.status}", "HTTP 400", reply.exchange)
        )
    return f"MCP-Protocol-Version: {ANCIENT} got HTTP 400"


@check(
    "http-version-absent",
    spec=TRANSPORTS,
    level=Level.SHOULD,
    transports=HTTP,
    fix="Without the header, use the session's version, or else 2025-03-26.",
)
@per_era(since="2025-06-18", until=LEGACY[0])
async def http_version_absent(era: Era) -> str:
    """A request with no `MCP-Protocol-Version` is served, in the session's version or else in 2025-03-26."""
    reply = await era.send(await era.plain(), headers={"MCP-Protocol-Version": None}, tags=FEELER)
    if not reply.has_result:
        assumed = "2025-03-26"
        if not era.connection.session_id and (await negotiate(era, assumed, bool)).version != assumed:
            raise NotApplicable(f"the server has no sessions, and does not serve {assumed}")
        raise Violation(**got("a request with no MCP-Protocol-Version", reply, "a result"))
    return "a request with no MCP-Protocol-Version was served"


@check(
    "http-event-ids",
    spec=TRANSPORTS,
    watch=True,
    transports=HTTP,
    fix="Make event ids unique across all the streams of a session, or send none.",
)
async def http_event_ids(session: Session) -> str:
    """No event id repeats within a session."""
    used: set[tuple[int, str]] = set()
    for connection, reply in await replies(session, until=LEGACY[0]):
        for event in (event for event in reply.events if event.id and MALFORMED not in reply.exchange.tags):
            if (key := (id(connection), str(event.id))) in used:
                raise Violation(
                    **seen(f"the event id {show(event.id, 60)} was used", "twice", "once in a session", reply.exchange)
                )
            used.add(key)
    if not used:
        raise NotApplicable("the server gives its events no ids")
    return f"{count(len(used), 'event id')}, all different"
