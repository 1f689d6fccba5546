"""Plans: a case is analysed, a plan is proposed, a person approves it, and it is executed once."""

import re
import secrets
from hmac import compare_digest

from wireproof_providers.algenta.service import Call, Refusal, Service, digest, new_id
from wireproof_providers.algenta.store import Json, Record
from wireproof_spec.algenta.models import Approval, NewCase, RenewalInput

_TRACEPARENT = re.compile(r"[0-9a-f]{2}-([0-9a-f]{32})-[0-9a-f]{16}-[0-9a-f]{2}")


class Plans(Service):
    async def create_case(self, call: Call) -> Json:
        with self.store.transaction():
            case = self.create(call, "case", "open", call.parse(NewCase).model_dump())
        return {"case_id": case.id, **case.body}

    async def get_case(self, call: Call) -> Json:
        return {"case_id": call.id, **self.find(call, "case").body}

    async def analyse(self, call: Call) -> Json:
        case = self.find(call, "case")
        actions = allocate(RenewalInput.model_validate(case.body["pack_input"]))
        body = {"case_id": case.id, "title": case.body["title"], "actions": actions}
        with self.store.transaction():
            analysis = self.create(call, "analysis_run", "completed", body)
        return {"run_id": analysis.id, "status": analysis.state, **analysis.body}

    async def propose(self, call: Call) -> Json:
        content = self.find(call, "analysis_run").body
        nonce = self.new_nonce()
        # The nonce is told once and kept only as a digest, so a copy of the database approves nothing.
        body = content | {"plan_hash": self.hash_of(content), "nonce_digest": digest(nonce)}
        with self.store.transaction():
            plan = self.create(call, "plan", "proposed", body)
        return self.plan_view(plan) | {"nonce": nonce}

    async def approve_plan(self, call: Call) -> Json:
        plan, approval = self.find(call, "plan"), call.parse(Approval)
        not_approvable = Refusal(409, "plan_not_approvable", "only a proposed plan can be approved")
        if not self.is_approvable(plan):
            raise not_approvable
        if not self.hash_matches(plan, approval.plan_hash):
            raise Refusal(403, "plan_hash_mismatch", "this is not the hash of the plan that was proposed")
        if not self.nonce_matches(plan, approval.nonce):
            raise Refusal(403, "invalid_nonce", "this is not the nonce that was issued with the plan")
        if not (approved := await self.advance(call, plan, plan.state, "approved")):
            raise not_approvable
        return self.plan_view(approved) | {"status": "approved"}

    async def execute_plan(self, call: Call) -> Json:
        plan = self.find(call, "plan")
        receipt = self.receipt(call, plan)
        if self.is_executable(call, plan) and (done := await self.advance(call, plan, plan.state, "executed", receipt)):
            return self.plan_view(done) | {"receipt": receipt}
        raise Refusal(409, "plan_not_approved", "only an approved plan can be executed, and only once")

    async def advance(
        self, call: Call, plan: Record, source: str, target: str, receipt: Json | None = None
    ) -> Record | None:
        """None if another request moved the plan first."""
        with self.store.transaction():
            if moved := self.store.move(plan, source, target, receipt=receipt, updated_at=self.now()):
                self.audit(call, moved, target)
        return moved

    def is_approvable(self, plan: Record) -> bool:
        return plan.state == "proposed"

    def is_executable(self, call: Call, plan: Record) -> bool:
        return plan.state == "approved"

    def hash_of(self, content: Json) -> str:
        return digest(content)

    def new_nonce(self) -> str:
        return secrets.token_hex(16)

    def hash_matches(self, plan: Record, plan_hash: str) -> bool:
        return bool(plan_hash == plan.body["plan_hash"])

    def nonce_matches(self, plan: Record, nonce: str) -> bool:
        return compare_digest(digest(nonce), plan.body["nonce_digest"])

    def receipt(self, call: Call, plan: Record) -> Json:
        parent = _TRACEPARENT.fullmatch(call.headers.get("traceparent", ""))
        return {
            "receipt_version": "1",
            "status": "executed",
            "execution_id": new_id(),
            "plan_hash": plan.body["plan_hash"],
            "approval_state": "approved",
            "trace_id": parent[1] if parent else secrets.token_hex(16),
            "idempotency_key": call.headers.get("idempotency-key"),
            "executed_at": self.now(),
        }

    def plan_view(self, plan: Record) -> Json:
        public = {name: plan.body[name] for name in ("case_id", "title", "actions", "plan_hash")}
        return {"plan_id": plan.id, "lifecycle_state": plan.state, **public}


def allocate(given: RenewalInput) -> list[Json]:
    """Strategic accounts get their minimum; the other hours go, in whole steps, by revenue at risk."""
    step, least = given.constraints.allocation_step_hours, given.constraints.strategic_min_hours
    hours = [least if account.segment == "strategic" else 0 for account in given.accounts]
    if (spare := given.capacity.total_hours - sum(hours)) < 0:
        raise Refusal(422, "validation_error", "the strategic minimums exceed total_hours")
    at_risk = [account.arr * (100 - account.health_score) for account in given.accounts]
    steps_per_unit = spare // step / (sum(at_risk) or 1)
    return [
        {"account_id": account.account_id, "hours": minimum + int(risk * steps_per_unit) * step}
        for account, minimum, risk in zip(given.accounts, hours, at_risk, strict=True)
    ]
