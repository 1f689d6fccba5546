"""The route-reply feature: text into the channel of a retained message."""

from wireproof import Outcome, gather
from wireproof.rawjson import encode, text_at
from wireproof.wire.exchange import MALFORMED, succeeded
from wireproof_suite.agent_post.access import HUB, STRANGER
from wireproof_suite.agent_post.accounts import accounts
from wireproof_suite.agent_post.api import path
from wireproof_suite.agent_post.capabilities import REPLY
from wireproof_suite.agent_post.deduplication import status_of
from wireproof_suite.agent_post.judging import Refusal, expect, expect_refusals, outcome, picked, receipt
from wireproof_suite.agent_post.multipart import form, metadata_part
from wireproof_suite.agent_post.retention import filling
from wireproof_suite.agent_post.scenes import Scene, scenario
from wireproof_suite.agent_post.strictness import JSON
lazy from wireproof.wire.http import RequestOptions

_ROUTE = "messages/{}/reply"
_UNAVAILABLE = Refusal(404, "message_unavailable")
_MALFORMED = {
    "a reply with to_agent_ids": "invalid_json",
    "a reply with `body` twice": "invalid_json",
    "a reply with `Body`": "invalid_json",
    "a multipart reply": "invalid_json",
    "an empty reply": "empty_message",
}


@scenario
async def replying(scene: Scene) -> None:
    if not scene.session.advertises("route_reply_v1"):
        return
    sender, reader, outsider = await gather(*map(scene.access.agent, range(3), (HUB, "replier", STRANGER), strict=True))
    room, _ = await scene.private_room(sender, reader, 10)  # enough even if every bad reply is taken
    await scene.send(room, "parent")
    parent, scene.facts["room"] = scene.ids["parent"], room
    scene["counts before"] = await scene.inbox(room)
    scene["reply"] = await reader.post(_ROUTE, parent, body=scene.body("reply"))
    scene["counts"] = await scene.inbox(room)
    scene["the same as a direct send"] = await scene.offer(room, scene.body("reply"), by=reader)
    scene["reply to one's own message"] = await sender.post(
        _ROUTE, parent, body=scene.body("reply to one's own message")
    )
    scene["history"] = await scene.history(room)
    text, route = encode(scene.body("malformed")), path(_ROUTE, parent)
    requests: list[RequestOptions] = [
        {"json": {"body": scene.body("redirected"), "to_agent_ids": [scene.nobody]}},
        {"body": b'{"body":"x","body":%s}' % text, "headers": JSON},
        {"body": b'{"Body":%s}' % text, "headers": JSON},
        form(metadata_part({"body": scene.body("multipart")})),
        {"json": {"body": ""}},
    ]
    await scene.together(
        {
            **{
                step: reader.call("POST", route, **request | {"tags": [MALFORMED]})
                for step, request in zip(_MALFORMED, requests, strict=True)
            },
            "a third agent's reply": outsider.post(_ROUTE, parent, body=scene.body("outsider")),
            "a reply to an unknown message": reader.post(_ROUTE, scene.nobody, body=scene.body("unknown")),
        }
    )


@REPLY.check("reply-result", replying, fix="Answer with one object: status, message_id and channel_id.")
async def reply_result(scene: Scene) -> str:
    """A reply needs no claim, and its result is a single object, never `results`.

    Replies to a message that is unread and unclaimed.
    """
    reply = scene["reply"]
    got = {name: "an id" if text_at(reply.json, name) else "absent" for name in ("message_id", "channel_id")}
    got |= {
        "status": reply.object.get("status", "absent"),
        "results": "present" if "results" in reply.object else "absent",
    }
    expected = {"status": "sent", "message_id": "an id", "channel_id": "an id", "results": "absent"}
    expect("the answer to a reply is", got if succeeded(reply) else outcome(reply), expected, reply)
    return "one object with status, message_id and channel_id"


@REPLY.check(
    "reply-routing",
    replying,
    needs=("reply-result", "delivery", "private-channel"),
    fix="Send into the parent's channel, as the caller.",
)
async def reply_routing(scene: Scene) -> str:
    """A reply goes into its parent's channel, so one to the caller's own message reaches the other party.

    Each party replies to the same message; then the history is read.
    """
    history, room = scene.messages("history"), scene.facts["room"]
    for step, sender in (("reply", room.reader), ("reply to one's own message", room.sender)):
        expected = {"sender_id": sender.id, "channel_id": room.channel_id, "body": scene.body(step)}
        id = receipt(scene[step]).get("message_id")
        got = next(
            (picked(one, expected) for one in history if one.get("id") == id), f"nothing, after {outcome(scene[step])}"
        )
        expect(f"for the {step}, the parent's channel holds", got, expected, scene.all(step, "history"))
    return "both parties' replies are in the parent's channel"


@REPLY.check(
    "reply-leaves-parent", replying, needs=("reply-result", "looking-reserves-nothing"), fix="Leave deliveries alone."
)
async def reply_leaves_parent(scene: Scene) -> str:
    """A reply neither claims nor acknowledges its parent.

    Reads the inbox before and after replying.
    """
    seen = scene.all("counts before", "reply", "counts")
    expect("after a reply, the inbox counts", scene.counts("counts"), scene.counts("counts before"), seen)
    return "the parent is still unread and claimable"


@REPLY.check("reply-dedup", replying, needs=("reply-routing", "dedup-repeat"), fix="Send replies by the common path.")
async def reply_dedup(scene: Scene) -> str:
    """Replies and direct sends share one comparison for duplicates.

    Sends a reply's text again as a direct message.
    """
    step = "the same as a direct send"
    expect("a direct send that repeats a reply is", status_of(scene, step), "duplicate", scene.all("reply", step))
    return "a direct send that repeats a reply is a duplicate"


@REPLY.check("reply-strict", replying, needs=("reply-result",), fix="Take JSON with `body`, once, and nothing else.")
async def reply_strict(scene: Scene) -> Outcome:
    """A reply is a JSON object with one member, `body`, so nothing in it can choose an audience or add a file.

    Adds `to_agent_ids`, repeats and miscapitalises `body`, uses multipart, and sends no text.
    """
    refusals = {step: Refusal(400, code) for step, code in _MALFORMED.items()}
    return expect_refusals(scene.refused(refusals)).conclude(f"{len(refusals)} malformed replies got their 400s")


@REPLY.check(
    "reply-access", replying, needs=("reply-result", "channel-privacy"), fix="Answer alike for unknown and unreadable."
)
async def reply_access(scene: Scene) -> Outcome:
    """A parent that is unknown, or not the caller's to read, is 404 `message_unavailable`.

    Replies to an unknown id, and as a third agent.
    """
    steps = ("a third agent's reply", "a reply to an unknown message")
    return expect_refusals(scene.refused(dict.fromkeys(steps, _UNAVAILABLE))).conclude("both got 404")


@REPLY.check(
    "reply-disabled", accounts, needs=("reply-routing", "disabled-targets"), fix="Check the peer as a send does."
)
async def reply_disabled(scene: Scene) -> Outcome:
    """A reply to a private peer that is disabled is 400 `invalid_target`.

    Disables the host of a message's sender, and replies.
    """
    refusals = {"a reply to an agent on a disabled host": Refusal(400, "invalid_target")}
    return expect_refusals(scene.refused(refusals)).conclude()


@REPLY.check(
    "reply-evicted",
    filling,
    alone=True,
    needs=("reply-access", "retention-coupled"),
    fix="Route only by a retained parent.",
)
async def reply_evicted(scene: Scene) -> Outcome:
    """A reply to an evicted message is 404 `message_unavailable`.

    Overfills a channel, and replies to the message that went.
    """
    return expect_refusals(scene.refused({"a reply to an evicted message": _UNAVAILABLE})).conclude()
