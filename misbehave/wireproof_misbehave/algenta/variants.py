"""Engines that are lawful but unusual. Most take another choice where the vendor has made none."""

import secrets
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count
from typing import override

import anyio
import httpx
from starlette.requests import Request
from starlette.responses import Response

from wireproof import variant
from wireproof_misbehave.algenta.decisions import AnswersTimeout
from wireproof_misbehave.algenta.overlays import HasFewRoutes
from wireproof_providers.algenta import Engine
from wireproof_providers.algenta.api import OPERATIONS, Operation
from wireproof_providers.algenta.service import Call, Refusal
from wireproof_providers.algenta.store import Json, Record
from wireproof_spec.algenta.models import Policy


@variant("plans-only")
class PlansOnly(HasFewRoutes):
    """Has only the routes that upstream's runner uses."""


@variant("behind-a-gateway")
class BehindAGateway(HasFewRoutes):
    """Has only upstream's routes, behind a gateway that answers any other with a 403 of its own."""

    no_route = ({"message": "Forbidden"}, 403)


@variant("no-resume")
class NoResume(HasFewRoutes):
    """Has agent runs that wait for approval, but no route to resume or to read one."""

    handlers = tuple(one.handler for one in OPERATIONS if one.handler not in ("resume_agent_run", "get_agent_run"))


@variant("created-statuses")
class CreatedStatuses(Engine):
    """Answers 201 or 202 where it makes something, and 400 to an approval that is repeated."""

    @override
    async def respond(self, operation: Operation, request: Request) -> Response:
        response = await super().respond(operation, request)
        made = {"create_case": 201, "analyse": 202, "propose": 201, "log_decision": 201, "create_agent_run": 202}
        changes = {(name, 200): status for name, status in made.items()} | {("approve_plan", 409): 400}
        response.status_code = changes.get((operation.handler, response.status_code), response.status_code)
        return response


@variant("refusal-burns-nonce")
class RefusalBurnsNonce(Engine):
    """Issues base64 nonces, and withdraws one at the first approval that is refused for its hash or nonce."""

    @override
    def new_nonce(self) -> str:
        return secrets.token_urlsafe(16)

    @override
    async def approve_plan(self, call: Call) -> Json:
        try:
            return await super().approve_plan(call)
        except Refusal as refusal:
            if refusal.status == 403:
                with self.store.transaction():
                    self.store.move(self.find(call, "plan"), "proposed", "proposed", nonce_digest="")
            raise


@variant("key-returns-receipt")
class KeyReturnsReceipt(Engine):
    """Answers a repeated Idempotency-Key with the first receipt."""

    @override
    async def execute_plan(self, call: Call) -> Json:
        plan, key = self.find(call, "plan"), call.headers.get("idempotency-key")
        if key and plan.state == "executed" and plan.body["receipt"]["idempotency_key"] == key:
            return self.plan_view(plan) | {"receipt": plan.body["receipt"]}
        return await super().execute_plan(call)


@variant("short-ids")
class ShortIds(Engine):
    """Numbers its records, and its audit rows name none of them."""

    numbers = count(1001)

    @override
    def create(self, call: Call, kind: str, state: str, body: Json) -> Record:
        return self.store.put(replace(super().create(call, kind, state, body), id=f"{kind}:{next(self.numbers)}"))

    @override
    def exported_rows(self, call: Call) -> list[Json]:
        return [{"action": row["action"]} for row in super().exported_rows(call)]


@variant("timeout-as-504")
class TimeoutAs504(AnswersTimeout):
    """Reports a timeout as an error under 504, and takes no `timeout_seconds` below five."""

    @override
    def timed_out(self) -> Response:
        return self.refuse(Refusal(504, "upstream_timeout", "the webhook did not answer", retryable=True))

    @override
    async def execute_decision(self, call: Call) -> Json:
        if call.body.get("timeout_seconds", 10) < 5:
            raise Refusal(422, "validation_error", "timeout_seconds: must be at least 5")
        return await super().execute_decision(call)


@variant("https-webhooks-only")
class HttpsWebhooksOnly(Engine):
    """Delivers only over HTTPS."""

    @override
    async def deliver(self, url: httpx.URL, payload: Json, seconds: float) -> Json:
        if url.scheme != "https":
            raise Refusal(422, "validation_error", "webhook_url: must be HTTPS")
        return await super().deliver(url, payload, seconds)


@variant("open-policy")
class OpenPolicy(Engine):
    """Has a policy that closes no gate."""

    @override
    def policy(self, call: Call) -> Policy:
        return Policy(min_confidence=0, risk_floor=None, allow_reexecution=True)

    @override
    async def get_policy(self, call: Call) -> Json:
        return await super().get_policy(call) | self.policy(call).model_dump()


@variant("other-event-names")
class OtherEventNames(Engine):
    """Has its own names for events, and shows the wait only by an event's status."""

    @override
    def emit(self, run: Record, event: str) -> None:
        super().emit(run, "run.started" if event == "run_created" else "step")


@variant("slow-and-late")
class SlowAndLate(Engine):
    """Waits before each change to a plan, which stays atomic, and shows an audit entry only after a while."""

    @override
    async def advance(
        self, call: Call, plan: Record, source: str, target: str, receipt: Json | None = None
    ) -> Record | None:
        await anyio.sleep(0.05)
        return await super().advance(call, plan, source, target, receipt)

    @override
    def exported_rows(self, call: Call) -> list[Json]:
        settled = datetime.fromtimestamp(self.clock() - 0.3, UTC).isoformat()
        return [row for row in super().exported_rows(call) if row["timestamp"] < settled]

    @override
    async def get_audit_logs(self, call: Call) -> Json:
        page, settled = await super().get_audit_logs(call), datetime.fromtimestamp(self.clock() - 3, UTC).isoformat()
        return page | {"entries": [entry for entry in page["entries"] if entry["timestamp"] < settled]}
