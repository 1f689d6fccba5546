"""The Streamable HTTP transport: sessions for legacy clients, mirrored headers for modern ones."""

import base64
import json
import re
import secrets
from collections.abc import Iterator
from functools import cached_property
from typing import Any

lazy from starlette.applications import Starlette
lazy from starlette.requests import Request as StarletteRequest
lazy from starlette.routing import Route
lazy from starlette.types import ASGIApp, Receive, Scope, Send

from wireproof_providers.mcp.http_call import HttpCall
from wireproof_providers.mcp.messages import Json, Request, RpcError, Session
from wireproof_providers.mcp.tools import Tools
from wireproof_spec.mcp.names import HEADER_MISMATCH, INVALID_REQUEST, MODERN, NAMED_BY, VERSION_KEY

_LOCAL_ORIGIN = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")
_WRAPPED = re.compile(r"=\?base64\?(.*)\?=")
_MOST_SESSIONS = 10_000


class HttpRefusal(Exception):
    """Raised by `admit` for a response that is not JSON-RPC."""

    def __init__(self, status: int, body: Json | None = None, headers: dict[str, str] | None = None) -> None:
        self.status = status
        self.body = body
        self.headers = headers or {}


class HttpTransport(Tools):
    path = "/mcp"
    keeps_sessions = True

    @cached_property
    def sessions(self) -> dict[str, Session]:
        return {}

    def http_app(self) -> ASGIApp:
        return Starlette(routes=[self.route()])

    def route(self, path: str | None = None) -> Route:
        """The endpoint, for an application that has other routes too."""
        return Route(path or self.path, self)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = StarletteRequest(scope, receive)
        await self.answer_http(HttpCall(request, await request.body(), send, self.event))

    async def answer_http(self, call: HttpCall) -> None:
        reply: Json | list[Json] | None
        try:
            await self.admit(call)
            reply = await {"POST": self.post, "GET": self.get, "DELETE": self.delete}.get(
                call.request.method, self.not_allowed
            )(call)
        except RpcError as error:
            reply = self.refuse(Request({}, Session(), call, call), error)
        except HttpRefusal as refusal:
            call.status, reply = refusal.status, refusal.body
            call.reply_headers.update(refusal.headers)
        await self.deliver(call, reply)

    async def deliver(self, call: HttpCall, reply: Json | list[Json] | None) -> None:
        await call.finish(b"" if reply is None else self.event(reply) if call.is_streaming else self.encode(reply))

    def event(self, message: Json | list[Json]) -> bytes:
        return b"event: message\ndata: " + self.encode(message) + b"\n\n"

    def allows_origin(self, origin: str) -> bool:
        return _LOCAL_ORIGIN.fullmatch(origin) is not None

    async def admit(self, call: HttpCall) -> None:
        """Sees every HTTP request first. A page on another site must not reach a local server through the browser."""
        if "origin" in call.headers and not self.allows_origin(call.headers["origin"]):
            raise HttpRefusal(403, {"error": "this origin is not allowed"})

    async def not_allowed(self, call: HttpCall) -> None:
        raise HttpRefusal(405, headers={"allow": "POST"})

    async def post(self, call: HttpCall) -> Json | list[Json] | None:
        payload = self.decode(call.body)
        request = Request(payload if isinstance(payload, dict) else {}, Session(), call, call)
        if self.is_modern_call(request):
            session = request.session
        elif request.method == "initialize":
            session = self.open_session(call)
        else:
            try:
                session = self.find_session(call)
            except RpcError as error:
                return self.refuse(request, error)
        reply = await self.receive(payload, session, call, call)
        if reply is None and not call.is_streaming:
            call.status = 202
        return reply

    async def get(self, call: HttpCall) -> None:
        session = await self.named_session(call)
        await call.open_stream()
        session.stream = call
        await call.wait_closed()
        if session.stream is call:
            session.stream = None

    async def delete(self, call: HttpCall) -> None:
        await self.named_session(call)
        del self.sessions[call.headers["mcp-session-id"]]
        call.status = 204

    def is_modern_call(self, request: Request) -> bool:
        claims = VERSION_KEY in request.meta or request.headers.get("mcp-protocol-version") == MODERN
        return not self.legacy_revisions or (claims and MODERN in self.revisions)

    def new_session_id(self) -> str:
        return secrets.token_urlsafe(24)

    def open_session(self, call: HttpCall) -> Session:
        session = Session(self.legacy_revisions[0])
        if self.keeps_sessions:
            if len(self.sessions) >= _MOST_SESSIONS:
                del self.sessions[next(iter(self.sessions))]
            id = call.reply_headers["mcp-session-id"] = self.new_session_id()
            self.sessions[id] = session
        return session

    def header_revision(self, call: HttpCall) -> str:
        revision = call.headers.get("mcp-protocol-version")
        if revision is not None and revision not in self.legacy_revisions:
            raise RpcError(INVALID_REQUEST, "unsupported MCP-Protocol-Version", status=400)
        return revision or "2025-03-26"

    def find_session(self, call: HttpCall) -> Session:
        revision = self.header_revision(call)
        if not self.keeps_sessions:
            return Session(revision)
        if "mcp-session-id" not in call.headers:
            raise RpcError(INVALID_REQUEST, "Mcp-Session-Id is missing: initialize first", status=400)
        if call.headers["mcp-session-id"] not in self.sessions:
            raise RpcError(INVALID_REQUEST, "unknown session: initialize again", status=404)
        return self.sessions[call.headers["mcp-session-id"]]

    async def named_session(self, call: HttpCall) -> Session:
        """GET and DELETE mean something only in a session."""
        if not (self.keeps_sessions and self.legacy_revisions and "mcp-session-id" in call.headers):
            await self.not_allowed(call)
        return self.find_session(call)

    def check_version(self, request: Request) -> None:
        if request.http:
            for name, value in self.mirrored(request):
                if self.header_value(request, name) != value:
                    raise RpcError(HEADER_MISMATCH, f"the {name} header does not match the body", status=400)
        super().check_version(request)

    def mirrored(self, request: Request) -> Iterator[tuple[str, str | None]]:
        """The headers by which a gateway may route a modern request, with the values that its body gives them."""
        yield "MCP-Protocol-Version", request.meta[VERSION_KEY]
        yield "Mcp-Method", request.method
        if request.method in NAMED_BY:
            yield "Mcp-Name", _spell(request.params.get(NAMED_BY[request.method]))
        if request.method == "tools/call" and (tool := self.find_tool(request)):
            yield from _mirrored_arguments(tool.input_schema, request.params.get("arguments"))

    def header_value(self, request: Request, name: str) -> str | None:
        value = request.headers.get(name)
        if value is None or not (wrapped := _WRAPPED.fullmatch(value)):
            return value
        try:
            return base64.b64decode(wrapped[1], validate=True).decode()
        except ValueError:
            raise RpcError(HEADER_MISMATCH, f"the {name} header is not valid base64", status=400) from None


def _mirrored_arguments(schema: Any, value: Any) -> Iterator[tuple[str, str | None]]:
    if isinstance(schema, dict):
        if "x-mcp-header" in schema:
            yield f"Mcp-Param-{schema['x-mcp-header']}", _spell(value)
        for name, member in schema.get("properties", {}).items():
            yield from _mirrored_arguments(member, value.get(name) if isinstance(value, dict) else None)


def _spell(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value)
