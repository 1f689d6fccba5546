"""Input that may upset a server. These checks run alone, so that a crash spoils no other."""

from wireproof import Isolation, Level, NotApplicable, Outcome, Violation, check, each
from wireproof.rawjson import JsonObject, encode
from wireproof.wire.exchange import MAY_GO_UNANSWERED, Exchange, NoAnswer
from wireproof_spec.mcp.names import PARSE_ERROR
from wireproof_suite.mcp.client import FEELER
from wireproof_suite.mcp.era import Era, per_era, without
from wireproof_suite.mcp.evidence import got, unanswered
from wireproof_suite.mcp.links import ANY_ID, StdioLink
from wireproof_suite.mcp.replies import Reply, is_same_id, unbatched
from wireproof_suite.mcp.spec import JSON_RPC, legacy, modern
from wireproof_suite.mcp.traffic import PROVOCATION

_BASE = modern("basic")


async def provoke(era: Era, what: str, message: JsonObject, body: bytes | None = None) -> Reply:
    """Send what may go unanswered, and see that the server lives. On stdio the reply may be empty."""
    fence = await era.plain()
    try:
        async with era.turn() as connection:
            link = connection.link
            if not isinstance(link, StdioLink):
                return await connection.send(message, body, tags=FEELER)
            both = (body or encode(message)) + b"\n" + encode(fence) + b"\n"
            tags = [MAY_GO_UNANSWERED, *([PROVOCATION] if "id" in message else [])]
            link.expect(message)
            fenced = (await connection.send(fence, both, tags=tags)).exchange
    except NoAnswer as failure:
        raise Violation(**unanswered(f"after {what}", failure)) from None
    for line in fenced.meanwhile:
        for one in link.messages_in(line):
            if "method" not in one and (one.get("id") is None or is_same_id(message.get("id"), one.get("id"))):
                return Reply(Exchange(fenced.request, line, connection=fenced.connection), message, one)
    return Reply(Exchange(fenced.request, connection=fenced.connection), message)


@check(
    "rpc-parse-error",
    spec=JSON_RPC.section("JSON-RPC 5.1", "#error_object"),
    level=Level.SHOULD,
    isolation=Isolation.ALONE,
    fix="Catch the JSON parser's error, answer with -32700 (over HTTP, status 400), and read on.",
)
@per_era()
async def rpc_parse_error(era: Era) -> str:
    """The server survives a message that is not JSON. Any reply is error -32700, or an HTTP 4xx."""
    message = await era.plain()
    reply = await provoke(era, "a message that is not JSON", message, encode(message)[:-1])
    if (reply.response or era.is_http) and not 400 <= reply.status < 500 and reply.lacks_code(PARSE_ERROR):
        raise Violation(**got("a message that is not JSON", reply, "error -32700" + " or HTTP 400" * era.is_http))
    return f"broken JSON got {reply.describe()}"


@check(
    "rpc-invalid-request",
    spec=_BASE,
    level=Level.SHOULD,
    isolation=Isolation.ALONE,
    fix="Refuse a request with no method or a null id, with error -32600.",
)
@per_era()
async def rpc_invalid_request(era: Era) -> Outcome:
    """A message with no method, or with a null id, gets no result and does not break the server."""
    flawed = {
        "a message with no method": without(await era.plain(), "method"),
        "a request with a null id": await era.plain() | {"id": None},
    }

    async def judge(what: str) -> str:
        reply = await provoke(era, what, flawed[what])
        if reply.has_result or reply.status >= 500:
            raise Violation(**got(what, reply, "error -32600"))
        return f"got {reply.describe()}"

    return (await each(flawed, judge)).conclude("neither a message with no method nor a null id got a result")


@check(
    "rpc-cancel-unknown",
    spec=modern("basic/patterns/cancellation"),
    level=Level.SHOULD,
    isolation=Isolation.ALONE,
    needs=("rpc-notification-silence",),
    fix="Ignore a cancellation for a request that you do not know.",
)
@per_era()
async def rpc_cancel_unknown(era: Era) -> str:
    """Cancelling a request that was never made gets no reply, and the server lives."""
    if era.is_modern and era.is_http:
        raise NotApplicable("a modern HTTP client cancels by closing the stream")
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 99}}
    reply = await provoke(era, "cancelling an unknown request", cancel)
    if (reply.response and reply.status < 400) or reply.status >= 500:
        raise Violation(**got("cancelling an unknown request", reply, "no response"))
    return "the cancellation was ignored"


@check(
    "rpc-batch",
    spec=legacy("basic", "2025-03-26"),
    isolation=Isolation.ALONE,
    fix="Answer each request in an array, or negotiate 2025-06-18 or later, which has no batches.",
)
@per_era(since="2025-03-26", until="2025-03-26")
async def rpc_batch(era: Era) -> str:
    """In 2025-03-26, each request in a batch is answered."""
    first, second = await era.plain(), await era.plain()
    try:
        async with era.turn() as connection:
            reply = await connection.send(first, encode([first, second]) + b"\n", tags=[ANY_ID, *FEELER])
            link, bodies = connection.link, reply.bodies
            link.expect(second)
            if isinstance(link, StdioLink):
                bodies = [reply.exchange.answer]
                if reply.has_result and len(unbatched(reply.exchange.json)) == 1:
                    wanted = second["id"] if is_same_id(first["id"], reply.response.get("id")) else first["id"]
                    bodies += filter(
                        None,
                        [
                            await link.pipe.listen(
                                lambda line: is_same_id(wanted, line.object.get("id")), timeout=era.run.settings.timeout
                            )
                        ],
                    )
    except NoAnswer as failure:
        raise Violation(**unanswered("a batch of two requests", failure)) from None
    answered = {str(one.get("id")) for body in bodies for one in unbatched(body.json) if "result" in one}
    if not answered >= {str(first["id"]), str(second["id"])}:
        raise Violation(**got("a batch of two requests", reply, "a result for each"))
    return "both requests in a batch were answered"
