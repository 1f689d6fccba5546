"""Haystack."""

from contextlib import AsyncExitStack
from functools import partial
from importlib import import_module
from typing import Any

algenta = import_module("haystack_algenta")
receipts = import_module("haystack_algenta.receipts")
mcp = import_module("haystack_integrations.tools.mcp")

PACKAGES = ("haystack-algenta", "haystack-ai")
DENIALS = ("ExecutionBlocked",)


async def connect(stack: AsyncExitStack, url: str, headers: dict[str, str], profile: str) -> dict[str, Any]:
    # The package's own `base_url` argument cannot carry a key.
    toolset = mcp.MCPToolset(server_info=mcp.StreamableHttpServerInfo(url=url, headers=headers))
    stack.callback(toolset.close)
    toolset.warm_up()
    tools = algenta.create_algenta_tools(mcp_toolset=toolset, profile=profile)
    return {tool.name: (tool.parameters, partial(_call, tool)) for tool in tools}


async def _call(tool: Any, arguments: dict[str, Any]) -> Any:
    result = tool.invoke(**arguments)
    return receipts.extract_execution_outcome_from_tool_result(result) or receipts.unwrap_mcp_tool_result(result)
