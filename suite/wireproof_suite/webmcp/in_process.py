"""The in-process lane: a stand-in for the browser, for tools written in Python. It keeps the draft's rules."""

import inspect
import json
import re
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import anyio

from wireproof import UsageError
from wireproof_spec.webmcp.tools import PythonTool
from wireproof_suite.webmcp.lane import Call, Ending, PageTool, Registration, State, Surface

_NAME = re.compile(r"[A-Za-z0-9_.-]{1,128}")


def _through_json(value: Any) -> Any:
    return json.loads(json.dumps(value, allow_nan=False))


class ReferenceRuntime:
    runtime_id = "reference-runtime/1"
    browser_version: str | None = None

    def __init__(self, factory: Callable[[], Iterable[PythonTool]], timeout: float) -> None:
        self._factory = factory
        self._timeout = timeout

    async def open(self) -> Registry:
        return Registry(self._factory, self._timeout)

    async def self_test(self) -> str | None:
        page = Registry(lambda: [PythonTool("echo", "Echo.", lambda arguments: arguments)], self._timeout)
        call = await page.call((await page.load()).tools[0], {"echo": 1})
        return None if call.output == {"echo": 1} else f"calling a tool failed: {call.error}"

    async def stranded_tools(self) -> Mapping[str, str]:
        return {}


class Registry:
    def __init__(self, factory: Callable[[], Iterable[PythonTool]], timeout: float) -> None:
        self._factory = factory
        self._timeout = timeout
        self._tools: dict[str, PythonTool] = {}

    async def load(self, until: PageTool | None = None) -> Surface:
        self._tools = {}
        try:
            given = list(self._factory())
        except Exception as error:
            raise UsageError(f"cannot list the Python tools: {type(error).__name__}: {error}") from None
        if not all(isinstance(tool, PythonTool) for tool in given):
            raise UsageError("the Python tools must be a list of wireproof_spec.webmcp.tools.PythonTool")
        registrations = [self._register(tool) for tool in given]
        tools = [
            PageTool(name, tool.description, _through_json(tool.input_schema), tool.read_only is True)
            for name, tool in sorted(self._tools.items())
        ]
        return Surface(tools, registrations)

    async def is_at_home(self) -> bool:
        return True

    async def offers(self, tool: PageTool) -> bool:
        return tool.name in self._tools

    async def call(self, tool: PageTool, arguments: Any, *, cancel: bool = False) -> Call:
        call, began = (
            Call(tool, arguments, Ending.TIMED_OUT, error=f"no result within {self._timeout:g} s"),
            time.monotonic(),
        )
        execute = self._tools[tool.name].execute
        with anyio.move_on_after(self._timeout):
            try:
                output = await anyio.to_thread.run_sync(execute, _through_json(arguments), abandon_on_cancel=True)
                output = await output if inspect.isawaitable(output) else output
            except Exception as error:
                call.ending, call.error = Ending.THREW, f"{type(error).__name__}: {error}"
            else:
                try:
                    call.ending, call.error, call.output = Ending.RETURNED, "", _through_json(output)
                except (TypeError, ValueError, RecursionError) as error:
                    call.ending, call.error = Ending.UNSERIALISABLE, f"{type(error).__name__}: {error}"
        call.seconds = time.monotonic() - began
        return call

    async def state(self) -> State:
        return {}

    async def close(self) -> None:
        self._tools = {}

    def _register(self, tool: PythonTool) -> Registration:
        name = str(tool.name)
        try:
            if not isinstance(_through_json(tool.input_schema), dict | list | None) or not callable(tool.execute):
                raise TypeError("input_schema must be a dict, and execute callable")
        except (TypeError, ValueError) as error:
            return Registration(name, "TypeError", str(error))
        if name in self._tools:
            return Registration(name, "InvalidStateError", "Duplicate tool name")
        if name != tool.name or not _NAME.fullmatch(name):
            return Registration(name, "InvalidStateError", "Invalid tool name")
        if not tool.description or not isinstance(tool.description, str):
            return Registration(name, "InvalidStateError", "Description is required")
        self._tools[name] = tool
        return Registration(name)
