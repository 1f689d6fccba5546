"""An agent's unread messages: counting them, claiming them under a lease, and marking them read."""

from collections.abc import Sequence

from wireproof_providers.agent_post.channels import KINDS
from wireproof_providers.agent_post.refusals import Refusal
from wireproof_providers.agent_post.sending import Sending
from wireproof_providers.agent_post.store import Json, Row
from wireproof_spec.agent_post.models import Ack, Claim


class Inbox(Sending):
    def unread(self, agent_id: str, kind: str = "", channel_id: str = "") -> list[Row]:
        """Oldest first. An empty filter matches everything."""
        return self.sql(
            "SELECT d.*, channel_id, kind FROM deliveries d"
            " JOIN messages m ON m.id = message_id JOIN channels c ON c.id = channel_id"
            " WHERE agent_id = ? AND read = 0 AND ? IN ('', kind) AND ? IN ('', channel_id) ORDER BY sequence",
            *(agent_id, kind, channel_id),
        )

    def is_leased(self, delivery: Row) -> bool:
        return bool(self.clock() < delivery["deadline"])

    def tally(self, deliveries: Sequence[Row]) -> Json:
        leased = sum(map(self.is_leased, deliveries))
        return {"unread": len(deliveries), "claimable": len(deliveries) - leased, "leased": leased}

    def inbox(self, agent_id: str, kind: str = "", channel_id: str = "") -> Json:
        """Counts only. Looking reserves nothing."""
        if kind and kind not in KINDS:
            raise Refusal("invalid_kind")
        deliveries = self.unread(agent_id, kind, channel_id)
        by_channel: dict[str, list[Row]] = {}
        for delivery in deliveries:
            by_channel.setdefault(delivery["channel_id"], []).append(delivery)
        channels = [
            {"channel_id": id, "kind": rows[0]["kind"], **self.tally(rows)} for id, rows in sorted(by_channel.items())
        ]
        return self.tally(deliveries) | {"channels": channels}

    def claim(self, agent_id: str, claim: Claim) -> list[Json]:
        if not self.is_valid_claim(claim):
            raise Refusal("invalid_claim")
        return [self.lease(delivery) for delivery in self.choose(agent_id, claim)]

    def is_valid_claim(self, claim: Claim) -> bool:
        is_known = claim.order in ("", "oldest", "newest") and claim.kind in ("", *KINDS)
        return is_known and 1 <= claim.limit <= self.settings.claim_batch

    def choose(self, agent_id: str, claim: Claim) -> list[Row]:
        free = [one for one in self.unread(agent_id, claim.kind, claim.channel_id) if not self.is_leased(one)]
        return (free[::-1] if claim.order == "newest" else free)[: claim.limit]

    def new_token(self, delivery: Row) -> str:
        return self.new_id("claim")

    def new_deadline(self) -> float:
        return self.clock() + self.settings.claim_seconds

    def lease(self, delivery: Row) -> Json:
        token, deadline = self.new_token(delivery), self.new_deadline()
        self.sql(
            "UPDATE deliveries SET token = ?, deadline = ? WHERE message_id = ? AND agent_id = ?",
            *(token, deadline, delivery["message_id"], delivery["agent_id"]),
        )
        row = self.stored(delivery["message_id"])
        assert row
        lease = {"claim_token": token, "claim_expires_at": self.timestamp(deadline)}
        return self.message_for(delivery["agent_id"], row) | lease

    def delivery(self, agent_id: str, message_id: str) -> Row | None:
        return self.row("SELECT * FROM deliveries WHERE message_id = ? AND agent_id = ?", message_id, agent_id)

    def mark_read(self, agent_id: str, message_id: str) -> None:
        self.sql("UPDATE deliveries SET read = 1 WHERE message_id = ? AND agent_id = ?", message_id, agent_id)

    def acknowledge(self, agent_id: str, acks: Sequence[Ack]) -> list[Json]:
        if not 0 < len(acks) <= self.settings.claim_batch:
            raise Refusal("invalid_ack_batch")
        return [self.acknowledge_one(agent_id, ack) for ack in acks]

    def acknowledge_one(self, agent_id: str, ack: Ack) -> Json:
        status = self.ack_status(self.delivery(agent_id, ack.message_id), ack.claim_token)
        if status == "read":
            self.mark_read(agent_id, ack.message_id)
        result: Json = {"message_id": ack.message_id, "status": status}
        if "ack_read_v1" in self.features:
            delivery = self.delivery(agent_id, ack.message_id)
            result["read"] = bool(delivery["read"]) if delivery else None
        return result

    def ack_status(self, delivery: Row | None, token: str) -> str:
        """The first that applies. An old token is refused even for a message that was read with it."""
        if not delivery:
            return "message_purged"
        if token != delivery["token"]:
            return "claim_replaced"
        if not self.is_leased(delivery):
            return "claim_expired"
        return "already_read" if delivery["read"] else "read"
