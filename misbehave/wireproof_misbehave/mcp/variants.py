"""Lawful but unusual things to serve."""

from collections.abc import Sequence
from typing import override

import anyio

from wireproof import variant
from wireproof_misbehave.mcp.overlays import STDIO, Answers, EditsTool, Legacy, Modern
from wireproof_providers.mcp.features import Template
from wireproof_providers.mcp.harbour import HarbourServer
from wireproof_providers.mcp.server import Json, Request, RpcError, Tool, text_result
from wireproof_spec.mcp.names import LEGACY


@variant("legacy-only")
class LegacyOnly(Legacy):
    """Speaks only the revisions that have a handshake."""


@variant("modern-only")
class ModernOnly(Modern):
    """Speaks only 2026-07-28."""


@variant("only-2024-11-05", transports=STDIO)
class Only20241105(HarbourServer):
    """Speaks only the first revision."""

    revisions = ("2024-11-05",)


@variant("only-2025-03-26")
class Only20250326(HarbourServer):
    """Speaks only the revision that has batches."""

    revisions = ("2025-03-26",)


@variant("only-2025-06-18")
class Only20250618(HarbourServer):
    """Speaks only 2025-06-18."""

    revisions = ("2025-06-18",)


@variant("tools-only")
class ToolsOnly(HarbourServer):
    """Declares nothing but tools."""

    @override
    def capabilities(self, request: Request) -> Json:
        return {"tools": {}}

    @override
    async def survey(self, arguments: Json, request: Request) -> Json:
        return text_result("Surveyed.")


@variant("no-capabilities")
class NoCapabilities(HarbourServer):
    """Declares nothing at all."""

    @override
    def capabilities(self, request: Request) -> Json:
        return {}


@variant("refuse-unknown-version")
class RefuseUnknownVersion(Legacy):
    """Answers a version that it does not know with an error, as the lifecycle page shows."""

    @override
    def negotiate(self, wanted: str) -> str:
        if wanted not in LEGACY:
            raise RpcError(-32602, "unsupported protocol version", {"supported": LEGACY, "requested": wanted})
        return wanted


@variant("initialize-once", transports=STDIO)
class InitializeOnce(HarbourServer):
    """Refuses a second initialize."""

    @override
    async def initialize(self, request: Request) -> Json:
        if request.session.revision:
            raise RpcError(-32600, "already initialized")
        return await super().initialize(request)


@variant("silent-until-initialized", transports=STDIO)
class SilentUntilInitialized(Legacy):
    """Ignores every request until it has been initialized."""

    @override
    async def respond(self, request: Request) -> Json | None:
        return await super().respond(request) if request.session.revision or request.method == "initialize" else None


@variant("unknown-members")
class UnknownMembers(HarbourServer):
    """Adds members and _meta keys that no revision defines."""

    @override
    def describe_tool(self, tool: Tool) -> Json:
        return super().describe_tool(tool) | {"x-cost": None, "_meta": {"org.example/tier": {"_any thing": 1}}}

    @override
    def capabilities(self, request: Request) -> Json:
        return super().capabilities(request) | {
            "experimental": {"depth": {"scale": 0.5}},
            "extensions": {"org.example/tides": {}},
        }


@variant("unusual-schemas")
class UnusualSchemas(EditsTool):
    """Has a recursive schema, a pattern that Python lacks, a property named $ref, and an icon."""

    edits = {
        "icons": [{"src": "data:image/png;base64,AAAA", "sizes": ["any"]}],
        "inputSchema/$schema": "http://json-schema.org/draft-07/schema#",
        "inputSchema/definitions": {"a/b": {"type": "array", "items": [{"$ref": "#"}]}},
        "inputSchema/properties/$ref": {"type": "string", "pattern": "^\\p{L}+(?<!x)$", "default": {"$ref": "#/none"}},
        "inputSchema/properties/more": {"$ref": "#/definitions/a~1b", "x-unknown": True},
    }


@variant("unknown-tool-as-result")
class UnknownToolAsResult(HarbourServer):
    """Answers a call of a tool that it lacks with an isError result."""

    @override
    async def unknown_tool(self, request: Request) -> Json:
        return text_result(f"There is no tool {request.text('name')}.", is_error=True)


@variant("slow-tool")
class SlowTool(Legacy):
    """Has a read-only tool that takes a minute."""

    @override
    async def survey(self, arguments: Json, request: Request) -> Json:
        await anyio.sleep(60)
        return text_result("Surveyed.")


@variant("asks-to-retry")
class AsksToRetry(Answers, Modern):
    """Answers a call by asking the client to come again with some state."""

    method, answer = "survey", {"resultType": "input_required", "requestState": "halfway"}


@variant("catch-all-template")
class CatchAllTemplate(HarbourServer):
    """Has a template that matches every URI."""

    @override
    def templates(self) -> Sequence[Template]:
        return [Template("{+uri}", "echo", "text/plain", str)]


@variant("server-pings")
class ServerPings(Legacy):
    """Pings the client in the middle of a call, and waits for the answer."""

    @override
    async def survey(self, arguments: Json, request: Request) -> Json:
        await request.ask("ping", {})
        return await super().survey(arguments, request)


@variant("announces-changes", transports=STDIO)
class AnnouncesChanges(HarbourServer):
    """Announces a change as soon as a client can hear it."""

    @override
    async def acknowledge(self, request: Request) -> None:
        await super().acknowledge(request)
        await self.tell_subscriber(request, "tools/list_changed", {})

    @override
    async def notified(self, request: Request) -> None:
        if request.method == "notifications/initialized":
            await request.notify("notifications/tools/list_changed", {})
        await super().notified(request)
