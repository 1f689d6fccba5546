"""Stored messages: reading them, and keeping each channel within the limits."""

from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from wireproof_providers.agent_post.channels import Channels
from wireproof_providers.agent_post.refusals import Refusal
from wireproof_providers.agent_post.store import Json, Row
from wireproof_spec.agent_post.models import Settings


class History(Channels):
    def stored(self, message_id: str) -> Row | None:
        return self.row("SELECT * FROM messages WHERE id = ?", message_id)

    def history(self, channel_id: str, *, newest_first: bool = False) -> Iterable[Row]:
        order = "DESC" if newest_first else "ASC"
        return self.db.execute(f"SELECT * FROM messages WHERE channel_id = ? ORDER BY sequence {order}", [channel_id])

    def attachment(self, row: Row) -> Json:
        return {"id": row["file_id"], **{name: row[name] for name in ("filename", "media_type", "size", "sha256")}}

    def message(self, row: Row) -> Json:
        message = {name: row[name] for name in ("id", "sequence", "channel_id", "sender_id", "body", "created_at")}
        return message | {"attachment": self.attachment(row)} if row["file_id"] else message

    def message_for(self, agent_id: str, row: Row) -> Json:
        """A message as an agent sees it."""
        if "message_context_v1" not in self.features:
            return self.message(row)
        return self.message(row) | {"context": self.context(agent_id, row)}

    def context(self, agent_id: str, row: Row) -> Json:
        channel = self.channel(row["channel_id"])
        if channel["kind"] == "private":
            channel = {"id": channel["id"], "kind": "private", "peer_agent_id": self.peer(agent_id, channel)}
        return {"channel": channel, "sender": {"id": row["sender_id"], "name": self.agent(row["sender_id"])["name"]}}

    def may_download(self, agent_id: str, row: Row) -> bool:
        return self.may_read(agent_id, row["channel_id"])

    def download(self, agent_id: str, file_id: str) -> tuple[Json, bytes]:
        """A file that is not the caller's to read looks just like one that is not there."""
        row = self.row("SELECT * FROM messages WHERE file_id = ?", file_id)
        if not row or not self.may_download(agent_id, row):
            raise Refusal("not_found")
        chunks = self.sql("SELECT content FROM chunks WHERE message_id = ? ORDER BY position", row["id"])
        return self.attachment(row), b"".join(chunk["content"] for chunk in chunks)

    def evict(self, message_id: str) -> None:
        """Its file, deliveries, leases and comparison entry go with it."""
        self.sql("DELETE FROM messages WHERE id = ?", message_id)

    def surplus(self, channel_id: str, limits: Settings) -> list[str]:
        """The messages that the limits leave no room for. No older message fills the gap that another leaves."""
        query = "SELECT id, codepoints, size FROM messages WHERE channel_id = ? ORDER BY sequence DESC"
        rows = self.sql(query, channel_id)
        fitting = [
            row
            for row in rows[: limits.message_count]
            if row["codepoints"] <= limits.body_codepoints and (row["size"] or 0) <= limits.file_bytes
        ]
        with_files = [row["id"] for row in fitting if row["size"] is not None]
        kept = {row["id"] for row in fitting}.difference(with_files[limits.file_count :])
        return [row["id"] for row in rows if row["id"] not in kept]

    def retain(self, channel_id: str) -> None:
        for message_id in self.surplus(channel_id, self.settings):
            self.evict(message_id)

    def retain_everywhere(self) -> None:
        for channel in self.sql("SELECT id FROM channels"):
            self.retain(channel["id"])

    def change_settings(self, **changes: Any) -> Settings:
        """Lowering a limit purges every channel, for good."""
        changes = {name: value for name, value in changes.items() if value is not None}
        try:
            settings = Settings(**self.settings.model_dump() | changes | {"revision": self.settings.revision + 1})
        except ValidationError as error:
            is_malformed = any(problem["type"] in ("extra_forbidden", "int_type") for problem in error.errors())
            raise Refusal("invalid_json" if is_malformed else "invalid_settings") from None
        if settings.temporary_upload_bytes < settings.file_bytes:
            raise Refusal("invalid_settings")
        self.save_settings(settings)
        self.retain_everywhere()
        return settings
