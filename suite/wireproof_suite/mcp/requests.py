"""JSON-RPC rules that have a probe of their own."""

from wireproof import Isolation, Level, NotApplicable, NotTested, Outcome, Violation, check, each, gather, probe, show
from wireproof.rawjson import Json, JsonObject, encode
from wireproof.wire.exchange import MAY_GO_UNANSWERED, Exchange, NoAnswer
from wireproof_spec.mcp.names import INVALID_PARAMS, METHOD_NOT_FOUND, PARSE_ERROR
from wireproof_suite.mcp.calls import require_calls
from wireproof_suite.mcp.client import FEELER, CredentialsNeeded
from wireproof_suite.mcp.era import Era, per_era, without
from wireproof_suite.mcp.evidence import finding, got, seen, unanswered
from wireproof_suite.mcp.links import ANY_ID, StdioLink
from wireproof_suite.mcp.replies import Reply, is_same_id, unbatched
from wireproof_suite.mcp.spec import JSON_RPC, legacy, modern
from wireproof_suite.mcp.traffic import PROVOCATION, heard_on

_BASE = modern("basic")
_IN_FLIGHT = 5


@probe
async def notified(era: Era) -> list[Reply]:
    """Send a notification that nobody knows, and return whatever has answered a notification so far."""
    fence = await era.plain()
    async with era.turn() as connection:
        unknown = await connection.notify("notifications/wireproof/absent", tags=[MAY_GO_UNANSWERED])
        if era.is_http:
            return [reply for reply in (connection.greeting, unknown) if reply]
        await connection.send(fence, tags=[MAY_GO_UNANSWERED])
        unclaimed = [said for said in heard_on(connection) if said.is_response and not said.reply]
        return [Reply(said.exchange, {}, said.message) for said in unclaimed if said.message.get("id") is None]


@check(
    "rpc-notification-silence", spec=_BASE, fix="Send nothing back for a message that has no `id`, not even an error."
)
@per_era()
async def rpc_notification_silence(era: Era) -> str:
    """A notification gets no response. Over HTTP it may be refused with an error status.

    Sends a notification that no server knows, and then a request to wait on.
    """
    try:
        replies = await notified(era)
    except NoAnswer as failure:
        raise Violation(**unanswered("after a notification that the server does not know", failure)) from None
    for reply in replies:
        if reply.response and reply.status < 400:
            raise Violation(**got(reply.method or "a notification", reply, "no response"))
    return "no notification was answered"


async def echo(era: Era, id: Json, *, in_utf8: bool = False) -> Reply:
    """The reply to a request with this id, whatever id it has."""
    if not era.is_http:
        try:
            await notified(era)  # or a response to a notification might be taken for this one
        except NoAnswer:
            raise NotTested("the server does not survive a notification; see rpc-notification-silence") from None
    message = await era.plain() | {"id": id}
    body = encode(message).replace(encode(id), f'"{id}"'.encode()) + b"\n" if in_utf8 else None
    return await era.send(message, body, tags=[ANY_ID, MAY_GO_UNANSWERED])


async def judge_ids(era: Era, ids: list[Json]) -> Outcome:
    async def judge(id: Json) -> str:
        try:
            reply = await echo(era, id)
        except NoAnswer as failure:
            raise Violation(**unanswered(f"a request with the id {show(id)}", failure)) from None
        if reply.status == 202:
            raise Violation(**got(f"a request with the id {show(id)}", reply, "a response: it is not a notification"))
        returned = reply.required().response.get("id")
        # JSON has one kind of number, so 7.0 is 7.
        if returned != id or isinstance(returned, bool):
            raise Violation(**seen(f"the id {show(id)} came back as", show(returned), show(id), reply.exchange))
        return f"{show(id)} came back"

    return (await each(ids, judge, name=show)).conclude(f"the ids {show(ids)} came back unchanged")


@check("rpc-id-integer", spec=_BASE, fix="Copy the request's `id` as it is; test for its presence, not its truth.")
@per_era()
async def rpc_id_integer(era: Era) -> Outcome:
    """An integer id comes back as the same integer.

    Sends 0 and 2^53-1.
    """
    return await judge_ids(era, [0, 2**53 - 1])


@check("rpc-id-string", spec=_BASE, fix="Copy the request's `id` as it is, without converting it.")
@per_era()
async def rpc_id_string(era: Era) -> Outcome:
    """A string id comes back as the same string.

    Sends "7" and "req-a".
    """
    return await judge_ids(era, ["7", "req-a"])


@check(
    "rpc-concurrent",
    spec=JSON_RPC.section("JSON-RPC 4", "#request_object"),
    fix="Queue or handle the requests that arrive while one is running.",
)
@per_era()
async def rpc_concurrent(era: Era) -> str:
    """Requests that are in flight together are all answered, in any order."""
    messages = [await era.plain() for _ in range(_IN_FLIGHT)]
    try:
        async with era.turn() as connection:
            replies = await gather(*(connection.send(one, tags=[MAY_GO_UNANSWERED]) for one in messages))
    except NoAnswer as failure:
        raise Violation(**unanswered(f"one of {_IN_FLIGHT} requests in flight", failure)) from None
    return f"{len([reply.required() for reply in replies])} requests in flight, all answered"


@check(
    "rpc-unknown-method",
    spec=JSON_RPC.section("JSON-RPC 5.1", "#error_object"),
    fix="Answer a method that you do not implement with error -32601.",
)
@per_era()
async def rpc_unknown_method(era: Era) -> str:
    """A method that does not exist gets error -32601. In the legacy era another code is a warning."""
    try:
        reply = (await era.unknown_method()).required()
    except NoAnswer as failure:
        raise Violation(**unanswered("the unknown method wireproof/absent", failure)) from None
    if reply.has_result:
        raise Violation(**got("the unknown method wireproof/absent", reply, "error -32601"))
    if reply.code is None:
        raise NotTested("the error has no integer code; see rpc-error-shape")
    if reply.code != METHOD_NOT_FOUND:
        raise finding(era.is_modern)(**got("the unknown method wireproof/absent", reply, "error -32601"))
    return "an unknown method got error -32601"


@check(
    "rpc-invalid-params",
    spec=modern("server/tools"),
    level=Level.SHOULD,
    fix="Refuse malformed params with error -32602.",
)
@per_era()
async def rpc_invalid_params(era: Era) -> str:
    """A request whose params break its definition gets error -32602.

    Sends `tools/call` with no name.
    """
    require_calls(era)
    try:
        reply = await era.send(era.message("tools/call", {"arguments": {}}), tags=FEELER)
    except NoAnswer as failure:
        raise Violation(**unanswered("tools/call without a name", failure)) from None
    if reply.needs_credentials:
        raise CredentialsNeeded(reply.exchange)
    if reply.status != 400 and reply.lacks_code(INVALID_PARAMS):
        raise Violation(**got("tools/call without a name", reply, "error -32602"))
    return f"tools/call without a name got {reply.describe()}"


@check("rpc-extra-meta", spec=_BASE, level=Level.SHOULD, fix="Ignore the `_meta` keys that you do not know.")
@per_era()
async def rpc_extra_meta(era: Era) -> str:
    """A request with a `_meta` key that the server does not know is served."""
    reply = await era.ask(await era.plain_method(), {"_meta": {"org.example/x": 1}})
    if not reply.has_result:
        raise Violation(**got(f'{reply.method} with _meta["org.example/x"]', reply, "a result"))
    return f"{reply.method} with an unknown _meta key was served"


async def provoke(era: Era, what: str, message: JsonObject, body: bytes | None = None) -> Reply:
    """Send what may go unanswered, and see that the server lives. On stdio the reply may be empty."""
    fence = await era.plain()
    try:
        async with era.turn() as connection:
            link = connection.link
            if not isinstance(link, StdioLink):
                return await connection.send(message, body, tags=FEELER)
            told = await link.pipe.tell((body or encode(message)) + b"\n", tags=FEELER)
            link.replies.append(Reply(told, message))
            meanwhile = (await connection.send(fence, tags=[PROVOCATION, MAY_GO_UNANSWERED])).exchange.meanwhile
    except NoAnswer as failure:
        raise Violation(**unanswered(f"after {what}", failure)) from None
    for line in meanwhile:
        for one in link.messages_in(line):
            if "method" not in one and (one.get("id") is None or is_same_id(message.get("id"), one.get("id"))):
                return Reply(Exchange(told.request, line, connection=told.connection), message, one)
    return Reply(told, message)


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
            if isinstance(link, StdioLink):
                link.replies.append(Reply(Exchange(None), second))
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
