"""The routes under /api/v1/, which an agent calls with its key."""

import json
from collections.abc import Iterable

from wireproof_providers.agent_post.calls import Call, Calls
from wireproof_providers.agent_post.refusals import Refusal
from wireproof_providers.agent_post.sending import Draft, Upload
from wireproof_providers.agent_post.store import Json, Row
from wireproof_spec.agent_post.models import Acks, Claim, Invitation, NewGroup, Send

AGENT_ROUTES = {
    "GET me": "get_me",
    "GET limits": "get_limits",
    "GET directory": "get_directory",
    "GET channels": "get_channels",
    "GET channels/{id}/messages": "get_messages",
    "GET channels/{id}/files": "get_files",
    "GET files/{id}/content": "get_content",
    "GET inbox": "get_inbox",
    "POST inbox/claim": "post_claim",
    "POST inbox/ack": "post_ack",
    "POST messages/direct": "post_direct",
    "POST messages/{id}/reply": "post_reply",
    "GET groups": "get_groups",
    "POST groups": "post_group",
    "GET groups/{id}": "get_group",
    "POST groups/{id}/invitations": "post_invitations",
    "POST groups/{id}/join": "post_join",
    "POST groups/{id}/leave": "post_leave",
    "POST groups/{id}/messages": "post_group_message",
}
TAKE_FILES = ("post_direct", "post_group_message")


def media_type_of(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


class AgentRoutes(Calls):
    def get_me(self, call: Call) -> Json:
        return self.agent(call.agent_id)

    def get_limits(self, call: Call) -> Json:
        features = {"features": dict.fromkeys(sorted(self.features), True)} if self.features else {}
        return {
            "settings": self.settings.model_dump(),
            **features,
            "deduplication": "A send that equals the sender's last one in the channel makes nothing new.",
            "attachment_deletion": "A message and its file are evicted together.",
            "retention_order": "First by message_count, then by size, then by file_count; the oldest goes first.",
            "rate_limit": None,
            "total_storage_limit": None,
        }

    def get_directory(self, call: Call) -> Json:
        listed = self.directory(call.query.get("host_id", ""), call.query.get("name", ""))
        rows, cursor = self.page(call.query, listed)
        return {"agents": [dict(row) | {"host": self.host(row["host_id"])} for row in rows], "next_cursor": cursor}

    def get_channels(self, call: Call) -> Json:
        rows, cursor = self.page(call.query, self.channels_of(call.agent_id))
        return {"channels": [self.channel(row["id"]) for row in rows], "next_cursor": cursor}

    def readable_history(self, call: Call) -> Iterable[Row]:
        if not self.may_read(call.agent_id, call.id):
            raise Refusal("not_group_member")
        return self.history(call.id, newest_first=self.is_newest_first(call.query))

    def get_messages(self, call: Call) -> Json:
        rows, cursor = self.page(call.query, self.readable_history(call), "sequence", self.is_newest_first(call.query))
        return {"messages": [self.message_for(call.agent_id, row) for row in rows], "next_cursor": cursor}

    def get_files(self, call: Call) -> Json:
        with_files = (row for row in self.readable_history(call) if row["file_id"])
        rows, cursor = self.page(call.query, with_files, "sequence", self.is_newest_first(call.query))
        files = [{"message_id": row["id"], "file": self.attachment(row)} for row in rows]
        return {"files": files, "next_cursor": cursor}

    def get_content(self, call: Call) -> Upload:
        file, content = self.download(call.agent_id, call.id)
        return Upload(file["filename"], file["media_type"], content)

    def get_inbox(self, call: Call) -> Json:
        inbox = self.inbox(call.agent_id, call.query.get("kind", ""), call.query.get("channel_id", ""))
        channels: list[Json] = inbox["channels"]
        channels, cursor = self.page(call.query, channels, "channel_id")
        return inbox | {"channels": channels, "next_cursor": cursor}

    def post_claim(self, call: Call) -> Json:
        return {"messages": self.claim(call.agent_id, self.parse(Claim, call.body))}

    def post_ack(self, call: Call) -> Json:
        return {"results": self.acknowledge(call.agent_id, self.parse(Acks, call.body).acks)}

    def post_direct(self, call: Call) -> Json:
        send = self.parse(Send, call.body)
        return self.send_direct(call.agent_id, send.to_agent_ids, Draft(send.body, call.file))

    def post_group_message(self, call: Call) -> Json:
        send = self.parse(Send, call.body)
        if send.to_agent_ids:
            raise Refusal("invalid_recipients")
        return self.send_group(call.agent_id, call.id, Draft(send.body, call.file))

    def post_reply(self, call: Call) -> Json:
        if "route_reply_v1" not in self.features:
            raise Refusal("not_found")
        return self.reply(call.agent_id, call.id, self.reply_text(call))

    def reply_text(self, call: Call) -> str:
        """Nothing but `body`, once: no member of a reply can choose another audience."""
        if media_type_of(call.headers.get("content-type", "")) != "application/json":
            raise Refusal("invalid_json")
        if isinstance(self.decode(call.body), dict):
            match json.loads(call.body, object_pairs_hook=list):
                case [("body", str() as text)]:
                    return text
        raise Refusal("invalid_json")

    def get_groups(self, call: Call) -> Json:
        rows, cursor = self.page(call.query, self.groups_of(call.agent_id))
        return {"groups": [dict(row) for row in rows], "next_cursor": cursor}

    def post_group(self, call: Call) -> Json:
        group = self.parse(NewGroup, call.body)
        return self.create_group(call.agent_id, group.name, group.invitee_ids)

    def get_group(self, call: Call) -> Json:
        return self.view_group(call.agent_id, call.id)

    def post_invitations(self, call: Call) -> Json:
        self.require_owner(call.agent_id, call.id)
        return {"group": self.invite(call.id, self.parse(Invitation, call.body).invitee_ids)}

    def post_join(self, call: Call) -> Json:
        return self.join(call.agent_id, call.id)

    def post_leave(self, call: Call) -> Json:
        return self.leave(call.agent_id, call.id)
