"""Faults in what a channel keeps."""

from collections.abc import Mapping
from typing import Any, override

from wireproof import misbehaviour
from wireproof_misbehave.agent_post.overlays import Unbounded
from wireproof_providers.agent_post import AgentPost
from wireproof_providers.agent_post.calls import Call
from wireproof_providers.agent_post.sending import Draft
from wireproof_providers.agent_post.store import Json, Row
from wireproof_spec.agent_post.models import Settings


@misbehaviour(
    "spare-unread",
    trips={"retention-messages": 'and the channel one over, it holds {"messages": …is leased": true}, expected'},
)
class SpareUnread(AgentPost):
    """Evicts nothing that is still unread."""

    @override
    def evict(self, message_id: str) -> None:
        if not self.row("SELECT 1 FROM deliveries WHERE message_id = ? AND NOT read", message_id):
            super().evict(message_id)


@misbehaviour(
    "orphan-file", trips={"retention-coupled": "a download of an evicted message's file got 200, expected 404"}
)
class OrphanFile(AgentPost):
    """Goes on serving the file of an evicted message."""

    orphans: Mapping[str, tuple[Json, bytes]] = {}

    @override
    def evict(self, message_id: str) -> None:
        if (row := self.stored(message_id)) and row["file_id"] and self.may_download(row["sender_id"], row):
            self.orphans = {**self.orphans, row["file_id"]: self.download(row["sender_id"], row["file_id"])}
        super().evict(message_id)

    @override
    def download(self, agent_id: str, file_id: str) -> tuple[Json, bytes]:
        return self.orphans.get(file_id) or super().download(agent_id, file_id)


@misbehaviour("orphan-delivery", trips={"retention-coupled": 'an evicted message leaves {"ACK": ["read"]'})
class OrphanDelivery(AgentPost):
    """Keeps the lease on an evicted message."""

    @override
    def evict(self, message_id: str) -> None:
        self.sql("CREATE TABLE IF NOT EXISTS orphans AS SELECT * FROM deliveries WHERE 0")
        self.sql("INSERT INTO orphans SELECT * FROM deliveries WHERE message_id = ?", message_id)
        super().evict(message_id)

    @override
    def delivery(self, agent_id: str, message_id: str) -> Row | None:
        self.sql("CREATE TABLE IF NOT EXISTS orphans AS SELECT * FROM deliveries WHERE 0")
        orphan = self.row("SELECT * FROM orphans WHERE message_id = ? AND agent_id = ?", message_id, agent_id)
        return orphan or super().delivery(agent_id, message_id)


@misbehaviour("evict-all-copies", trips={"retention-per-channel": 'the other recipient still has {"message": false'})
class EvictAllCopies(AgentPost):
    """Evicts every recipient's copy of a send together."""

    @override
    def evict(self, message_id: str) -> None:
        self.sql(
            "DELETE FROM messages WHERE (sender_id, body) IN (SELECT sender_id, body FROM messages WHERE id = ?)",
            message_id,
        )


@misbehaviour("keep-text-drop-file", trips={"retention-files": 'the channel holds ["text", "oldest file", "file 1"'})
class KeepTextDropFile(AgentPost):
    """Beyond file_count, takes the file off a message and keeps its text."""

    @override
    def retain(self, channel_id: str) -> None:
        for message_id in self.surplus(channel_id, self.settings.model_copy(update={"file_count": 10**6})):
            self.evict(message_id)
        for message_id in self.surplus(channel_id, self.settings):
            self.sql("UPDATE messages SET file_id = NULL, size = NULL WHERE id = ?", message_id)


@misbehaviour(
    "lazy-limits", trips={"limits-lowered": 'the channel holds ["old, beyond message_count", "older file, beyond'}
)
class LazyLimits(AgentPost):
    """Applies lowered limits to a channel only at its next send."""

    @override
    def retain_everywhere(self) -> None:
        pass


@misbehaviour("stale-limits", trips={"limits-settings": 'after a change, GET limits gives {"message_count": 100'})
class StaleLimits(AgentPost):
    """Tells agents the default settings, whatever they now are."""

    @override
    def get_limits(self, call: Call) -> Json:
        return super().get_limits(call) | {"settings": Settings(revision=self.settings.revision).model_dump()}


@misbehaviour("clamp-settings", trips={"limits-settings": "claim_seconds of 0 got 200, expected 400 invalid_settings"})
class ClampSettings(AgentPost):
    """Quietly raises a lease of 0 s to 1 s."""

    @override
    def change_settings(self, **changes: Any) -> Settings:
        return super().change_settings(**changes | ({"claim_seconds": 1} if changes.get("claim_seconds") == 0 else {}))


@misbehaviour(
    "files-never-off", trips={"limits-files": "a file while file_count is 0 got 200 sent, expected 400 files_disabled"}
)
class FilesNeverOff(Unbounded):
    """Takes a file while file_count is 0, only to evict it."""

    @override
    def accept(self, draft: Draft) -> Draft:
        with self.assuming(file_count=1):
            return super().accept(draft)
