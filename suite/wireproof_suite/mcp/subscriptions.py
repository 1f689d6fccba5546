"""`subscriptions/listen`, the modern way to hear of changes."""

from typing import NamedTuple

from wireproof import NotApplicable, Violation, check, count, probe, show
from wireproof.rawjson import JsonObject, dig, encode, object_at
from wireproof.wire.exchange import MAY_GO_UNANSWERED, Exchange, Message, NoAnswer, WireFailure
from wireproof_spec.mcp.names import MODERN, SUBSCRIPTION_KEY
from wireproof_suite.mcp.client import Connection, CredentialsNeeded
from wireproof_suite.mcp.era import FEATURES, Era, in_modern
from wireproof_suite.mcp.evidence import got, seen, unanswered
from wireproof_suite.mcp.links import SSE, HttpLink, StdioLink
from wireproof_suite.mcp.replies import Reply, is_same_id, unbatched
from wireproof_suite.mcp.session import Session
from wireproof_suite.mcp.spec import modern
from wireproof_suite.mcp.sse import EventReader

_SUBSCRIPTIONS = modern("basic/patterns/subscriptions")
_ACKNOWLEDGED = "notifications/subscriptions/acknowledged"
_FILTER_KEYS = {
    "notifications/resources/updated": "resourceSubscriptions",
    **{f"notifications/{feature}/list_changed": f"{feature}ListChanged" for feature in FEATURES},
}


class Subscription(NamedTuple):
    request: JsonObject
    first: JsonObject  # the first message for it; {} if none came
    exchange: Exchange


def wanted(era: Era) -> JsonObject:
    """One kind of change only, so that the others can be seen to stay away."""
    for feature in FEATURES:
        if era.declares(feature, "listChanged"):
            return {f"{feature}ListChanged": True}
    if era.declares("resources", "subscribe"):
        return {"resourceSubscriptions": []}
    raise NotApplicable("the server declares neither listChanged nor subscribe")


@probe
async def subscription(era: Era) -> Subscription:
    """Listen until another request has been answered."""
    request, fence = era.message("subscriptions/listen", {"notifications": wanted(era)}), await era.plain()
    async with era.turn() as connection:
        if isinstance(connection.link, StdioLink):
            return await _listen_on_stdio(connection, connection.link, request, fence)
        return await _listen_on_http(connection, connection.link, request, fence)


async def _listen_on_stdio(
    connection: Connection, link: StdioLink, request: JsonObject, fence: JsonObject
) -> Subscription:
    def is_for_it(line: Message) -> bool:
        return any(
            one.get("method") in (_ACKNOWLEDGED, *_FILTER_KEYS) or is_same_id(request["id"], one.get("id"))
            for one in link.messages_in(line)
        )

    link.expect(request)
    exchange = await link.pipe.ask(encode(request) + b"\n", is_for_it, tags=[MAY_GO_UNANSWERED])
    try:
        await connection.send(fence)
        await connection.notify("notifications/cancelled", {"requestId": request["id"]})
    except WireFailure as failure:
        failure.exchange.tags.add(MAY_GO_UNANSWERED)
        raise
    return Subscription(request, link.messages_in(exchange.answer)[0], exchange)


async def _listen_on_http(
    connection: Connection, link: HttpLink, request: JsonObject, fence: JsonObject
) -> Subscription:
    options = connection.options_for(request, {"tags": [MAY_GO_UNANSWERED]})
    async with link.open("POST", request, options) as (reply, stream):
        if stream.exchange.answer.media_type == SSE:
            reader = EventReader()
            await link.read_events(reply, stream, reader, lambda: bool(reply.bodies), options)
            await link.overhear(reply, stream, reader, connection.send(fence))
        else:
            await link.read_reply(reply, stream, options)
    if reply.needs_credentials:
        raise CredentialsNeeded(reply.exchange)
    return Subscription(
        request, next((one for body in reply.bodies for one in unbatched(body.json)), {}), reply.exchange
    )


@check(
    "modern-listen-ack",
    spec=_SUBSCRIPTIONS,
    replayable=False,
    fix="Begin each subscription with its acknowledgement, tagged with the id of the listen request.",
)
@in_modern
async def modern_listen_ack(era: Era) -> str:
    """A subscription begins with its acknowledgement, which has the request's id and no more than its filter."""
    try:
        request, first, exchange = await subscription(era)
    except NoAnswer as failure:
        raise Violation(**unanswered("subscriptions/listen", failure)) from None
    if "method" not in first:
        raise Violation(**got("subscriptions/listen", Reply(exchange, request, first), _ACKNOWLEDGED))
    if first["method"] != _ACKNOWLEDGED:
        raise Violation(**seen("the subscription began with", show(first["method"]), _ACKNOWLEDGED, exchange))
    if (id := dig(first, "params", "_meta", SUBSCRIPTION_KEY)) != request["id"]:
        raise Violation(
            **seen("the acknowledgement has the subscriptionId", show(id), "the id of the request", exchange)
        )
    granted = {key for key, value in object_at(first, "params", "notifications").items() if value}
    if extra := sorted((granted & set(_FILTER_KEYS.values())) - wanted(era).keys()):
        raise Violation(
            **seen("the acknowledgement grants", show(extra), f"no more than {show(wanted(era))}", exchange)
        )
    return f"the subscription to {show(wanted(era))} was acknowledged"


@check(
    "modern-listen-filter",
    spec=_SUBSCRIPTIONS,
    watch=True,
    needs=("modern-listen-ack",),
    replayable=False,
    fix="Send a change only to the subscriptions that asked for it, tagged with their `subscriptionId`.",
)
async def modern_listen_filter(session: Session) -> str:
    """A change is announced only on a subscription that asked for it, and carries that subscription's id."""
    (era,) = await session.eras(since=MODERN)
    id = (await subscription(era)).request["id"]
    changes = [said for said in await session.heard(since=MODERN) if said.method in _FILTER_KEYS]
    for said in changes:
        if not wanted(era).get(_FILTER_KEYS[str(said.method)]):
            raise Violation(
                **seen(
                    f"subscribed to {show(wanted(era))}, the client was sent",
                    str(said.method),
                    "only that kind",
                    said.exchange,
                )
            )
        if (tag := dig(said.params, "_meta", SUBSCRIPTION_KEY)) != id:
            raise Violation(
                **seen(
                    f"{said.subject} has the subscriptionId", show(tag), "the id of the listen request", said.exchange
                )
            )
    return f"{count(len(changes), 'change')} announced on the subscription, and none unasked"
