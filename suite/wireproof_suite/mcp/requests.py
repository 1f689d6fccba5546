"""JSON-RPC rules that have a probe of their own."""

from itertools import takewhile

from wireproof import Level, NotTested, Outcome, Violation, check, each, gather, probe, show
from wireproof.rawjson import Json, encode
from wireproof.wire.exchange import MAY_GO_UNANSWERED, NoAnswer
from wireproof_spec.mcp.names import INVALID_PARAMS, METHOD_NOT_FOUND
from wireproof_suite.mcp.calls import require_calls
from wireproof_suite.mcp.client import FEELER, CredentialsNeeded
from wireproof_suite.mcp.era import Era, per_era
from wireproof_suite.mcp.evidence import finding, got, seen, unanswered
from wireproof_suite.mcp.links import ANY_ID
from wireproof_suite.mcp.replies import Reply
from wireproof_suite.mcp.spec import JSON_RPC, modern
from wireproof_suite.mcp.traffic import heard_on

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
        fenced = await connection.send(fence, tags=[MAY_GO_UNANSWERED])
        so_far = takewhile(lambda said: said.reply is not fenced, heard_on(connection))
        unclaimed = [said for said in so_far if said.is_response and not said.reply]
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
