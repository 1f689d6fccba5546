"""Bases for the modes that change what the honest engine answers, or which routes it has."""

from typing import Any, ClassVar, override

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp

from wireproof_misbehave.edits import edited
from wireproof_providers.algenta import Engine
from wireproof_providers.algenta.api import Operation
from wireproof_providers.algenta.service import Call
from wireproof_providers.algenta.store import Json

PLAN_HANDLERS = ("create_case", "get_case", "analyse", "propose", "approve_plan", "execute_plan")


class EditsAnswers(Engine):
    """Sets or DROPs members of what the named handlers return."""

    answers: ClassVar[dict[str, dict[str, Any]]] = {}

    @override
    async def perform(self, operation: Operation, call: Call) -> Json | Response:
        answer = await super().perform(operation, call)
        return edited(answer, self.answers.get(operation.handler, {})) if isinstance(answer, dict) else answer


class HasFewRoutes(Engine):
    """Has no MCP surface, and only the named handlers; by default those that upstream's runner uses."""

    handlers: ClassVar[tuple[str, ...]] = (*PLAN_HANDLERS, "export_audit_logs")
    no_route: ClassVar[tuple[Json, int]] = ({"detail": "Not Found"}, 404)

    @override
    def http_app(self) -> ASGIApp:
        async def not_found(request: Request, error: Exception) -> Response:
            return JSONResponse(*self.no_route)

        routes = [route for route in self.routes() if route.name in self.handlers]
        return Starlette(routes=routes, exception_handlers={404: not_found})
