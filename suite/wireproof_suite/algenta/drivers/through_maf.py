"""Microsoft Agent Framework."""

from contextlib import AsyncExitStack
from functools import partial
from importlib import import_module
from typing import Any

algenta = import_module("maf_algenta")
httpx = import_module("httpx")

PACKAGES = ("maf-algenta", "agent-framework-core")
DENIALS = ("AlgentaToolDenied",)


async def connect(stack: AsyncExitStack, url: str, headers: dict[str, str], profile: str) -> dict[str, Any]:
    client = await stack.enter_async_context(httpx.AsyncClient(headers=headers, timeout=60))
    tools = await stack.enter_async_context(
        algenta.create_algenta_tools(base_url=url, profile=profile, http_client=client)
    )
    return {tool.name: (tool.parameters(), partial(_call, tool)) for tool in tools}


async def _call(tool: Any, arguments: dict[str, Any]) -> Any:
    return "".join(content.text or "" for content in await tool.invoke(arguments=arguments))
