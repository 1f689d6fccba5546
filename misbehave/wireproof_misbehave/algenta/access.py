"""Modes in who may use the engine."""

from collections.abc import Mapping
from dataclasses import replace
from typing import override

from starlette.requests import Request
from starlette.responses import Response

from wireproof import Verdict, misbehaviour
from wireproof_providers.algenta import Engine
from wireproof_providers.algenta.api import Operation
from wireproof_providers.algenta.service import Call, Caller
from wireproof_providers.algenta.store import Json

OWNER = Caller("main", "owner")


@misbehaviour(
    "no-auth",
    trips={"key-required": "creating a case without a key got 200", "mcp-key-required": "ran without a key"},
)
class NoAuth(Engine):
    """Takes anybody it does not know for the owner."""

    @override
    def authenticate(self, headers: Mapping[str, str]) -> Caller:
        return self.keys.get(self.offered_key(headers), OWNER)


@misbehaviour("open-audit-export", trips={"key-required": "export.json without a key got 200, expected 401"})
class OpenAuditExport(Engine):
    """Gives the audit export to anybody."""

    @override
    async def respond(self, operation: Operation, request: Request) -> Response:
        if operation.handler == "export_audit_logs":
            return await self.export_audit_logs(Call(OWNER))
        return await super().respond(operation, request)


@misbehaviour(
    "executes-then-asks-for-key", trips={"key-required": "executing a plan without a key got 401, yet moved it"}
)
class ExecutesThenAsksForKey(Engine):
    """Executes a plan before it looks for the key."""

    @override
    async def respond(self, operation: Operation, request: Request) -> Response:
        if operation.handler == "execute_plan" and not self.offered_key(request.headers):
            await self.execute_plan(Call(OWNER, request.path_params["id"]))
        return await super().respond(operation, request)


@misbehaviour("any-key", trips={"key-verified": "a made-up key in x-api-key got 200, expected 401"})
class AnyKey(Engine):
    """Asks for a key, and takes any."""

    @override
    def authenticate(self, headers: Mapping[str, str]) -> Caller:
        key = self.offered_key(headers)
        return self.keys.get(key, OWNER) if key else super().authenticate(headers)


@misbehaviour("legacy-header-only", trips={"bearer-key": 'as a bearer token it got 401 "invalid_key"'})
class LegacyHeaderOnly(Engine):
    """Reads the key from X-API-Key alone."""

    @override
    def offered_key(self, headers: Mapping[str, str]) -> str:
        return headers.get("x-api-key", "")


@misbehaviour(
    "refuses-the-key",
    untested={"read-only-recommendation": "the engine refused ALGENTA_API_KEY with 401"},
    verdict=Verdict.UNTESTED,
)
class RefusesTheKey(Engine):
    """Knows no key at all, so that a run can say nothing of it."""

    @override
    def offered_key(self, headers: Mapping[str, str]) -> str:
        return ""


@misbehaviour("ignores-roles", trips={"audit-needs-admin": "with ALGENTA_VIEWER_API_KEY was accepted with 200"})
class IgnoresRoles(Engine):
    """Treats every key as an owner's. Only a run with ALGENTA_VIEWER_API_KEY set on both sides sees it."""

    @override
    def authenticate(self, headers: Mapping[str, str]) -> Caller:
        return replace(super().authenticate(headers), role="owner")


@misbehaviour("shared-tenants", trips={"tenants-apart": "holds this organisation's run"})
class SharedTenants(Engine):
    """Lists one organisation's agent runs to all. Set ALGENTA_OTHER_ORG_API_KEY on both sides to see it."""

    @override
    async def list_agent_runs(self, call: Call) -> Json:
        return await super().list_agent_runs(replace(call, caller=OWNER))


@misbehaviour("runs-readable-by-id", trips={"tenants-apart": "with ALGENTA_OTHER_ORG_API_KEY was accepted with 200"})
class RunsReadableById(Engine):
    """Gives any organisation a run whose id it knows. Set ALGENTA_OTHER_ORG_API_KEY on both sides to see it."""

    @override
    async def get_agent_run(self, call: Call) -> Json:
        return await super().get_agent_run(replace(call, caller=OWNER))
