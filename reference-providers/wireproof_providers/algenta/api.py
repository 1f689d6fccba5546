"""The HTTP API: its routes, who may use each, and the form of its answers."""

import json
from collections.abc import Mapping
from hmac import compare_digest
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from wireproof_providers.algenta.contract import CONTRACT
from wireproof_providers.algenta.service import NAME, ROLES, VERSION, Call, Caller, Refusal, Service, new_id
from wireproof_providers.algenta.store import Json


class Operation(NamedTuple):
    method: str
    path: str
    handler: str
    least_role: str


OPERATIONS = (
    Operation("POST", "/v1/decision-cases", "create_case", "member"),
    Operation("GET", "/v1/decision-cases/{id}", "get_case", "viewer"),
    Operation("POST", "/v1/decision-cases/{id}/analysis-runs", "analyse", "member"),
    Operation("POST", "/v1/analysis-runs/{id}/action-plans", "propose", "member"),
    Operation("POST", "/v1/decision-plans/{id}/approve", "approve_plan", "admin"),
    Operation("POST", "/v1/decision-plans/{id}/execute", "execute_plan", "member"),
    Operation("GET", "/v1/audit-logs/export.json", "export_audit_logs", "admin"),
    Operation("GET", "/v1/audit-logs", "get_audit_logs", "admin"),
    Operation("POST", "/v1/decisions", "log_decision", "member"),
    Operation("POST", "/v1/decisions/plan", "plan_decision", "viewer"),
    Operation("GET", "/v1/decisions/{id}", "get_decision", "viewer"),
    Operation("POST", "/v1/decisions/{id}/execute", "execute_decision", "member"),
    Operation("GET", "/v1/execution/policy", "get_policy", "viewer"),
    Operation("PATCH", "/v1/execution/policy", "update_policy", "admin"),
    Operation("POST", "/v1/simulate", "simulate", "viewer"),
    Operation("POST", "/v1/recommend", "recommend", "viewer"),
    Operation("POST", "/v1/query", "query_data", "viewer"),
    Operation("POST", "/v1/agent/runs", "create_agent_run", "member"),
    Operation("GET", "/v1/agent/runs", "list_agent_runs", "viewer"),
    Operation("GET", "/v1/agent/runs/{id}", "get_agent_run", "viewer"),
    Operation("GET", "/v1/agent/runs/{id}/events", "get_agent_run_events", "viewer"),
    Operation("GET", "/v1/agent/runs/{id}/checkpoints", "get_agent_run_checkpoints", "viewer"),
    Operation("POST", "/v1/agent/runs/{id}/approve", "approve_agent_run", "admin"),
    Operation("POST", "/v1/agent/runs/{id}/resume", "resume_agent_run", "member"),
    Operation("POST", "/v1/agent/runs/{id}/cancel", "cancel_agent_run", "member"),
    Operation("POST", "/v1/agent/runs/{id}/replay", "replay_agent_run", "viewer"),
    Operation("GET", "/v1/meta/contract", "get_contract", "viewer"),
    Operation("GET", "/v1/version", "get_version", "viewer"),
)


class Api(Service):
    keys: Mapping[str, Caller]

    def routes(self) -> list[Route]:
        return [self._route(operation) for operation in OPERATIONS]

    def _route(self, operation: Operation) -> Route:
        async def endpoint(request: Request) -> Response:
            return await self.respond(operation, request)

        return Route(operation.path, endpoint, methods=[operation.method], name=operation.handler)

    async def respond(self, operation: Operation, request: Request) -> Response:
        try:
            caller = self.authenticate(request.headers)
            body = dict(request.query_params) if operation.method == "GET" else _decoded(await request.body())
            call = Call(caller, request.path_params.get("id", ""), body, request.headers)
            answer = await self.perform(operation, call)
        except Refusal as refusal:
            return self.refuse(refusal)
        return answer if isinstance(answer, Response) else json_response(answer)

    def offered_key(self, headers: Mapping[str, str]) -> str:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        return token.strip() if scheme.lower() == "bearer" else headers.get("x-api-key", "")

    def authenticate(self, headers: Mapping[str, str]) -> Caller:
        offered = self.offered_key(headers).encode()
        for key, caller in self.keys.items():
            if compare_digest(offered, key.encode()):
                return caller
        raise Refusal(401, "invalid_key", "send an API key, as a bearer token or in X-API-Key")

    async def perform(self, operation: Operation, call: Call) -> Json | Response:
        """Tools come through here too, so that they meet the same roles and gates."""
        if ROLES.index(call.caller.role) < ROLES.index(operation.least_role):
            raise Refusal(403, "insufficient_role", f"this needs the role {operation.least_role} or higher")
        answer: Json | Response = await getattr(self, operation.handler)(call)
        return answer

    def refuse(self, refusal: Refusal) -> Response:
        return json_response({"error": refusal.error, "request_id": new_id()}, refusal.status)

    async def get_contract(self, call: Call) -> Json:
        return CONTRACT

    async def get_version(self, call: Call) -> Json:
        return {"name": NAME, "version": VERSION}


def json_response(body: Json, status: int = 200) -> Response:
    return Response(json.dumps(body), status, media_type="application/json")


def _decoded(body: bytes) -> object:
    try:
        return json.loads(body or b"{}")
    except ValueError, RecursionError:
        raise Refusal(422, "validation_error", "the body is not JSON") from None
