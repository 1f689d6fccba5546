"""Faults in the features that a server advertises."""

from collections.abc import Mapping
from typing import Any, override

from wireproof import misbehaviour
from wireproof_providers.agent_post import AgentPost
from wireproof_providers.agent_post.calls import Call
from wireproof_providers.agent_post.refusals import Refusal
from wireproof_providers.agent_post.sending import Draft
from wireproof_providers.agent_post.store import Json, Row
from wireproof_spec.agent_post.models import Ack, Send


@misbehaviour(
    "advertise-only",
    trips={
        "context-private": "the message from A has the context null, expected",
        "reply-result": 'the answer to a reply is "404 not_found", expected',
        "ack-read-state": 'for an ACK with the current token, `read` is "absent", expected true',
    },
)
class AdvertiseOnly(AgentPost):
    """Advertises every feature, and has none."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.advertised, self.features = dict.fromkeys(self.features, True), set()

    @override
    def get_limits(self, call: Call) -> Json:
        return super().get_limits(call) | {"features": self.advertised}


@misbehaviour("peer-is-sender", trips={"context-private": "in B's history, the message from B has the context"})
class PeerIsSender(AgentPost):
    """Names the sender as the peer, even on the caller's own message."""

    @override
    def context(self, agent_id: str, row: Row) -> Json:
        context = super().context(agent_id, row)
        if "peer_agent_id" in context["channel"]:
            context["channel"]["peer_agent_id"] = row["sender_id"]
        return context


@misbehaviour("context-without-group", trips={"context-group": 'has the context {"channel": {"group_id": null}}'})
class ContextWithoutGroup(AgentPost):
    """Leaves `group_id` out of a group message's context."""

    @override
    def context(self, agent_id: str, row: Row) -> Json:
        context = super().context(agent_id, row)
        context["channel"].pop("group_id", None)
        return context


@misbehaviour("context-in-admin-history", trips={"context-computed": '"context in admin history": true}, expected'})
class ContextInAdminHistory(AgentPost):
    """Shows the administrator each message as its sender sees it."""

    @override
    def message(self, row: Row) -> Json:
        return super().message(row) | {"context": self.context(row["sender_id"], row)}


@misbehaviour("reply-results-array", trips={"reply-result": '"results": "present"}, expected'})
class ReplyResultsArray(AgentPost):
    """Answers a reply as it does a direct send."""

    @override
    def post_reply(self, call: Call) -> Json:
        return {"results": [super().post_reply(call)]}


@misbehaviour(
    "reply-to-self", trips={"reply-routing": "for the reply to one's own message, the parent's channel holds \"nothing"}
)
class ReplyToSelf(AgentPost):
    """Sends a reply to its parent's sender, who may be the caller."""

    @override
    def reply_channel(self, sender_id: str, parent_id: str) -> str:
        channel_id, parent = super().reply_channel(sender_id, parent_id), self.stored(parent_id)
        if parent and parent["sender_id"] == sender_id:
            raise Refusal("self_send_forbidden")
        return channel_id


@misbehaviour("reply-acks-parent", trips={"reply-leaves-parent": 'after a reply, the inbox counts {"unread": 0'})
class ReplyAcksParent(AgentPost):
    """Takes a reply as proof that its parent was read."""

    @override
    def reply(self, sender_id: str, parent_id: str, body: str) -> Json:
        self.mark_read(sender_id, parent_id)
        return super().reply(sender_id, parent_id, body)


@misbehaviour(
    "reply-own-path",
    trips={
        "reply-dedup": 'a direct send that repeats a reply is "sent", expected "duplicate"',
        "reply-disabled": "a reply to an agent on a disabled host got 200 sent, expected 400 invalid_target",
    },
)
class ReplyOwnPath(AgentPost):
    """Stores a reply without the checks and the comparison of a send."""

    @override
    def reply(self, sender_id: str, parent_id: str, body: str) -> Json:
        draft, parent = self.accept(Draft(body)), self.stored(parent_id)
        if not parent or not self.may_read(sender_id, parent["channel_id"]):
            raise Refusal("message_unavailable")
        receipt = self.post(sender_id, parent["channel_id"], draft)
        self.sql("DELETE FROM comparisons WHERE message_id = ?", receipt["message_id"])
        return receipt


@misbehaviour("reply-accepts-override", trips={"reply-strict": "a reply with to_agent_ids got 200 sent, expected 400"})
class ReplyAcceptsOverride(AgentPost):
    """Reads a reply as it would a direct send."""

    @override
    def reply_text(self, call: Call) -> str:
        return self.parse(Send, call.body).body


@misbehaviour("reply-leaks-parent", trips={"reply-access": "a third agent's reply got 403 forbidden, expected 404"})
class ReplyLeaksParent(AgentPost):
    """Lets an outsider tell a message that exists from one that does not."""

    @override
    def reply_channel(self, sender_id: str, parent_id: str) -> str:
        if (parent := self.stored(parent_id)) and not self.may_read(sender_id, parent["channel_id"]):
            raise Refusal("forbidden")
        return super().reply_channel(sender_id, parent_id)


@misbehaviour("reply-to-evicted", trips={"reply-evicted": "a reply to an evicted message got 200 sent, expected 404"})
class ReplyToEvicted(AgentPost):
    """Remembers where an evicted message was."""

    whereabouts: Mapping[str, str] = {}

    @override
    def evict(self, message_id: str) -> None:
        if row := self.stored(message_id):
            self.whereabouts = {**self.whereabouts, message_id: row["channel_id"]}
        super().evict(message_id)

    @override
    def reply_channel(self, sender_id: str, parent_id: str) -> str:
        return self.whereabouts.get(parent_id) or super().reply_channel(sender_id, parent_id)


@misbehaviour("null-read-as-false", trips={"ack-read-state": "with an unknown message, `read` is false, expected null"})
class NullReadAsFalse(AgentPost):
    """Calls a message unread when there is no delivery to speak of."""

    @override
    def acknowledge_one(self, agent_id: str, ack: Ack) -> Json:
        result = super().acknowledge_one(agent_id, ack)
        return result | {"read": bool(result["read"])}


@misbehaviour("expired-as-unread", trips={"ack-read-expired": "read is [false, false], expected [false, true]"})
class ExpiredAsUnread(AgentPost):
    """Calls a message unread whenever its token has expired."""

    @override
    def acknowledge_one(self, agent_id: str, ack: Ack) -> Json:
        result = super().acknowledge_one(agent_id, ack)
        return result | {"read": False} if result["status"] == "claim_expired" else result
