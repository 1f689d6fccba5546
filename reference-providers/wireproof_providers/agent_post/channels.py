"""Private channels and groups, and who may read each."""

from collections.abc import Sequence

from wireproof_providers.agent_post.accounts import Accounts, digest, is_name
from wireproof_providers.agent_post.refusals import Refusal
from wireproof_providers.agent_post.store import Json, Row

KINDS = ("private", "group")


class Channels(Accounts):
    def members(self, channel_id: str) -> dict[str, str]:
        """Each agent's state: active, pending or left. Both parties to a private channel are active."""
        rows = self.sql("SELECT agent_id, state FROM members WHERE channel_id = ? ORDER BY agent_id", channel_id)
        return {row["agent_id"]: row["state"] for row in rows}

    def set_membership(self, channel_id: str, agent_id: str, state: str) -> None:
        self.sql("REPLACE INTO members VALUES (?, ?, ?)", channel_id, agent_id, state)

    def may_read(self, agent_id: str, channel_id: str) -> bool:
        return self.members(channel_id).get(agent_id) == "active"

    def channel(self, channel_id: str) -> Json:
        if not (row := self.row("SELECT kind FROM channels WHERE id = ?", channel_id)):
            raise Refusal("not_found")
        if row["kind"] == "group":
            return {"id": channel_id, "kind": "group", "group_id": channel_id}
        return {"id": channel_id, "kind": "private", "agent_ids": list(self.members(channel_id))}

    def channels_of(self, agent_id: str) -> list[Row]:
        query = "SELECT channel_id AS id FROM members WHERE agent_id = ? AND state = 'active' ORDER BY id"
        return self.sql(query, agent_id)

    def private_channel(self, one: str, other: str) -> str:
        """The channel of an unordered pair, which is made on first use."""
        channel_id = "dm_" + digest("/".join(sorted((one, other))))
        if self.sql("INSERT OR IGNORE INTO channels (id, kind) VALUES (?, 'private') RETURNING id", channel_id):
            for agent_id in (one, other):
                self.set_membership(channel_id, agent_id, "active")
        return channel_id

    def peer(self, agent_id: str, channel: Json) -> str:
        return next((str(other) for other in channel["agent_ids"] if other != agent_id), agent_id)

    def group(self, group_id: str) -> Json:
        if not (row := self.row("SELECT id, name, owner_id FROM channels WHERE id = ? AND kind = 'group'", group_id)):
            raise Refusal("not_found")
        return dict(row) | {"members": self.members(group_id)}

    def groups_of(self, agent_id: str) -> list[Row]:
        return self.sql(
            "SELECT id, name, owner_id, state AS membership FROM channels JOIN members ON channel_id = id"
            " WHERE kind = 'group' AND agent_id = ? AND state != 'left' ORDER BY id",
            agent_id,
        )

    def view_group(self, agent_id: str, group_id: str) -> Json:
        """An invitee learns what it was invited to, but not who else is there."""
        group = self.group(group_id)
        match group["members"].get(agent_id):
            case "active":
                return {"group": group, "membership": "active", "channel_id": group_id}
            case "pending":
                return {"id": group_id, "name": group["name"], "owner_id": group["owner_id"], "membership": "pending"}
        raise Refusal("not_group_member")

    def create_group(self, owner_id: str, name: str, invitee_ids: Sequence[str] = ()) -> Json:
        if not is_name(name):
            raise Refusal("invalid_group_name")
        if len(self.sql("SELECT 1 FROM channels WHERE owner_id = ?", owner_id)) >= self.settings.groups_owned:
            raise Refusal("group_limit")
        group_id = self.new_id("grp")
        self.sql("INSERT INTO channels VALUES (?, 'group', ?, ?)", group_id, name, owner_id)
        self.set_membership(group_id, owner_id, "active")
        return {"group": self.invite(group_id, invitee_ids), "channel_id": group_id}

    def require_owner(self, agent_id: str, group_id: str) -> None:
        if self.group(group_id)["owner_id"] != agent_id:
            raise Refusal("forbidden")

    def require_member(self, agent_id: str, group_id: str) -> None:
        if self.group(group_id)["members"].get(agent_id) != "active":
            raise Refusal("not_group_member")

    def invite(self, group_id: str, invitee_ids: Sequence[str]) -> Json:
        """All of them or none."""
        if not all(map(self.is_enabled, invitee_ids)):
            raise Refusal("invalid_target")
        present = {agent_id for agent_id, state in self.members(group_id).items() if state != "left"}
        newcomers = set(invitee_ids) - present
        if len(present | newcomers) > self.settings.group_members:
            raise Refusal("group_member_limit")
        for agent_id in newcomers:
            self.set_membership(group_id, agent_id, "pending")
        return self.group(group_id)

    def join(self, agent_id: str, group_id: str) -> Json:
        if self.group(group_id)["members"].get(agent_id) != "pending":
            raise Refusal("not_invited")
        self.set_membership(group_id, agent_id, "active")
        return {"membership": "active", "channel_id": group_id}

    def leave(self, agent_id: str, group_id: str) -> Json:
        if self.group(group_id)["owner_id"] == agent_id:
            raise Refusal("owner_cannot_leave")
        self.require_member(agent_id, group_id)
        self.set_membership(group_id, agent_id, "left")
        self.drop_deliveries(agent_id, group_id)
        return {"membership": "left"}

    def drop_deliveries(self, agent_id: str, channel_id: str) -> None:
        self.sql(
            "DELETE FROM deliveries WHERE agent_id = ? AND message_id IN (SELECT id FROM messages WHERE "
            "channel_id = ?)",
            *(agent_id, channel_id),
        )
