"""Faults in looking, claiming and the end of a lease."""

from collections.abc import Sequence
from contextlib import suppress
from typing import override

from wireproof import misbehaviour
from wireproof_misbehave.agent_post.overlays import Racy, Unbounded
from wireproof_providers.agent_post import AgentPost
from wireproof_providers.agent_post.calls import Call
from wireproof_providers.agent_post.refusals import Refusal
from wireproof_providers.agent_post.store import Json, Row
from wireproof_spec.agent_post.models import Ack, Claim, Settings


@misbehaviour(
    "check-claims", trips={"looking-reserves-nothing": 'the inbox counts {"claimable": 0, "leased": 5}, expected'}
)
class CheckClaims(AgentPost):
    """Leases whatever a look at the inbox finds."""

    @override
    def get_inbox(self, call: Call) -> Json:
        inbox = super().get_inbox(call)
        self.claim(call.agent_id, Claim(limit=self.settings.claim_batch))
        return inbox


@misbehaviour(
    "history-acks", trips={"looking-reserves-nothing": 'the inbox counts {"unread": 0, "claimable": 0}, expected'}
)
class HistoryAcks(AgentPost):
    """Marks read whatever the history shows."""

    @override
    def get_messages(self, call: Call) -> Json:
        page = super().get_messages(call)
        for message in page["messages"]:
            self.mark_read(call.agent_id, message["id"])
        return page


@misbehaviour(
    "ignore-order", trips={"claim-order": 'the newest two gives ["second", "third"], expected ["fifth", "fourth"]'}
)
class IgnoreOrder(AgentPost):
    """Always claims from the oldest."""

    @override
    def choose(self, agent_id: str, claim: Claim) -> list[Row]:
        return super().choose(agent_id, claim.model_copy(update={"order": "oldest"}))


@misbehaviour("claim-auto-acks", trips={"claim-counts": 'claimed, the inbox counts {"unread": 2, "leased": 0}'})
class ClaimAutoAcks(AgentPost):
    """Marks a message read as it is claimed."""

    @override
    def lease(self, delivery: Row) -> Json:
        self.mark_read(delivery["agent_id"], delivery["message_id"])
        return super().lease(delivery)


@misbehaviour("double-claim", trips={"claim-exclusive": 'claims gave out, more than once, the messages ["second"'})
class DoubleClaim(Racy):
    """Chooses messages in one step and leases them in another."""

    @override
    def look(self, call: Call) -> list[Row]:
        with suppress(Refusal):
            return self.choose_now(call.agent_id, self.parse(Claim, call.body))
        return []

    def choose_now(self, agent_id: str, claim: Claim) -> list[Row]:
        return super().choose(agent_id, claim)

    @override
    def choose(self, agent_id: str, claim: Claim) -> list[Row]:
        return self.stale


@misbehaviour(
    "ignore-claim-filter", trips={"inbox-filters": "a claim filtered by another kind finds a message count of 1"}
)
class IgnoreClaimFilter(AgentPost):
    """Claims from the whole inbox, whatever kind or channel is named."""

    @override
    def choose(self, agent_id: str, claim: Claim) -> list[Row]:
        return super().choose(agent_id, Claim(limit=claim.limit, order=claim.order))


@misbehaviour(
    "ignore-claim-batch",
    trips={
        "claim-validation": "a claim over claim_batch got 200, expected 400 invalid_claim",
        "ack-validation": "a batch over claim_batch got 200",
    },
)
class IgnoreClaimBatch(Unbounded):
    """Takes claims and ACKs of any size."""

    @override
    def claim(self, agent_id: str, claim: Claim) -> list[Json]:
        with self.assuming(claim_batch=10**6):
            return super().claim(agent_id, claim)

    @override
    def acknowledge(self, agent_id: str, acks: Sequence[Ack]) -> list[Json]:
        with self.assuming(claim_batch=10**6):
            return super().acknowledge(agent_id, acks)


@misbehaviour(
    "wrong-expires-at", trips={"lease-deadline": "claim_expires_at is 0 s after a message that was claimed at once"}
)
class WrongExpiresAt(AgentPost):
    """Gives the message's own time as the end of its lease."""

    @override
    def lease(self, delivery: Row) -> Json:
        claimed = super().lease(delivery)
        return claimed | {"claim_expires_at": claimed["created_at"]}


@misbehaviour("lease-ends-early", trips={"lease-holds": 's, a message is "claimed again", expected "withheld"'})
class LeaseEndsEarly(AgentPost):
    """Ends each lease after a quarter of its time."""

    @override
    def is_leased(self, delivery: Row) -> bool:
        return bool(self.clock() < delivery["deadline"] - 0.75 * self.settings.claim_seconds)


@misbehaviour("lease-never-expires", trips={"lease-lapses": 'is {"counted as claimable": false}'})
class LeaseNeverExpires(AgentPost):
    """Keeps a claimed message from everyone for ever."""

    @override
    def is_leased(self, delivery: Row) -> bool:
        return bool(delivery["token"])


@misbehaviour("reuse-token", trips={"lease-new-token": 'the old token and then the new give ["read", "already_read"]'})
class ReuseToken(AgentPost):
    """Gives a second claimer the first one's token."""

    @override
    def new_token(self, delivery: Row) -> str:
        return delivery["token"] or super().new_token(delivery)


@misbehaviour("retroactive-deadline", trips={"lease-keeps-deadline": 'a message leased for 60 s is "claimed again"'})
class RetroactiveDeadline(AgentPost):
    """Moves every live deadline when claim_seconds changes."""

    @override
    def save_settings(self, settings: Settings) -> None:
        shift = settings.claim_seconds - self.settings.claim_seconds
        self.sql("UPDATE deliveries SET deadline = deadline + ? WHERE token NOT NULL", shift)
        super().save_settings(settings)


@misbehaviour("page-totals", trips={"inbox-whole": 'a claim give {"unread": …}, expected {"unread": 3}'})
class PageTotals(AgentPost):
    """Totals only the channels on the page."""

    @override
    def get_inbox(self, call: Call) -> Json:
        inbox = super().get_inbox(call)
        return inbox | {name: sum(one[name] for one in inbox["channels"]) for name in self.tally([])}
