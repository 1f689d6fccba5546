"""LlamaIndex."""

from contextlib import AsyncExitStack
from functools import partial
from importlib import import_module
from typing import Any

algenta = import_module("llamaindex_algenta")

PACKAGES = ("llamaindex-algenta", "llama-index-core")
DENIALS = ("AlgentaToolDenied",)


async def connect(stack: AsyncExitStack, url: str, headers: dict[str, str], profile: str) -> dict[str, Any]:
    tools = await algenta.create_algenta_tools(base_url=url, profile=profile, headers=headers)
    return {tool.metadata.name: (tool.metadata.get_parameters_dict(), partial(_call, tool)) for tool in tools}


async def _call(tool: Any, arguments: dict[str, Any]) -> Any:
    output = await tool.acall(**arguments)
    if output.is_error:
        raise RuntimeError(output.content)
    return output.raw_output
