"""Bases for the modes that change one thing about what the honest server sends."""

from collections.abc import Sequence
from typing import Any, ClassVar, override

import anyio

from wireproof_misbehave.edits import Crash, edited
from wireproof_providers.mcp.harbour import HarbourServer
from wireproof_providers.mcp.server import HttpCall, Json, Request, RpcError, Tool
from wireproof_spec.mcp.names import LEGACY, MODERN

STDIO = ("stdio",)
HTTP = ("http",)

HANG = object()


class Legacy(HarbourServer):
    revisions: Sequence[str] = LEGACY


class Modern(HarbourServer):
    revisions: Sequence[str] = (MODERN,)


class Paged(HarbourServer):
    page_size = 1


class Streaming(HarbourServer):
    """Answers every request that is not refused with an event stream."""

    @override
    async def deliver(self, call: HttpCall, reply: Json | list[Json] | None) -> None:
        if reply and call.status == 200:
            await self.begin(call)
        await super().deliver(call, reply)

    async def begin(self, call: HttpCall) -> None:
        await call.open_stream()


class Aimed(HarbourServer):
    """`method` is a method's name, or a tool's; empty for every request."""

    method = ""

    def is_aimed_at(self, request: Request) -> bool:
        return self.method in ("", request.method, request.params.get("name"))


class EditsResult(Aimed):
    edits: ClassVar[dict[str, Any]] = {}

    @override
    async def dispatch(self, request: Request) -> Json:
        result = await super().dispatch(request)
        return edited(result, self.edits) if self.is_aimed_at(request) and not result.get("isError") else result


class EditsResponse(Aimed):
    edits: ClassVar[dict[str, Any]] = {}

    @override
    async def respond(self, request: Request) -> Json | None:
        response = await super().respond(request)
        return edited(response, self.edits) if response and self.is_aimed_at(request) else response


class EditsTool(HarbourServer):
    """Changes how one tool is listed, but not what it does."""

    tool = "log_entry"
    edits: ClassVar[dict[str, Any]] = {}

    @override
    def describe_tool(self, tool: Tool) -> Json:
        return edited(super().describe_tool(tool), self.edits if tool.name == self.tool else {})


class EditsCapabilities(HarbourServer):
    """Changes what is declared, but not what is served."""

    edits: ClassVar[dict[str, Any]] = {}

    @override
    def description(self, request: Request) -> Json:
        return super().description(request) | {"capabilities": edited(self.capabilities(request), self.edits)}


class Answers(Aimed):
    """Gives `answer` in place of the honest one: a result, an error code, or HANG."""

    answer: ClassVar[Any] = {}

    async def misanswer(self, request: Request) -> Json:
        if self.answer is HANG:
            await anyio.sleep_forever()
        if isinstance(self.answer, int):
            raise RpcError(self.answer, "refused")
        return self.stamp(request, self.answer) if request.is_modern else dict(self.answer)

    @override
    async def dispatch(self, request: Request) -> Json:
        return await (self.misanswer(request) if self.is_aimed_at(request) else super().dispatch(request))


class Mishandles(Answers):
    """Gives `answer` only where the honest server would give an error."""

    @override
    async def dispatch(self, request: Request) -> Json:
        try:
            return await HarbourServer.dispatch(self, request)
        except RpcError as error:
            if error.status == 400 or not self.is_aimed_at(request):
                raise
            return await self.misanswer(request)


class Crashes(Aimed):
    @override
    async def respond(self, request: Request) -> Json | None:
        if self.is_aimed_at(request):
            raise Crash
        return await super().respond(request)


class Interjects(Aimed):
    """Sends `message` before it answers."""

    method = "survey"
    message: ClassVar[Json] = {}

    @override
    async def dispatch(self, request: Request) -> Json:
        result = await super().dispatch(request)
        if self.is_aimed_at(request):
            await request.channel.send({"jsonrpc": "2.0", **self.message})
        return result
