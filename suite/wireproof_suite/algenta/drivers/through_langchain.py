"""LangChain."""

from contextlib import AsyncExitStack
from functools import partial
from importlib import import_module
from typing import Any

algenta = import_module("langchain_algenta")

PACKAGES = ("langchain-algenta", "langchain-core")
DENIALS = ("AlgentaExecutionBlocked",)


async def connect(stack: AsyncExitStack, url: str, headers: dict[str, str], profile: str) -> dict[str, Any]:
    tools = await algenta.create_algenta_tools(base_url=url, profile=profile, headers=headers)
    return {tool.name: (tool.args_schema, partial(_call, tool)) for tool in tools}


async def _call(tool: Any, arguments: dict[str, Any]) -> Any:
    message = await tool.ainvoke({"type": "tool_call", "id": "wireproof", "name": tool.name, "args": arguments})
    if message.status == "error":
        raise RuntimeError(str(message.text))
    return str(message.text)
