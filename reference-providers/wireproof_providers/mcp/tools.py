"""Tools, and the paging that all lists share."""

import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from wireproof_providers.mcp.messages import Json, Request, RpcError
from wireproof_providers.mcp.protocol import Handler, Protocol
from wireproof_spec.mcp.names import INVALID_PARAMS, LISTS
from wireproof_spec.schema import Problem, Shape

Work = Callable[[Json, Request], Awaitable[Json]]


@dataclass
class Tool:
    """`handler` is given valid arguments, and returns the call's result. `extra` is added to the listed entry."""

    name: str
    description: str
    input_schema: Json
    handler: Work
    output_schema: Json | None = None
    read_only: bool = False
    extra: Json = field(default_factory=dict)

    @cached_property
    def shape(self) -> Shape:
        return Shape(self.input_schema)


class ToolError(Exception):
    """Becomes a result with `isError`, which the model reads and may act on."""


def text_result(text: str, *, is_error: bool = False) -> Json:
    return {"content": [{"type": "text", "text": text}]} | ({"isError": True} if is_error else {})


def structured_result(value: Any, *, is_error: bool = False) -> Json:
    return text_result(json.dumps(value), is_error=is_error) | {"structuredContent": value}


class Tools(Protocol):
    page_size = 100

    def tools(self, request: Request) -> Sequence[Tool]:
        return ()

    def handlers(self, request: Request) -> dict[str, Handler]:
        handlers = super().handlers(request)
        if "tools" in self.capabilities(request):
            handlers |= {"tools/list": self.list_tools, "tools/call": self.call_tool}
        return handlers

    def page_start(self, request: Request, total: int) -> int:
        if "cursor" not in request.params:
            return 0
        starts = {f"from-{start}": start for start in range(self.page_size, total, self.page_size)}
        if request.text("cursor") not in starts:
            raise RpcError(INVALID_PARAMS, "unknown cursor")
        return starts[request.text("cursor")]

    def page(self, request: Request, items: Sequence[Json]) -> Json:
        start = self.page_start(request, len(items))
        end = start + self.page_size
        page: Json = {LISTS[request.method]: list(items[start:end])}
        return page | ({"nextCursor": f"from-{end}"} if end < len(items) else {})

    def describe_tool(self, tool: Tool) -> Json:
        entry = {"name": tool.name, "description": tool.description, "inputSchema": tool.input_schema}
        output = {"outputSchema": tool.output_schema} if tool.output_schema else {}
        return {**entry, **output, "annotations": {"readOnlyHint": tool.read_only}, **tool.extra}

    async def list_tools(self, request: Request) -> Json:
        return self.page(request, [self.describe_tool(tool) for tool in self.tools(request)])

    def find_tool(self, request: Request) -> Tool | None:
        return next((tool for tool in self.tools(request) if tool.name == request.params.get("name")), None)

    async def unknown_tool(self, request: Request) -> Json:
        raise RpcError(INVALID_PARAMS, f"unknown tool: {request.text('name')}")

    async def invalid_arguments(self, tool: Tool, problem: Problem, request: Request) -> Json:
        """From 2025-11-25 the model is told, so that it can try again."""
        reason = f"invalid arguments: {problem.where} should be {problem.expected}"
        if request.revision < "2025-11-25":
            raise RpcError(INVALID_PARAMS, reason)
        return text_result(reason, is_error=True)

    async def call_tool(self, request: Request) -> Json:
        tool = self.find_tool(request)
        if tool is None:
            return await self.unknown_tool(request)
        arguments = request.object("arguments")
        if problem := tool.shape.first_problem(arguments):
            return await self.invalid_arguments(tool, problem, request)
        try:
            return await tool.handler(arguments, request)
        except ToolError as error:
            return text_result(str(error), is_error=True)
