"""Faults in acknowledging."""

from collections.abc import Sequence
from typing import override

from wireproof import misbehaviour
from wireproof_providers.agent_post import AgentPost
from wireproof_providers.agent_post.store import Json, Row
from wireproof_spec.agent_post.models import Ack


@misbehaviour(
    "read-twice", trips={"ack-marks-read": 'one live token give ["read", "read"], expected ["already_read", "read"]'}
)
class ReadTwice(AgentPost):
    """Never says `already_read`."""

    @override
    def ack_status(self, delivery: Row | None, token: str) -> str:
        return super().ack_status(delivery, token).removeprefix("already_")


@misbehaviour(
    "batch-all-or-nothing", trips={"ack-batch": 'the good item of a mixed batch is "claim_replaced", expected "read"'}
)
class BatchAllOrNothing(AgentPost):
    """Turns a whole batch away for one unknown message."""

    @override
    def acknowledge(self, agent_id: str, acks: Sequence[Ack]) -> list[Json]:
        if not all(self.delivery(agent_id, ack.message_id) for ack in acks):
            acks = [Ack(message_id=ack.message_id) for ack in acks]
        return super().acknowledge(agent_id, acks)


@misbehaviour(
    "batch-drops-failures", trips={"ack-batch": 'good and bad ACKs has results for the messages ["fifth"], expected'}
)
class BatchDropsFailures(AgentPost):
    """Leaves the items that failed out of a batch's results."""

    @override
    def acknowledge(self, agent_id: str, acks: Sequence[Ack]) -> list[Json]:
        results = super().acknowledge(agent_id, acks)
        return [result for result in results if result["status"] == "read"] or results


@misbehaviour(
    "accept-any-token", trips={"ack-token": 'REQ-29: an ACK with a made-up token is "read", expected "claim_replaced"'}
)
class AcceptAnyToken(AgentPost):
    """Takes any token for a message that has been claimed."""

    @override
    def ack_status(self, delivery: Row | None, token: str) -> str:
        return super().ack_status(delivery, (delivery and delivery["token"]) or token)


@misbehaviour("unknown-as-replaced", trips={"ack-no-delivery": 'an ACK of an unknown message gives ["claim_replaced"]'})
class UnknownAsReplaced(AgentPost):
    """Blames the token when there is no delivery at all."""

    @override
    def ack_status(self, delivery: Row | None, token: str) -> str:
        return super().ack_status(delivery, token) if delivery else "claim_replaced"


@misbehaviour("failed-ack-reads", trips={"ack-counts": "turned away for two, unread is 2, expected 4"})
class FailedAckReads(AgentPost):
    """Marks a message read while turning its token away."""

    @override
    def acknowledge_one(self, agent_id: str, ack: Ack) -> Json:
        result = super().acknowledge_one(agent_id, ack)
        if result["status"] == "claim_replaced" and not ack.claim_token.startswith("claim_"):
            self.mark_read(agent_id, ack.message_id)
        return result


@misbehaviour("accept-expired-token", trips={"ack-expired": 'a read message give ["read", "already_read"], expected'})
class AcceptExpiredToken(AgentPost):
    """Takes a token after its deadline."""

    @override
    def ack_status(self, delivery: Row | None, token: str) -> str:
        status = super().ack_status(delivery, token)
        return ("already_read" if delivery["read"] else "read") if delivery and status == "claim_expired" else status


@misbehaviour("already-read-after-expiry", trips={"ack-expired": 'give ["claim_expired", "already_read"], expected'})
class AlreadyReadAfterExpiry(AgentPost):
    """Looks at the read mark before the deadline."""

    @override
    def ack_status(self, delivery: Row | None, token: str) -> str:
        status = super().ack_status(delivery, token)
        return "already_read" if delivery and delivery["read"] and status == "claim_expired" else status


@misbehaviour("expiry-unreads", trips={"read-stays-read": 'a message that was read in time is "claimed again"'})
class ExpiryUnreads(AgentPost):
    """Frees every message whose lease has lapsed, read or not."""

    @override
    def unread(self, agent_id: str, kind: str = "", channel_id: str = "") -> list[Row]:
        self.sql("UPDATE deliveries SET read = 0 WHERE deadline <= ?", self.clock())
        return super().unread(agent_id, kind, channel_id)
