"""Faults of modern Streamable HTTP."""

from collections.abc import Iterator
from typing import override

from wireproof import misbehaviour
from wireproof_misbehave.edits import Crash
from wireproof_misbehave.mcp.overlays import HTTP, Modern
from wireproof_providers.mcp.server import HttpCall, HttpRefusal, Json, Request, RpcError


class IgnoresHeader(Modern):
    header = ""

    @override
    def mirrored(self, request: Request) -> Iterator[tuple[str, str | None]]:
        return ((name, value) for name, value in super().mirrored(request) if name != self.header)


@misbehaviour(
    "ignore-mirrored-version",
    trips={"modern-header-version": "2099-01-01 in the header only got a result"},
    transports=HTTP,
)
class IgnoreMirroredVersion(IgnoresHeader):
    """Does not compare MCP-Protocol-Version with the body."""

    header = "MCP-Protocol-Version"


@misbehaviour("ignore-method-header", trips={"modern-header-method": "no Mcp-Method got a result"}, transports=HTTP)
class IgnoreMethodHeader(IgnoresHeader):
    """Does not look at Mcp-Method."""

    header = "Mcp-Method"


@misbehaviour(
    "ignore-name-header", trips={"modern-header-name": "no Mcp-Name got HTTP 200 with error -32602"}, transports=HTTP
)
class IgnoreNameHeader(IgnoresHeader):
    """Does not look at Mcp-Name."""

    header = "Mcp-Name"


@misbehaviour("ignore-param-header", trips={"modern-header-param": "no Mcp-Param-Berth got a result"}, transports=HTTP)
class IgnoreParamHeader(IgnoresHeader):
    """Does not look at a header that mirrors an argument."""

    header = "Mcp-Param-Berth"


@misbehaviour(
    "no-base64-decode",
    trips={"modern-header-forms": "a matching Mcp-Name in base64 got HTTP 400 with error -32020"},
    transports=HTTP,
)
class NoBase64Decode(Modern):
    """Compares a header without unwrapping it."""

    @override
    def header_value(self, request: Request, name: str) -> str | None:
        return request.headers.get(name)


@misbehaviour(
    "500-on-base64", trips={"modern-header-forms": "a matching Mcp-Name in base64 got HTTP 500"}, transports=HTTP
)
class ErrorPageOnBase64(Modern):
    """Lets an exception out when a header is wrapped."""

    @override
    async def respond(self, request: Request) -> Json | None:
        if request.headers.get("mcp-name", "").startswith("=?base64?"):
            raise Crash
        return await super().respond(request)


@misbehaviour("unknown-method-200", trips={"modern-unknown-method-404": "got HTTP 200"}, transports=HTTP)
class UnknownMethod200(Modern):
    """Reports an unknown method with status 200."""

    @override
    async def unknown_method(self, request: Request) -> Json:
        raise RpcError(-32601, "method not found")


@misbehaviour("mint-session", warns={"modern-no-sessions": "has an Mcp-Session-Id"}, transports=HTTP)
class MintSession(Modern):
    """Issues a session id."""

    @override
    async def admit(self, call: HttpCall) -> None:
        await super().admit(call)
        call.reply_headers["mcp-session-id"] = self.new_session_id()


@misbehaviour(
    "refuse-stray-session", warns={"modern-no-sessions": "a stray Mcp-Session-Id got HTTP 404"}, transports=HTTP
)
class RefuseStraySession(Modern):
    """Refuses a request that has a session id."""

    @override
    async def authorize(self, request: Request) -> None:
        if "mcp-session-id" in request.headers:
            raise RpcError(-32600, "unknown session", status=404)


@misbehaviour("modern-get-404", warns={"modern-no-sessions": "GET got HTTP 404"}, transports=HTTP)
class ModernGet404(Modern):
    """Answers GET and DELETE with 404."""

    @override
    async def not_allowed(self, call: HttpCall) -> None:
        raise HttpRefusal(404)


@misbehaviour("buffered-sse", warns={"modern-no-buffering": "no X-Accel-Buffering: no"}, transports=HTTP)
class BufferedSse(Modern):
    """Lets proxies buffer its streams."""

    @override
    async def admit(self, call: HttpCall) -> None:
        await super().admit(call)
        call.reply_headers["x-accel-buffering"] = "yes"
