"""The protocol around a provider: envelopes, errors, and the two transports."""

import json
from abc import ABC, abstractmethod
from typing import Any

from anyio.abc import ByteReceiveStream, ByteSendStream
from pydantic import ValidationError
lazy from starlette.applications import Starlette
lazy from starlette.requests import Request
lazy from starlette.responses import Response
lazy from starlette.routing import Route
lazy from starlette.types import ASGIApp

from wireproof_providers.lines import read_lines
from wireproof_spec.cgp.models import VERSION, Handshake, Query, VerifyRequest

Json = dict[str, Any]


class Refusal(Exception):
    """Becomes an `error` envelope."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Shutdown(Exception):
    """The host has finished."""


class Server(ABC):
    """Subclass this with what you serve."""

    @abstractmethod
    def describe(self) -> Json:
        """The members of the `handshake_ack`: provider, capabilities and keys."""

    @abstractmethod
    async def query(self, query: Query) -> Json:
        """The `result` of a `frames` envelope."""

    @abstractmethod
    async def verify(self, request: VerifyRequest) -> list[Json]:
        """A verdict for each identity."""

    async def handshake(self, hello: Handshake) -> Json:
        if hello.protocol_version.partition(".")[0] != VERSION.partition(".")[0]:
            raise Refusal("incompatible_version", f"this provider speaks {VERSION}")
        return {"type": "handshake_ack", "protocol_version": VERSION, **self.describe()}

    async def dispatch(self, envelope: Json) -> Json | None:
        match envelope.get("type"):
            case "handshake":
                return await self.handshake(Handshake.model_validate(envelope))
            case "query":
                return {"type": "frames", "result": await self.query(Query.model_validate(envelope.get("query")))}
            case "verify":
                verdicts = await self.verify(VerifyRequest.model_validate(envelope.get("request")))
                return {"type": "verified", "response": {"verdicts": verdicts}}
            case "shutdown":
                raise Shutdown
            case str() if envelope.keys() == {"type"}:
                return None  # a notification from a later version
        raise Refusal("bad_request", "unknown envelope type")

    def decode(self, data: bytes) -> Json:
        try:
            envelope = json.loads(data)
        except ValueError, RecursionError:
            raise Refusal("bad_request", "the message is not JSON") from None
        if not isinstance(envelope, dict):
            raise Refusal("bad_request", "an envelope is a JSON object")
        return envelope

    def refuse(self, refusal: Refusal) -> Json:
        return {"type": "error", "code": refusal.code, "message": str(refusal)}

    def correlate(self, request: Json, reply: Json) -> Json:
        return reply | {"id": request["id"]} if isinstance(request.get("id"), str) else reply

    def encode(self, reply: Json) -> bytes:
        return json.dumps(reply, separators=(",", ":")).encode() + b"\n"

    async def respond(self, data: bytes) -> bytes:
        """The reply to one message; empty if it has none."""
        request: Json = {}
        try:
            request = self.decode(data)
            reply = await self.dispatch(request)
        except ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(map(str, problem["loc"])) or "payload"
            reply = self.refuse(Refusal("bad_request", f"{where}: {problem['msg']}"))
        except Refusal as refusal:
            reply = self.refuse(refusal)
        return self.encode(self.correlate(request, reply)) if reply else b""

    async def serve_stdio(self, stdin: ByteReceiveStream, stdout: ByteSendStream) -> int:
        try:
            async for line in read_lines(stdin):
                if line.strip() and (reply := await self.respond(line)):
                    await stdout.send(reply)
        except Shutdown:
            pass
        return 0

    def http_app(self) -> ASGIApp:
        # Imported here, so that a stdio launch does not wait for it.

        async def endpoint(request: Request) -> Response:
            try:
                reply = await self.respond(await request.body())
            except Shutdown:
                reply = b""  # one host has left; others may still come
            return Response(reply, media_type="application/json") if reply else Response(status_code=204)

        return Starlette(routes=[Route("/", endpoint, methods=["POST"])])
