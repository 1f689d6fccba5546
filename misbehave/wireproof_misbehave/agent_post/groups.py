"""Faults in membership."""

from typing import override

from wireproof import misbehaviour
from wireproof_providers.agent_post import AgentPost
from wireproof_providers.agent_post.store import Json, Row


@misbehaviour("invitee-sees-members", trips={"group-creation": '"invitee sees members": true}, expected'})
class InviteeSeesMembers(AgentPost):
    """Shows an invitee who else is in the group."""

    @override
    def view_group(self, agent_id: str, group_id: str) -> Json:
        return self.group(group_id) | super().view_group(agent_id, group_id)


@misbehaviour("pending-can-read", trips={"group-pending": "an invitee's read of the history got 200, expected 403"})
class PendingCanRead(AgentPost):
    """Opens the history to an agent that is only invited."""

    @override
    def may_read(self, agent_id: str, channel_id: str) -> bool:
        return self.members(channel_id).get(agent_id) in ("active", "pending")


@misbehaviour("prejoin-unread", trips={"group-joining": 'a new member has {"unread": 1'})
class PrejoinUnread(AgentPost):
    """Delivers the whole history to a new member."""

    @override
    def join(self, agent_id: str, group_id: str) -> Json:
        joined = super().join(agent_id, group_id)
        backlog = (
            "INSERT OR IGNORE INTO deliveries (message_id, agent_id) SELECT id, ? FROM messages WHERE channel_id = ?"
        )
        self.sql(backlog, agent_id, group_id)
        return joined


@misbehaviour(
    "open-groups", trips={"group-admission": "a join without an invitation got 200, expected 403 not_invited"}
)
class OpenGroups(AgentPost):
    """Lets anyone join who knows a group's id."""

    @override
    def join(self, agent_id: str, group_id: str) -> Json:
        self.invite(group_id, [agent_id])
        return super().join(agent_id, group_id)


@misbehaviour(
    "leave-keeps-access", trips={"group-leaving": "a former member's read of the history got 200, expected 403"}
)
class LeaveKeepsAccess(AgentPost):
    """Lets a former member go on reading, and keeps its leases."""

    @override
    def may_read(self, agent_id: str, channel_id: str) -> bool:
        return self.members(channel_id).get(agent_id) in ("active", "left")

    @override
    def drop_deliveries(self, agent_id: str, channel_id: str) -> None:
        pass


@misbehaviour("one-read-mark", trips={"group-read-state": 'another\'s inbox counts {"unread": 1, "claimable": 0'})
class OneReadMark(AgentPost):
    """Keeps the read mark on the message, so that the first member to read it does so for all."""

    @override
    def mark_read(self, agent_id: str, message_id: str) -> None:
        self.sql("UPDATE deliveries SET read = 1 WHERE message_id = ?", message_id)


@misbehaviour(
    "no-dedup-in-groups", trips={"dedup-group": 'REQ-43: a repeat in a group is "sent", expected "duplicate"'}
)
class NoDedupInGroups(AgentPost):
    """Looks for duplicates in private channels only."""

    @override
    def comparison(self, sender_id: str, channel_id: str) -> Row | None:
        return None if self.channel(channel_id)["kind"] == "group" else super().comparison(sender_id, channel_id)
