"""Faults in sending to several agents, and in keeping their conversations apart."""

from collections.abc import Sequence
from typing import override

from wireproof import misbehaviour
from wireproof_providers.agent_post import AgentPost
from wireproof_providers.agent_post.accounts import digest
from wireproof_providers.agent_post.refusals import Refusal
from wireproof_providers.agent_post.store import Json, Row


@misbehaviour(
    "fanout-aborts", trips={"fan-out-results": 'a send to [B, unknown, self, C, B] gives "400 invalid_target"'}
)
class FanoutAborts(AgentPost):
    """Refuses a send to several agents for one bad target."""

    @override
    def recipients(self, target_ids: Sequence[str]) -> list[str]:
        if len(recipients := super().recipients(target_ids)) > 1 and not all(map(self.is_enabled, recipients)):
            raise Refusal("invalid_target")
        return recipients


@misbehaviour("allow-self-send", trips={"fan-out-results": 'gives ["B: sent", "unknown: invalid_target", "self: sent"'})
class AllowSelfSend(AgentPost):
    """Lets an agent write to itself."""

    @override
    def objection(self, sender_id: str, target_id: str) -> str | None:
        return super().objection("", target_id)

    @override
    def channel(self, channel_id: str) -> Json:
        channel = super().channel(channel_id)
        return channel | {"agent_ids": (channel["agent_ids"] * 2)[:2]} if "agent_ids" in channel else channel


@misbehaviour(
    "shared-copy", trips={"fan-out-copies": 'REQ-16: the copies for two targets have the same ["attachment id"]'}
)
class SharedCopy(AgentPost):
    """Gives equal files one id, whoever they were sent to."""

    @override
    def attachment(self, row: Row) -> Json:
        return super().attachment(row) | {"id": digest(f"{row['sender_id']} {row['body']} {row['sha256']}")}

    @override
    def download(self, agent_id: str, file_id: str) -> tuple[Json, bytes]:
        copies = [
            row
            for row in self.sql("SELECT * FROM messages WHERE size NOT NULL")
            if self.attachment(row)["id"] == file_id
        ]
        return super().download(
            agent_id, next((row["file_id"] for row in copies if self.may_download(agent_id, row)), "")
        )


@misbehaviour(
    "shared-read-state",
    trips={
        "fan-out-read-state": 'once B has read its copy, C\'s inbox counts {"unread": 0',
        "group-read-state": 'once one member has read a message, another\'s inbox counts {"unread": 1',
    },
)
class SharedReadState(AgentPost):
    """Marks every recipient's copy read when one is."""

    @override
    def mark_read(self, agent_id: str, message_id: str) -> None:
        self.sql(
            "UPDATE deliveries SET read = 1 WHERE message_id IN (SELECT copy.id FROM messages copy"
            " JOIN messages one USING (sender_id, body) WHERE one.id = ?)",
            message_id,
        )


@misbehaviour("list-peers-channels", trips={"private-channel": 'listing has": ["A and B", "A and C"]}, expected'})
class ListPeersChannels(AgentPost):
    """Lists to an agent the channels of those that it talks to."""

    @override
    def channels_of(self, agent_id: str) -> list[Row]:
        return self.sql(
            "SELECT DISTINCT theirs.channel_id AS id FROM members own JOIN members peer USING (channel_id)"
            " JOIN members theirs ON theirs.agent_id = peer.agent_id WHERE own.agent_id = ? ORDER BY id",
            agent_id,
        )


@misbehaviour("leak-channel", trips={"channel-privacy": "a third agent's read of the history got 200, expected 403"})
class LeakChannel(AgentPost):
    """Lets any agent read any channel whose id it knows."""

    @override
    def may_read(self, agent_id: str, channel_id: str) -> bool:
        return True


@misbehaviour(
    "one-delivery-per-send",
    trips={
        "fan-out-read-state": 'after a send to B and C, C\'s copy is "not in its inbox", expected "unread"',
        "group-read-state": "after a send to two members, the unread counts are",
    },
)
class OneDeliveryPerSend(AgentPost):
    """Stores a send for every recipient, and puts it into only one inbox."""

    @override
    def audience(self, sender_id: str, channel_id: str) -> list[str]:
        is_copy = self.row(
            "SELECT 1 FROM messages one JOIN messages copy USING (sender_id, body)"
            " WHERE one.channel_id != copy.channel_id AND copy.sequence = (SELECT max(sequence) FROM messages)"
        )
        return [] if is_copy else super().audience(sender_id, channel_id)[:1]
