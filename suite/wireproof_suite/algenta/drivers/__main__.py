"""The adapter contract, around one of the drivers beside this file.

A driver has PACKAGES, whose versions are reported; DENIALS, the names of the package's types for a denial; and
`connect(stack, url, headers, profile)`, which gives each tool's input schema and a function that calls it. That
function raises whatever the framework raises, or RuntimeError for a result that the framework marks as an error.
"""

import asyncio
import json
import os
import sys
from contextlib import AsyncExitStack, suppress
from importlib import import_module
from importlib.metadata import version
from typing import Any

Json = dict[str, Any]


class Adapter:
    def __init__(self, name: str, stack: AsyncExitStack) -> None:
        self.driver = import_module(f"through_{name.replace('-', '_')}")
        self.stack = stack
        self.profiles: dict[str, Json] = {}

    async def answer(self, request: Json) -> Json:
        if request["op"] == "hello":
            packages = {name: version(name) for name in self.driver.PACKAGES}
            return {"packages": packages, "typed_denials": bool(self.driver.DENIALS)}
        tools = await self.tools(request["profile"])
        if request["op"] == "tools":
            return {"tools": {name: schema for name, (schema, _) in tools.items()}}
        if request["tool"] not in tools:
            return {"outcome": "failed", "value": f"the framework does not offer {request['tool']}"}
        try:
            result = await tools[request["tool"]][1](request["arguments"])
        except Exception as error:
            return {"outcome": "denied" if self.is_denial(error) else "failed", "value": told(error)}
        return {"outcome": "denied" if self.is_denial(result) else "returned", "value": plain(result)}

    async def tools(self, profile: str) -> Json:
        if profile not in self.profiles:
            headers = {"Authorization": f"Bearer {os.environ['ALGENTA_API_KEY']}"}
            self.profiles[profile] = await self.driver.connect(
                self.stack, os.environ["ALGENTA_MCP_URL"], headers, profile
            )
        return self.profiles[profile]

    def is_denial(self, value: object) -> bool:
        return type(value).__name__ in self.driver.DENIALS


def told(error: BaseException | None) -> str:
    """An exception with its causes, which is what a program that catches it can read."""
    inner = [*getattr(error, "exceptions", ()), *filter(None, [error and error.__cause__])]
    return "; ".join([f"{type(error).__name__}: {error}", *map(told, inner)])


def plain(result: Any) -> Any:
    if hasattr(result, "model_dump"):
        return result.model_dump(mode="json")
    with suppress(TypeError, ValueError):
        return json.loads(result)
    return result


async def main() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # frameworks print
    async with AsyncExitStack() as stack:
        adapter = Adapter(sys.argv[1], stack)
        while line := await asyncio.to_thread(sys.stdin.readline):
            try:
                answer = await adapter.answer(json.loads(line))
            except Exception as error:
                answer = {"error": told(error)}
            print(json.dumps(answer, default=str), file=answers, flush=True)


if __name__ == "__main__":
    asyncio.run(main())
