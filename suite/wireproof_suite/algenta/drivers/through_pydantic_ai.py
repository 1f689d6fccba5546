"""Pydantic AI."""

from contextlib import AsyncExitStack
from functools import partial
from importlib import import_module
from typing import Any

algenta = import_module("pydantic_ai_algenta")
pydantic_ai = import_module("pydantic_ai")
test_model = import_module("pydantic_ai.models.test")

PACKAGES = ("pydantic-ai-algenta", "pydantic-ai-slim")
DENIALS = ("ToolDenied",)


async def connect(stack: AsyncExitStack, url: str, headers: dict[str, str], profile: str) -> dict[str, Any]:
    toolset = await stack.enter_async_context(algenta.AlgentaToolset(base_url=url, profile=profile, headers=headers))
    context = pydantic_ai.RunContext(deps=None, model=test_model.TestModel(), usage=pydantic_ai.RunUsage())
    return {
        name: (tool.tool_def.parameters_json_schema, partial(toolset.call_tool, name, ctx=context, tool=tool))
        for name, tool in (await toolset.get_tools(context)).items()
    }
