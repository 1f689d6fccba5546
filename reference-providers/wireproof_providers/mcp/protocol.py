"""JSON-RPC, and the two ways in which MCP opens: the legacy handshake, and modern per-request metadata."""

import json
import logging
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeGuard

import anyio

from wireproof_providers.mcp.messages import Channel, Json, Request, RpcError, Session
from wireproof_spec.mcp import names
from wireproof_spec.mcp.names import INVALID_PARAMS, INVALID_REQUEST, MODERN
lazy from wireproof_providers.mcp.http_call import HttpCall

Handler = Callable[[Request], Awaitable[Json]]


class Protocol:
    name = "server"
    version = "1.0.0"
    instructions: str | None = None
    revisions: Sequence[str] = names.REVISIONS  # newest first

    def capabilities(self, request: Request) -> Json:
        return {"tools": {}}

    def handlers(self, request: Request) -> dict[str, Handler]:
        """The methods that exist for this request's revision."""
        if request.is_modern:
            return {"server/discover": self.discover}
        return {"initialize": self.initialize, "ping": self.ping}

    async def authorize(self, request: Request) -> None:
        """Raise an RpcError to turn a request away before it is handled."""

    @property
    def legacy_revisions(self) -> list[str]:
        return [revision for revision in self.revisions if revision < MODERN]

    def identity(self) -> Json:
        return {"name": self.name, "version": self.version}

    def description(self, request: Request) -> Json:
        described = {"capabilities": self.capabilities(request)}
        return described | ({"instructions": self.instructions} if self.instructions else {})

    def negotiate(self, wanted: str) -> str:
        return wanted if wanted in self.legacy_revisions else self.legacy_revisions[0]

    async def initialize(self, request: Request) -> Json:
        request.session.revision = request.revision = self.negotiate(request.text("protocolVersion"))
        request.session.client_capabilities = request.object("capabilities")
        return {"protocolVersion": request.revision, "serverInfo": self.identity(), **self.description(request)}

    async def ping(self, request: Request) -> Json:
        return {}

    async def discover(self, request: Request) -> Json:
        return {"supportedVersions": list(self.revisions), **self.description(request)}

    def revision_of(self, request: Request) -> str:
        if not self.legacy_revisions or (MODERN in self.revisions and names.VERSION_KEY in request.meta):
            return MODERN
        if request.session.revision:
            return request.session.revision
        may_open = request.method in ("initialize", "ping") or MODERN not in self.revisions
        return self.legacy_revisions[0] if may_open and not request.http else MODERN

    def check_metadata(self, request: Request) -> None:
        if request.method == "initialize" and names.VERSION_KEY not in request.meta:  # a legacy client
            raise self.unsupported(request.params.get("protocolVersion"))
        for key, kind in ((names.VERSION_KEY, str), (names.CAPABILITIES_KEY, dict)):
            if not isinstance(request.meta.get(key), kind):
                raise RpcError(INVALID_PARAMS, f"params._meta lacks {key}", status=400)
        if request.meta.get(names.LOG_LEVEL_KEY, "info") not in names.LOG_LEVELS:
            raise RpcError(INVALID_PARAMS, "unknown log level")

    def check_version(self, request: Request) -> None:
        if request.meta[names.VERSION_KEY] != MODERN:
            raise self.unsupported(request.meta[names.VERSION_KEY])

    def unsupported(self, requested: Any) -> RpcError:
        versions = {"supported": list(self.revisions), "requested": str(requested)}
        return RpcError(names.UNSUPPORTED_VERSION, "unsupported protocol version", versions, status=400)

    def check_modern(self, request: Request) -> None:
        self.check_metadata(request)
        self.check_version(request)

    async def unknown_method(self, request: Request) -> Json:
        raise RpcError(names.METHOD_NOT_FOUND, "method not found", status=404 if request.is_modern else None)

    def stamp(self, request: Request, result: Json) -> Json:
        """Add what every modern result carries."""
        result = {"resultType": "complete", **result}
        if request.method in names.CACHEABLE and result["resultType"] == "complete":
            result = {"ttlMs": 0, "cacheScope": "private", **result}
        return result | {"_meta": {names.SERVER_KEY: self.identity(), **result.get("_meta", {})}}

    async def dispatch(self, request: Request) -> Json:
        """The result of a request."""
        if request.is_modern:
            self.check_modern(request)
        await self.authorize(request)
        result = await self.handlers(request).get(request.method, self.unknown_method)(request)
        return self.stamp(request, result) if request.is_modern else result

    async def notified(self, request: Request) -> None:
        cancelled = request.params.get("requestId")
        if request.method == "notifications/cancelled" and _is_id(cancelled) and cancelled in request.session.running:
            request.session.running[cancelled].cancel()

    def refuse(self, request: Request, error: RpcError) -> Json:
        if request.http:
            request.http.status = error.status or request.http.status
            request.http.reply_headers.update(error.headers)
        details = {"code": error.code, "message": str(error)} | ({} if error.data is None else {"data": error.data})
        return {"jsonrpc": "2.0", "id": request.id if _is_id(request.id) else None, "error": details}

    async def respond(self, request: Request) -> Json | None:
        """The response to one message, if it has one."""
        message, session = request.message, request.session
        if "method" not in message and message.keys() & {"result", "error"}:
            for question in session.questions:
                if question.id == request.id:
                    question.response = message
                    question.answered.set()
            return None
        if (
            message.get("jsonrpc") != "2.0"
            or not isinstance(message.get("method"), str)
            or not _is_id(message.get("id", 0))
        ):
            return self.refuse(request, RpcError(INVALID_REQUEST, "not a JSON-RPC request", status=400))
        request.revision = self.revision_of(request)
        if "id" not in message:
            await self.notified(request)
            return None
        with anyio.CancelScope() as session.running[request.id]:
            try:
                return {"jsonrpc": "2.0", "id": request.id, "result": await self.dispatch(request)}
            except RpcError as error:
                return self.refuse(request, error)
            except Exception:
                logging.getLogger(__name__).exception("%s failed", request.method)
                return self.refuse(request, RpcError(names.INTERNAL_ERROR, "internal error"))
            finally:
                session.running.pop(request.id, None)
        return None  # it was cancelled

    def decode(self, data: bytes) -> Any:
        try:
            return json.loads(data)
        except ValueError, RecursionError:
            raise RpcError(names.PARSE_ERROR, "the message is not JSON", status=400) from None

    def encode(self, message: Json | list[Json]) -> bytes:
        return json.dumps(message, separators=(",", ":")).encode()

    def accepts_batches(self, session: Session) -> bool:
        return session.revision == "2025-03-26"

    async def receive(
        self, payload: Any, session: Session, channel: Channel, http: HttpCall | None = None
    ) -> Json | list[Json] | None:
        """The reply to a decoded line or body."""

        async def respond(message: Any) -> Json | None:
            return await self.respond(Request(message if isinstance(message, dict) else {}, session, channel, http))

        if payload and isinstance(payload, list) and self.accepts_batches(session):
            return [response for message in payload if (response := await respond(message))] or None
        return await respond(payload)


def _is_id(value: Any) -> TypeGuard[str | int]:
    return type(value) in (str, int)
