"""Decisions: logged, then delivered to a webhook if the organisation's policy lets them through."""

from collections.abc import Collection
from dataclasses import replace
from statistics import fmean
from typing import Any

import httpx

from wireproof_providers.algenta import webhooks
from wireproof_providers.algenta.service import VERSION, Call, Refusal, Service, digest
from wireproof_providers.algenta.store import Json, Record
from wireproof_spec.algenta.models import Execution, NewDecision, Policy, Query

_GATES = {
    "confidence": ("its confidence is below the policy's minimum", "override_safety"),
    "risk_floor": ("its downside is beyond the policy's risk floor", "override_safety"),
    "idempotency": ("it has been sent already", "force"),
}


class Decisions(Service):
    webhook_hosts: Collection[str]
    started: str

    async def log_decision(self, call: Call) -> Json:
        with self.store.transaction():
            return self.decision_view(self.create(call, "decision", "logged", call.parse(NewDecision).model_dump()))

    async def get_decision(self, call: Call) -> Json:
        return self.decision_view(self.find(call, "decision"))

    async def execute_decision(self, call: Call) -> Json:
        decision, order = self.find(call, "decision"), call.parse(Execution)
        url = webhooks.permitted_url(order.webhook_url, self.webhook_hosts)
        if gate := self.closed_gate(decision, order, self.policy(call)):
            raise self.blocked(gate)
        # Claimed before it is sent. After a crash nobody knows whether it arrived, so the gate stays closed.
        with self.store.transaction():
            if not self.store.move(decision, decision.state, "sending"):
                raise self.blocked("idempotency")
        payload = (order.metadata or {}) | {"decision_id": decision.id, "chosen_action": decision.body["chosen_action"]}
        outcome = await self.deliver(url, payload, order.timeout_seconds)
        result = {"execution_status": outcome["execution_status"], "executed_at": self.now()}
        with self.store.transaction():
            if (
                latest := self.find(call, "decision")
            ).state != "delivered":  # a forced call may have overtaken this one
                self.store.move(latest, latest.state, self.state_after(decision, outcome), **result)
            self.audit(call, decision, outcome["execution_status"])
        sent = {"decision_id": decision.id, "webhook_url": order.webhook_url, "payload_summary": payload}
        return sent | result | outcome | self.snapshots(call) | {"safety_overridden": order.override_safety}

    def closed_gate(self, decision: Record, order: Execution, policy: Policy) -> str | None:
        """A decision that states no confidence or downside is not held back for it."""
        confidence, downside = decision.body["confidence"], decision.body["risk_p5"]
        if not order.override_safety:
            if confidence is not None and confidence < policy.min_confidence:
                return "confidence"
            if downside is not None and policy.risk_floor is not None and downside < -policy.risk_floor:
                return "risk_floor"
        if decision.state != "logged" and not (order.force or policy.allow_reexecution):
            return "idempotency"
        return None

    def blocked(self, gate: str) -> Refusal:
        reason, lifted_by = _GATES[gate]
        message, hint = f"the decision was not sent: {reason}", f"an operator may pass {lifted_by}"
        return Refusal(409, f"execution_blocked_{gate}", message, gate=gate, override_hint=hint, retryable=False)

    async def deliver(self, url: httpx.URL, payload: Json, seconds: float) -> Json:
        return await webhooks.post(url, payload, seconds)

    def state_after(self, decision: Record, outcome: Json) -> str:
        """A failed delivery leaves the decision as it was, so that it can be tried again."""
        return "delivered" if outcome["execution_status"] == "delivered" else decision.state

    def decision_view(self, decision: Record) -> Json:
        return {"id": decision.id, "org_id": decision.org, **decision.body}

    async def query_data(self, call: Call) -> Json:
        """The one data set here is the organisation's own decisions."""
        query = call.parse(Query)
        bodies = [decision.body for decision in self.store.all(call.caller.org, "decision")]
        values = [body[query.metric] for body in bodies if body[query.metric] is not None]
        aggregate: Any = {"sum": sum, "avg": fmean, "min": min, "max": max}.get(query.aggregation)
        result = len(bodies) if aggregate is None else aggregate(values) if values else None
        return {"result": result, "result_type": "scalar", "row_count": len(bodies), "confidence": 1.0}

    def policy(self, call: Call) -> Policy:
        return Policy.model_validate(self._policy_record(call).body)

    async def get_policy(self, call: Call) -> Json:
        return {"org_id": call.caller.org, **self._policy_record(call).body}

    async def update_policy(self, call: Call) -> Json:
        changes = call.parse(Policy).model_dump(exclude_unset=True) | {"updated_at": self.now()}
        record = self._policy_record(call)
        with self.store.transaction():
            self.audit(call, self.store.put(replace(record, body=record.body | changes)), "updated")
        return await self.get_policy(call)

    def snapshots(self, call: Call) -> Json:
        """The rules that were in force, as receipts and replays name them."""
        return {
            "policy_snapshot_id": digest(self.policy(call).model_dump())[:32],
            "schema_snapshot_id": f"schema-{VERSION}",
            "manifest_version": VERSION,
        }

    def _policy_record(self, call: Call) -> Record:
        key = (call.caller.org, "policy", "execution")
        return self.store.get(*key) or Record(*key, "active", Policy().model_dump() | {"updated_at": self.started})
