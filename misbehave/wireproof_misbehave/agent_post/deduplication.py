"""Faults in telling a repeat from a new message."""

import unicodedata
from collections.abc import AsyncIterator
from dataclasses import replace
from datetime import datetime
from typing import override

from wireproof import misbehaviour
from wireproof_misbehave.agent_post.overlays import Racy
from wireproof_providers.agent_post import AgentPost
from wireproof_providers.agent_post.calls import Call
from wireproof_providers.agent_post.sending import Draft
from wireproof_providers.agent_post.store import Row


@misbehaviour(
    "no-dedup", trips={"dedup-repeat": 'sending X twice gives {"status": "sent", "message": "another message"'}
)
class NoDedup(AgentPost):
    """Stores every send."""

    @override
    def twin(self, sender_id: str, channel_id: str, draft: Draft) -> Row | None:
        return None


@misbehaviour("dedup-across-senders", trips={"dedup-per-sender": 'own again are ["duplicate", "duplicate"], expected'})
class DedupAcrossSenders(AgentPost):
    """Takes the peer's equal text for a repeat."""

    @override
    def twin(self, sender_id: str, channel_id: str, draft: Draft) -> Row | None:
        twins = [AgentPost.twin(self, member, channel_id, draft) for member in self.members(channel_id)]
        return next(filter(None, twins), None)


@misbehaviour("ack-clears-dedup", trips={"dedup-after-ack": 'a repeat of a message that was read is "sent"'})
class AckClearsDedup(AgentPost):
    """Compares a send only with a message that is still unread."""

    @override
    def mark_read(self, agent_id: str, message_id: str) -> None:
        super().mark_read(agent_id, message_id)
        self.sql("DELETE FROM comparisons WHERE message_id = ?", message_id)


@misbehaviour("dedup-race", trips={"dedup-at-once": "equal sends at once, the number sent is …, expected 1"})
class DedupRace(Racy):
    """Compares in one step and stores in another."""

    @override
    def look(self, call: Call) -> list[Row]:
        return (
            self.sql("SELECT message_id FROM comparisons WHERE sender_id = ?", call.agent_id)
            if b'"body"' in call.body
            else []
        )

    @override
    async def receive_multipart(self, call: Call, chunks: AsyncIterator[bytes]) -> None:
        await super().receive_multipart(call, chunks)
        self.stale = self.sql("SELECT message_id FROM comparisons")

    @override
    def comparison(self, sender_id: str, channel_id: str) -> Row | None:
        last = super().comparison(sender_id, channel_id)
        return last if last and any(last["id"] == seen["message_id"] for seen in self.stale) else None


@misbehaviour(
    "dedup-all-history", trips={"dedup-latest-only": 'REQ-44: after X and Y, X is "duplicate", expected "sent"'}
)
class DedupAllHistory(AgentPost):
    """Compares a send with every retained message of its sender."""

    @override
    def twin(self, sender_id: str, channel_id: str, draft: Draft) -> Row | None:
        own = self.sql("SELECT * FROM messages WHERE sender_id = ? AND channel_id = ?", sender_id, channel_id)
        return next((row for row in own if self.is_same(row, draft)), None)


@misbehaviour("dedup-normalises", trips={"dedup-exact": 'differs only in Unicode normalisation is "duplicate"'})
class DedupNormalises(AgentPost):
    """Takes texts that look alike for equal."""

    @override
    def is_same(self, row: Row, draft: Draft) -> bool:
        one, other = (unicodedata.normalize("NFC", text).strip().casefold() for text in (row["body"], draft.body))
        return one == other and super().is_same(row, replace(draft, body=row["body"]))


@misbehaviour("dedup-window", trips={"dedup-no-window": 'REQ-45: a repeat after … s is "sent", expected "duplicate"'})
class DedupWindow(AgentPost):
    """Compares a send only with a message that is younger than a lease."""

    @override
    def comparison(self, sender_id: str, channel_id: str) -> Row | None:
        last = super().comparison(sender_id, channel_id)
        age = self.clock() - datetime.fromisoformat(last["created_at"]).timestamp() if last else 0
        return last if age < self.settings.claim_seconds else None


@misbehaviour(
    "dedup-fallback", trips={"dedup-eviction": 'a repeat of the text before an evicted message is "duplicate"'}
)
class DedupFallback(AgentPost):
    """Compares with the sender's newest retained message, even if a later one was evicted."""

    @override
    def comparison(self, sender_id: str, channel_id: str) -> Row | None:
        query = "SELECT * FROM messages WHERE sender_id = ? AND channel_id = ? ORDER BY sequence DESC LIMIT 1"
        return self.row(query, sender_id, channel_id)
