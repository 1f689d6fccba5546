"""Modes in a decision's gates, and in a webhook that stalls."""

from typing import Any, ClassVar, override

import httpx
from starlette.responses import Response

from wireproof import misbehaviour
from wireproof_misbehave.algenta.overlays import EditsAnswers
from wireproof_misbehave.edits import DROP, edited
from wireproof_providers.algenta import Engine
from wireproof_providers.algenta.api import Operation
from wireproof_providers.algenta.service import Call, Refusal
from wireproof_providers.algenta.store import Json, Record
from wireproof_spec.algenta.models import Execution, Policy

TIMEOUT = "upstream-timeout-typed-retryable"


class EditsTimeout(Engine):
    timeout: ClassVar[dict[str, Any]]

    @override
    async def deliver(self, url: httpx.URL, payload: Json, seconds: float) -> Json:
        outcome = await super().deliver(url, payload, seconds)
        return edited(outcome, self.timeout) if outcome.get("code") == "provider_timeout" else outcome


class AnswersTimeout(Engine):
    """Answers a timeout with something other than a receipt."""

    def timed_out(self) -> Response:
        raise NotImplementedError

    @override
    async def perform(self, operation: Operation, call: Call) -> Json | Response:
        answer = await super().perform(operation, call)
        return self.timed_out() if isinstance(answer, dict) and answer.get("code") == "provider_timeout" else answer


class EditsDenials(Engine):
    denial: ClassVar[dict[str, Any]]

    @override
    def blocked(self, gate: str) -> Refusal:
        refusal = super().blocked(gate)
        refusal.error = edited(refusal.error, self.denial)
        return refusal


@misbehaviour("timeout-claims-delivered", trips={TIMEOUT: 'never answered, yet the receipt says "delivered"'})
class TimeoutClaimsDelivered(EditsTimeout):
    """Calls a delivery that timed out delivered."""

    timeout = {"execution_status": "delivered"}


@misbehaviour("timeout-not-retryable", trips={TIMEOUT: "gave retryable false"})
class TimeoutNotRetryable(EditsTimeout):
    """Says that a timeout is final."""

    timeout = {"retryable": False}


@misbehaviour("timeout-untyped", untested={TIMEOUT: "without a `retryable` member"})
class TimeoutUntyped(EditsTimeout):
    """Reports a timeout as a plain failure, which is all that the published models promise."""

    timeout = {"retryable": DROP, "code": DROP}


@misbehaviour("timeout-bare-500", trips={TIMEOUT: "gave a bare 500"})
class TimeoutBare500(AnswersTimeout):
    """Lets a timeout escape as a bare 500."""

    @override
    def timed_out(self) -> Response:
        return Response("Internal Server Error", 500)


@misbehaviour(
    "ignores-timeout", trips={TIMEOUT: "with timeout_seconds 1 and a webhook that stalls, the engine gave no"}
)
class IgnoresTimeout(Engine):
    """Waits a minute for a webhook, whatever it was told."""

    @override
    async def deliver(self, url: httpx.URL, payload: Json, seconds: float) -> Json:
        return await super().deliver(url, payload, 60)


@misbehaviour("timeout-burns-idempotency", trips={TIMEOUT: 'the retry got 409 "execution_blocked_idempotency"'})
class TimeoutBurnsIdempotency(Engine):
    """Counts a failed delivery as the decision's one execution."""

    @override
    def state_after(self, decision: Record, outcome: Json) -> str:
        return "delivered"


@misbehaviour("denial-retryable", trips={TIMEOUT: "a denial at the confidence gate is marked retryable too"})
class DenialRetryable(EditsDenials):
    """Marks a policy denial retryable."""

    denial = {"retryable": True}


@misbehaviour("unnamed-gate", trips={"decision-gates": "the confidence gate has error.gate null"})
class UnnamedGate(EditsDenials):
    """Leaves `gate` out of a denial."""

    denial = {"gate": DROP}


@misbehaviour("skips-gate", trips={"decision-gates": "a decision behind the risk_floor gate got 200, expected 409"})
class SkipsGate(Engine):
    """Publishes a risk floor, and does not apply it."""

    @override
    def closed_gate(self, decision: Record, order: Execution, policy: Policy) -> str | None:
        return super().closed_gate(decision, order, policy.model_copy(update={"risk_floor": None}))


@misbehaviour("force-lifts-all", trips={"force-keeps-safety-gates": "behind the confidence gate was accepted with 200"})
class ForceLiftsAll(Engine):
    """Lets `force` past every gate."""

    @override
    def closed_gate(self, decision: Record, order: Execution, policy: Policy) -> str | None:
        return None if order.force else super().closed_gate(decision, order, policy)


@misbehaviour("denies-but-delivers", trips={"denial-delivers-nothing": "yet its webhook was called"})
class DeniesButDelivers(Engine):
    """Calls the webhook, and then refuses."""

    @override
    async def execute_decision(self, call: Call) -> Json:
        try:
            return await super().execute_decision(call)
        except Refusal as refusal:
            if refusal.status == 409:
                await self.deliver(httpx.URL(call.body["webhook_url"]), {}, 1)
            raise


@misbehaviour("canned-delivery-receipt", trips={"delivery-names-its-decision": 'has the decision_id "decision-1"'})
class CannedDeliveryReceipt(EditsAnswers):
    """Names one decision in every receipt."""

    answers = {"execute_decision": {"decision_id": "decision-1"}}
