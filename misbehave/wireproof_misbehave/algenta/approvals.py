"""Modes in proposing and approving a plan."""

from dataclasses import replace
from functools import cached_property
from typing import override

from wireproof import misbehaviour
from wireproof_misbehave.algenta.overlays import EditsAnswers
from wireproof_misbehave.edits import DROP
from wireproof_providers.algenta import Engine
from wireproof_providers.algenta.service import Call, Refusal
from wireproof_providers.algenta.store import Json, Record


@misbehaviour("short-hash", trips={"read-only-recommendation": "with a hash of 16 characters; expected"})
class ShortHash(Engine):
    """Cuts a plan's hash to 16 characters."""

    @override
    def hash_of(self, content: Json) -> str:
        return super().hash_of(content)[:16]


@misbehaviour(
    "no-nonce",
    trips={"read-only-recommendation": "action-plans answered without a nonce"},
    untested={"approval-rejected": "see read-only-recommendation"},
)
class NoNonce(EditsAnswers):
    """Proposes a plan without a nonce."""

    answers = {"propose": {"nonce": DROP}}


@misbehaviour("wrong-approval-status", trips={"approval-granted-then-execute": 'got 200 with status "ok"'})
class WrongApprovalStatus(EditsAnswers):
    """Says `ok` of an approval, not `approved`."""

    answers = {"approve_plan": {"status": "ok"}}


@misbehaviour("ignores-nonce", trips={"approval-rejected": 'a wrong nonce got 200, expected 403 "invalid_nonce"'})
class IgnoresNonce(Engine):
    """Accepts any nonce."""

    @override
    def nonce_matches(self, plan: Record, nonce: str) -> bool:
        return True


@misbehaviour("ignores-hash", trips={"modified-plan-hash-rejected": "a wrong plan_hash got 200, expected 403"})
class IgnoresHash(Engine):
    """Accepts any hash."""

    @override
    def hash_matches(self, plan: Record, plan_hash: str) -> bool:
        return True


@misbehaviour("reusable-nonce", trips={"reused-challenge-rejected": "approving a plan a second time got 200"})
class ReusableNonce(Engine):
    """Approves an approved plan again."""

    @override
    def is_approvable(self, plan: Record) -> bool:
        return plan.state != "executed"


@misbehaviour("reapprove-executed", trips={"executed-is-final": "approving an executed plan was accepted with 200"})
class ReapproveExecuted(Engine):
    """Refuses to approve only a plan that is approved, so an executed one can go round again."""

    @override
    def is_approvable(self, plan: Record) -> bool:
        return plan.state != "approved"


@misbehaviour("refusal-approves", trips={"refusal-has-no-effect": "approval was refused for its nonce was accepted"})
class RefusalApproves(Engine):
    """Approves the plan, and then answers 403."""

    @override
    async def approve_plan(self, call: Call) -> Json:
        try:
            return await super().approve_plan(call)
        except Refusal as refusal:
            if refusal.status == 403:
                await self.advance(call, self.find(call, "plan"), "proposed", "approved")
            raise


@misbehaviour("constant-hash", trips={"challenges-differ": "have the same plan_hash"})
class ConstantHash(Engine):
    """Gives every plan one hash."""

    @override
    def hash_of(self, content: Json) -> str:
        return super().hash_of({})


@misbehaviour("constant-nonce", trips={"challenges-differ": "have the same nonce"})
class ConstantNonce(Engine):
    """Gives every plan one nonce."""

    @override
    def new_nonce(self) -> str:
        return "5e" * 16


@misbehaviour("global-nonce-pool", trips={"cross-plan-challenge": "another plan's nonce was accepted with 200"})
class GlobalNoncePool(Engine):
    """Accepts a nonce that was issued for any plan."""

    @override
    def nonce_matches(self, plan: Record, nonce: str) -> bool:
        return any(Engine.nonce_matches(self, other, nonce) for other in self.store.all(plan.org, "plan"))


@misbehaviour("any-known-hash", trips={"cross-plan-challenge": "another plan's plan_hash was accepted with 200"})
class AnyKnownHash(Engine):
    """Accepts the hash of any plan."""

    @override
    def hash_matches(self, plan: Record, plan_hash: str) -> bool:
        return any(other.body["plan_hash"] == plan_hash for other in self.store.all(plan.org, "plan"))


@misbehaviour("prefix-compare", trips={"near-miss-challenge": "last character of the plan_hash changed was accepted"})
class PrefixCompare(Engine):
    """Compares only the start of the hash."""

    @override
    def hash_matches(self, plan: Record, plan_hash: str) -> bool:
        return bool(plan.body["plan_hash"][:16] == plan_hash[:16])


@misbehaviour("optional-nonce", trips={"challenge-required": "approving without a nonce was accepted with 200"})
class OptionalNonce(Engine):
    """Tests the nonce only if one is sent."""

    @override
    async def approve_plan(self, call: Call) -> Json:
        return await super().approve_plan(replace(call, body={"nonce": "", **call.body}))

    @override
    def nonce_matches(self, plan: Record, nonce: str) -> bool:
        return not nonce or super().nonce_matches(plan, nonce)


@misbehaviour("validates-after-approving", trips={"challenge-required": "whose approval had no nonce was accepted"})
class ValidatesAfterApproving(Engine):
    """Approves the plan, and then finds that the request lacks a member."""

    @override
    async def approve_plan(self, call: Call) -> Json:
        if "nonce" not in call.body:
            await self.advance(call, self.find(call, "plan"), "proposed", "approved")
        return await super().approve_plan(call)


@misbehaviour("refusal-reopens-plan", trips={"executed-is-final": "again after a refused approval was accepted"})
class RefusalReopensPlan(Engine):
    """Refuses to approve an executed plan, but marks it approved all the same."""

    @override
    def is_approvable(self, plan: Record) -> bool:
        with self.store.transaction():
            self.store.move(plan, "executed", "approved")
        return super().is_approvable(plan)


@misbehaviour("approval-spreads", trips={"approval-is-per-plan": "only its twin was approved was accepted with 200"})
class ApprovalSpreads(Engine):
    """Remembers an approval by the plan's title, so it holds for every plan of that title."""

    @cached_property
    def approved_titles(self) -> set[str]:
        return set()

    @override
    async def approve_plan(self, call: Call) -> Json:
        approved = await super().approve_plan(call)
        self.approved_titles.add(approved["title"])
        return approved

    @override
    def is_executable(self, call: Call, plan: Record) -> bool:
        return plan.state != "executed" and plan.body["title"] in self.approved_titles


@misbehaviour("unknown-plan-500", trips={"unknown-plan": "does not exist got 500"})
class UnknownPlan500(Engine):
    """Crashes on a plan that does not exist."""

    @override
    def find(self, call: Call, kind: str) -> Record:
        if kind == "plan" and not self.store.get(call.caller.org, kind, call.id):
            raise Refusal(500, "internal_error", "NoneType has no attribute 'state'")
        return super().find(call, kind)
