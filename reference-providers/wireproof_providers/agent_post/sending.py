"""Accepting messages: direct sends, group sends and replies, which share one rule for duplicates."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from wireproof_providers.agent_post.history import History
from wireproof_providers.agent_post.refusals import Refusal
from wireproof_providers.agent_post.store import Json, Row

_CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Upload:
    filename: str
    media_type: str
    content: bytes

    @cached_property
    def facts(self) -> tuple[str, str, int, str]:
        return self.filename, self.media_type, len(self.content), hashlib.sha256(self.content).hexdigest()


@dataclass(frozen=True)
class Draft:
    body: str
    file: Upload | None = None

    @property
    def file_facts(self) -> tuple[object, ...]:
        return self.file.facts if self.file else (None,) * 4


class Sending(History):
    def length(self, body: str) -> int:
        return len(body)

    def over_limit(self, code: str, limit: int) -> Refusal:
        return Refusal(code, limit=limit, settings_revision=self.settings.revision)

    def accept(self, draft: Draft) -> Draft:
        """Refuse content that no recipient may be sent."""
        if draft.file and len(draft.file.content) > self.settings.file_bytes:
            raise self.over_limit("file_too_large", self.settings.file_bytes)
        if self.length(draft.body) > self.settings.body_codepoints:
            raise self.over_limit("text_too_long", self.settings.body_codepoints)
        if not draft.body and not draft.file:
            raise Refusal("empty_message")
        if draft.file and not self.settings.file_count:
            raise Refusal("files_disabled")
        return draft

    def send(self, sender_id: str, target_id: str, body: str) -> Json:
        """One text to one agent."""
        return self.send_to(sender_id, target_id, self.accept(Draft(body)))

    def send_direct(self, sender_id: str, target_ids: Sequence[str], draft: Draft) -> Json:
        draft = self.accept(draft)
        results = [self.send_to(sender_id, target_id, draft) for target_id in self.recipients(target_ids)]
        return {"request_id": self.new_id("req"), "results": results}

    def recipients(self, target_ids: Sequence[str]) -> list[str]:
        if not 0 < len(target_ids) <= self.settings.direct_recipients:
            raise Refusal("invalid_recipients")
        return list(dict.fromkeys(target_ids))

    def objection(self, sender_id: str, target_id: str) -> str | None:
        if target_id == sender_id:
            return "self_send_forbidden"
        return None if self.is_enabled(target_id) else "invalid_target"

    def send_to(self, sender_id: str, target_id: str, draft: Draft) -> Json:
        """One target's result. A rejection stops no other target."""
        if code := self.objection(sender_id, target_id):
            return {"target_agent_id": target_id, "status": "rejected", "error": {"code": code}}
        return {"target_agent_id": target_id} | self.post(sender_id, self.private_channel(sender_id, target_id), draft)

    def send_group(self, sender_id: str, group_id: str, draft: Draft) -> Json:
        draft = self.accept(draft)
        self.require_member(sender_id, group_id)
        return self.post(sender_id, group_id, draft)

    def reply(self, sender_id: str, parent_id: str, body: str) -> Json:
        """Text into the channel of a retained message. It needs no claim, and marks nothing read."""
        draft = self.accept(Draft(body))
        return self.post(sender_id, self.reply_channel(sender_id, parent_id), draft)

    def reply_channel(self, sender_id: str, parent_id: str) -> str:
        parent = self.stored(parent_id)
        if not parent or not self.may_read(sender_id, parent["channel_id"]):
            raise Refusal("message_unavailable")
        channel = self.channel(parent["channel_id"])
        if channel["kind"] == "private" and not self.is_enabled(self.peer(sender_id, channel)):
            raise Refusal("invalid_target")
        return str(channel["id"])

    def post(self, sender_id: str, channel_id: str, draft: Draft) -> Json:
        if twin := self.twin(sender_id, channel_id, draft):
            return {"status": "duplicate", "message_id": twin["id"], "channel_id": channel_id}
        message_id = self.store(sender_id, channel_id, draft)
        self.sql("REPLACE INTO comparisons VALUES (?, ?, ?)", channel_id, sender_id, message_id)
        for agent_id in self.audience(sender_id, channel_id):
            self.sql("INSERT INTO deliveries (message_id, agent_id) VALUES (?, ?)", message_id, agent_id)
        self.retain(channel_id)
        return {"status": "sent", "message_id": message_id, "channel_id": channel_id}

    def twin(self, sender_id: str, channel_id: str, draft: Draft) -> Row | None:
        last = self.comparison(sender_id, channel_id)
        return last if last and self.is_same(last, draft) else None

    def comparison(self, sender_id: str, channel_id: str) -> Row | None:
        """The sender's last accepted message here. Once that is evicted there is none."""
        return self.row(
            "SELECT m.* FROM comparisons c JOIN messages m ON m.id = message_id"
            " WHERE c.channel_id = ? AND c.sender_id = ?",
            *(channel_id, sender_id),
        )

    def is_same(self, row: Row, draft: Draft) -> bool:
        facts = (row["filename"], row["media_type"], row["size"], row["sha256"])
        return bool(row["body"] == draft.body and facts == draft.file_facts)

    def audience(self, sender_id: str, channel_id: str) -> list[str]:
        members = self.members(channel_id).items()
        return [agent_id for agent_id, state in members if state == "active" and agent_id != sender_id]

    def store(self, sender_id: str, channel_id: str, draft: Draft) -> str:
        message_id, file_id = self.new_id("msg"), self.new_id("file") if draft.file else None
        self.sql(
            "INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(message_id, channel_id, sender_id, self.timestamp(self.clock()), len(draft.body)),
            *(file_id, *draft.file_facts, draft.body),
        )
        content = memoryview(draft.file.content if draft.file else b"")
        for start in range(0, len(content), _CHUNK_BYTES):
            self.sql("INSERT INTO chunks VALUES (?, ?, ?)", message_id, start, content[start : start + _CHUNK_BYTES])
        return message_id
