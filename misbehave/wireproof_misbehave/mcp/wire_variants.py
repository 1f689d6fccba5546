"""Lawful but unusual ways to use a transport."""

import itertools
import json
from functools import cached_property
from typing import override

import anyio
from anyio.abc import ByteReceiveStream, ByteSendStream

from wireproof import variant
from wireproof_misbehave.mcp.overlays import HTTP, STDIO, Legacy, Streaming
from wireproof_providers.mcp.harbour import HarbourServer
from wireproof_providers.mcp.server import HttpCall, HttpRefusal, Json, Request, RpcError


@variant("slow-start", transports=STDIO)
class SlowStart(HarbourServer):
    """Takes longer to start than any request may."""

    @override
    async def serve_stdio(self, stdin: ByteReceiveStream, stdout: ByteSendStream) -> int:
        await anyio.sleep(20)
        return await super().serve_stdio(stdin, stdout)


@variant("out-of-order", transports=STDIO)
class OutOfOrder(HarbourServer):
    """Answers requests that are in flight together in another order."""

    @override
    async def dispatch(self, request: Request) -> Json:
        await anyio.sleep(0.05 / len(request.session.running))
        return await super().dispatch(request)


@variant("crlf-and-raw-unicode", transports=STDIO)
class CrlfAndRawUnicode(HarbourServer):
    """Ends its lines with CRLF, and leaves U+2028 unescaped."""

    instructions = "One line\u2028another"

    @override
    def frame(self, message: Json | list[Json]) -> bytes:
        return json.dumps(message, ensure_ascii=False).encode() + b"\r\n"


@variant("silent-on-bad-input", transports=STDIO)
class SilentOnBadInput(HarbourServer):
    """Drops a line that is no request, as the official SDKs do."""

    @override
    async def respond(self, request: Request) -> Json | None:
        response = await super().respond(request)
        return None if response and response.get("error", {}).get("code") == -32600 else response


@variant("sse-replies", transports=HTTP)
class SseReplies(Streaming):
    """Answers with primed event streams: CRLF, comments, ids, and data on several lines."""

    events = itertools.count()

    @override
    async def begin(self, call: HttpCall) -> None:
        await call.write(b": hello\r\n\r\nid: %d\r\ndata:\r\n\r\n" % next(self.events))

    @override
    def event(self, message: Json | list[Json]) -> bytes:
        lines = b"".join(b"data:%s\r\n" % line for line in json.dumps(message, indent=1).encode().split(b"\n"))
        return b"id: %d\r\n%s\r\n" % (next(self.events), lines)


@variant("sse-polling", transports=HTTP)
class SsePolling(Legacy):
    """Closes the stream of a list early, and sends the response when the client resumes."""

    @cached_property
    def held(self) -> dict[str, bytes]:
        return {}

    @override
    async def deliver(self, call: HttpCall, reply: Json | list[Json] | None) -> None:
        if isinstance(reply, dict) and b"/list" in call.body:
            id = f"event-{len(self.held)}"
            self.held[id], reply = self.event(reply), None
            await call.write(f"id: {id}\nretry: 10\ndata:\n\n".encode())
        await super().deliver(call, reply)

    @override
    async def get(self, call: HttpCall) -> None:
        await (call.write(self.held[last]) if (last := call.headers.get("last-event-id")) else super().get(call))


@variant("gateway-error-for-strangers", transports=HTTP)
class GatewayErrorForStrangers(Legacy):
    """Sits behind a gateway that answers 502 to the modern era's requests."""

    @override
    async def admit(self, call: HttpCall) -> None:
        if "mcp-method" in call.headers:
            raise HttpRefusal(502)
        await super().admit(call)


@variant("stateless", transports=HTTP)
class Stateless(HarbourServer):
    """Keeps no sessions, and offers no GET stream."""

    keeps_sessions = False


@variant("undeletable-sessions", transports=HTTP)
class UndeletableSessions(Legacy):
    """Does not let a client end its session."""

    @override
    async def delete(self, call: HttpCall) -> None:
        await self.not_allowed(call)


@variant("refuse-unknown-notification", transports=HTTP)
class RefuseUnknownNotification(Legacy):
    """Refuses a notification that it does not know with 400."""

    @override
    async def notified(self, request: Request) -> None:
        if request.method not in ("notifications/initialized", "notifications/cancelled"):
            raise RpcError(-32601, "unknown notification", status=400)
