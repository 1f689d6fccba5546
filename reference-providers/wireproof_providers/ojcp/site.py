"""The site's doors: the MCP tools, the well-known documents and the plain HTTP endpoints."""

import json
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Sequence
from functools import cached_property

from starlette.applications import Starlette
from starlette.requests import Request as WebRequest
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from wireproof_providers.mcp.server import HttpTransport, Request, RpcError, Tool, structured_result
from wireproof_providers.ojcp.basis import Agent, Json, Refusal
from wireproof_providers.ojcp.identity import Identity
from wireproof_providers.ojcp.manifest import MCP_PATH, Manifest
from wireproof_providers.ojcp.uploads import Uploads
from wireproof_spec.ojcp import documents
from wireproof_spec.ojcp import vocabulary as words
from wireproof_spec.ojcp.tools import TOOLS
from wireproof_spec.schema import STRING, Problem, Shape, record

DESCRIPTIONS = {
    "search_jobs": "Search the open jobs. Sign the request to see jobs that are restricted to your agent.",
    "get_job_detail": "Get one job's whole posting.",
    "get_employer_context": "Get an employer's name and its number of open roles.",
    "begin_application": "Open an application for a job, and learn what it needs. Requires agent_declaration.",
    "submit_application": "Submit an open application. If it has a mandate_nonce, a user mandate is required.",
    "check_application_status": "Get an application's status. Poll once in 30 seconds at most.",
}

_WRITES = ("begin_application", "submit_application")
_CALLBACK = Shape(record({"application_id": STRING, "proof": documents.VERIFICATION_PROOF}))
_HTTP_STATUS = {
    "invalid_session_token": 401,
    "job_not_found": 404,
    "application_not_found": 404,
    "upload_too_large": 413,
    "upload_format_rejected": 415,
    "upload_quota_exceeded": 429,
    "rate_limited": 429,
    "provider_error": 500,
}


class CareersSite(Uploads, Identity, Manifest, HttpTransport):
    """An honest careers site: six tools, a signed manifest, agent identity, mandates, attribution and uploads."""

    name = "wireproof-careers"
    keeps_sessions = False  # an application has its own token, so MCP need remember nothing
    path = ""  # a run is given the site, and finds the MCP endpoint in its manifest

    def http_app(self) -> ASGIApp:
        return Starlette(
            routes=[
                self.route(MCP_PATH),
                Route(words.MANIFEST_PATH, self.serve_manifest),
                Route(words.KEY_SET_PATH, self.serve_key_set),
                Route("/jobs", self.rest(self.feed_search)),
                Route("/jobs/{job_id:path}", self.rest(self.feed_detail)),
                Route("/resumes", self.rest(self.upload_resume), methods=["POST"]),
                Route("/resumes/{name}", self.download_resume),
                Route("/verification-callback", self.rest(self.verification_callback), methods=["POST"]),
            ]
        )

    async def serve_manifest(self, request: WebRequest) -> Response:
        headers = {"cache-control": "max-age=3600", "access-control-allow-origin": "*"}
        return JSONResponse(self.signed_manifest(), headers=headers)

    async def serve_key_set(self, request: WebRequest) -> Response:
        return JSONResponse(self.key_set(), media_type="application/jwk-set+json")

    def tools(self, request: Request) -> Sequence[Tool]:
        return self._tools

    @cached_property
    def _tools(self) -> list[Tool]:
        """Any call may carry a declaration, since what a caller may see depends on who it is."""
        tools = []
        for name, schemas in TOOLS.items():
            members = schemas.input["properties"] | {"agent_declaration": documents.AGENT_DECLARATION}
            takes = schemas.input | {"properties": members}
            tools.append(Tool(name, DESCRIPTIONS[name], takes, self.run_tool, read_only=name not in _WRITES))
        return tools

    async def call_tool(self, request: Request) -> Json:
        try:
            return await super().call_tool(request)
        except Refusal as refusal:
            raise self.rpc_error(refusal) from None

    def rpc_error(self, refusal: Refusal) -> RpcError:
        """Here a failed call is a JSON-RPC error, where MCP itself would have a result with `isError`."""
        code = words.RATE_LIMITED if refusal.code == "rate_limited" else words.TOOL_ERROR
        headers = _retry_header(refusal) if refusal.status else {}
        return RpcError(code, str(refusal), self.envelope(refusal), status=refusal.status, headers=headers)

    async def invalid_arguments(self, tool: Tool, problem: Problem, request: Request) -> Json:
        if problem.is_missing:
            raise Refusal("missing_required_field", f"{problem.where} is required.")
        raise Refusal("invalid_field_value", f"{problem.where} should be {problem.expected}.")

    async def run_tool(self, arguments: Json, request: Request) -> Json:
        assert request.http
        tool, agent = request.text("name"), None
        try:
            agent = await self.identify(request.http, arguments)
        finally:
            self.meter(agent, request.http.request)
        if agent is None and self.needs_signature(tool, arguments):
            raise Refusal("agent_signature_missing", "This call needs a signed request with agent_declaration.")
        request.http.reply_headers["cache-control"] = self.cache_control(tool)
        return structured_result(await self.answer(tool, arguments, agent))

    async def answer(self, tool: str, arguments: Json, agent: Agent | None) -> Json:
        """No tool reads a candidate's field that is beyond the consent given, so it is enough to say so."""
        response = {"ojcp_version": self.ojcp_version, **await getattr(self, tool)(arguments, agent)}
        if "candidate_context" in TOOLS[tool].input["properties"] and (
            ignored := words.over_scope(arguments.get("candidate_context", {}))
        ):
            response["warnings"] = [
                {"code": "fields_ignored", "message": "Beyond the consent scope.", "fields": ignored}
            ]
        return response

    def needs_signature(self, tool: str, arguments: Json) -> bool:
        candidate = arguments.get("candidate_context")
        scope = candidate.get("consent_scope") if isinstance(candidate, dict) else None
        return tool in self.signature_required_for or scope in self.signature_required_for

    def cache_control(self, tool: str) -> str:
        return "private, max-age=900" if tool == "search_jobs" else "no-store"

    @cached_property
    def _recent_calls(self) -> defaultdict[str, deque[float]]:
        return defaultdict(deque)

    def meter(self, agent: Agent | None, request: WebRequest) -> None:
        """Count a call against a verified agent, or else against its address: never against a claimed id."""
        now, recent = self.clock(), self._recent_calls
        if len(recent) > 1_000:
            for idle in [caller for caller, calls in recent.items() if calls[-1] <= now - 1]:
                del recent[idle]
        calls = recent[f"agent {agent.id}" if agent else request.client.host if request.client else ""]
        while calls and calls[0] <= now - 1:
            calls.popleft()
        if len(calls) >= (self.authenticated_rps if agent else self.anonymous_rps):
            raise Refusal("rate_limited", "Too many requests.", retry_after=1)
        calls.append(now)

    def rest(self, handler: Callable[[WebRequest], Awaitable[Json]]) -> Callable[[WebRequest], Awaitable[Response]]:
        async def endpoint(request: WebRequest) -> Response:
            try:
                self.meter(None, request)
                return JSONResponse({"ojcp_version": self.ojcp_version, **await handler(request)})
            except Refusal as refusal:
                return JSONResponse(self.envelope(refusal), _HTTP_STATUS.get(refusal.code, 400), _retry_header(refusal))

        return endpoint

    async def feed_search(self, request: WebRequest) -> Json:
        offset = request.query_params.get("offset", "0")
        if not (offset.isdecimal() and len(offset) < 10):
            raise Refusal("invalid_field_value", "offset should be a whole number.")
        return await self.search_jobs(
            {"query": request.query_params.get("query", ""), "pagination": {"offset": offset}}, None
        )

    async def feed_detail(self, request: WebRequest) -> Json:
        return await self.get_job_detail(dict(request.path_params), None)

    async def verification_callback(self, request: WebRequest) -> Json:
        self.check_size(request)
        try:
            callback = json.loads(await request.body())
        except ValueError, RecursionError:
            callback = None
        if not _CALLBACK.accepts(callback):
            raise Refusal("invalid_request", "Send application_id and proof.")
        self.receive_proof(callback["application_id"], callback["proof"])
        return {}


def _retry_header(refusal: Refusal) -> dict[str, str]:
    return {} if refusal.retry_after is None else {"retry-after": str(refusal.retry_after)}
