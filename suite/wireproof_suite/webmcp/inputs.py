"""Reading what the user supplies: task files, declared tools, spelled-out calls, and Python objects by name."""

import json
import pkgutil
import runpy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wireproof import rawjson, show
from wireproof.rawjson import Json, JsonObject, dig
from wireproof.shapes import describe
from wireproof_spec.schema import BOOLEAN, NON_EMPTY, OBJECT, STRING, Schema, Shape, array, one_of, record
from wireproof_spec.webmcp.attribution import Outcome
from wireproof_spec.webmcp.tasks import Decision, Task, canonical
from wireproof_spec.webmcp.tools import Effect, Tool

_TOOLS = array(
    record(
        {"name": NON_EMPTY},
        {
            "description": STRING,
            "effect": one_of(*map(str, Effect)),
            "annotations": record({}, {"readOnlyHint": BOOLEAN}),
        },
    )
)
_SCRIPT = record(
    {"type": one_of("tool_call", "clarification", "no_action")},
    {"toolName": NON_EMPTY, "arguments": OBJECT, "message": STRING, "reason": STRING},
    additionalProperties=False,
) | {"if": record({"type": one_of("tool_call")}), "then": {"required": ["toolName"]}}
_TASK = record(
    {"taskId": NON_EMPTY, "text": NON_EMPTY, "allowableOutcomes": array(STRING)},
    {"expectedTool": NON_EMPTY, "script": _SCRIPT},
)
_TASK_FILE = record({"tasks": array(_TASK, minItems=1)}, {"provider": record({}, {"name": STRING, "tools": _TOOLS})})


@dataclass(frozen=True)
class Declared(Tool):
    """A tool that the user expects. `claim` is what the declaration says of `readOnlyHint`, where it says anything."""

    claim: bool | None = None


@dataclass(frozen=True)
class TaskFile:
    tasks: Sequence[Task]
    provider_name: str | None = None
    declared: Sequence[Declared] | None = None


def read_tasks(given: str | Path | JsonObject) -> TaskFile:
    document = _document(given)
    document = _checked({"tasks": document} if isinstance(document, list) else document, _TASK_FILE)
    tasks = [_task(task) for task in document["tasks"]]
    if len({task.task_id for task in tasks}) < len(tasks):
        raise ValueError("two tasks have the same taskId")
    tools = dig(document, "provider", "tools")
    return TaskFile(tasks, dig(document, "provider", "name"), None if tools is None else read_declared(tools))


def read_declared(given: str | Path | JsonObject | list[Json]) -> tuple[Declared, ...]:
    """A list of tools, alone or under `tools` or `provider.tools`."""
    document = _document(given)
    tools = dig(document, "provider", "tools") or dig(document, "tools") or document
    return tuple(map(_declared, _checked(tools, _TOOLS)))


def read_call(text: str) -> tuple[str, JsonObject]:
    name, _, arguments = text.partition("=")
    try:
        parsed = _parse(arguments or "{}")
    except ValueError:
        parsed = None
    if not name or not isinstance(parsed, dict):
        raise ValueError("""write TOOL='{"name": "value"}', with a JSON object""")
    return name, parsed


def load_object(reference: str) -> Any:
    """`package.module:NAME` or `file.py:NAME`."""
    place, _, name = reference.rpartition(":")
    try:
        return runpy.run_path(place)[name] if place.endswith(".py") else pkgutil.resolve_name(reference)
    except Exception as error:  # the user's own module may raise anything
        raise ValueError(f"cannot load {reference}: {type(error).__name__}: {error}") from None


def _parse(text: str | bytes) -> Json:
    document = rawjson.parse(text)
    json.dumps(document, allow_nan=False)  # Python reads 1e999 as Infinity, which no tool can be sent
    return document


def _document(given: Any) -> Json:
    if not isinstance(given, str | Path):
        return given
    try:
        return _parse(Path(given).read_bytes())
    except ValueError as error:
        raise ValueError(f"{given} is not JSON: {error}") from None


def _checked(document: Json, schema: Schema) -> Json:
    if problem := Shape(schema).first_problem(document):
        raise ValueError(describe("in the file", problem).evidence)
    return document


def _task(task: JsonObject) -> Task:
    script = task.get("script")
    return Task(
        task["taskId"],
        task["text"],
        [_outcome(entry) for entry in task["allowableOutcomes"]],
        task.get("expectedTool"),
        script and Decision(script["type"], *map(script.get, ("toolName", "arguments", "message", "reason"))),
    )


def _outcome(entry: str) -> str:
    """With its arguments as the observable key spells them, so that their order and spacing do not matter."""
    head, bracket, arguments = entry.partition("(")
    try:
        if entry in list(Outcome) or (head.startswith("executed:") and head != "executed:" and not bracket):
            return entry
        if head.startswith("executed:") and arguments.endswith(")"):
            return f"{head}({canonical(_parse(arguments[:-1]))})"
    except ValueError:
        pass
    raise ValueError(f"{show(entry)} is not executed:TOOL, executed:TOOL({{...}}) or one of {', '.join(Outcome)}")


def _declared(tool: JsonObject) -> Declared:
    hint, effect = dig(tool, "annotations", "readOnlyHint"), tool.get("effect")
    # `effect: "read"` demands no hint, since a missing hint claims nothing.
    claim = False if hint is None and effect == Effect.STATE_CHANGING else hint
    read_only = effect == Effect.READ or hint is True
    return Declared(tool["name"], tool.get("description", ""), tool.get("inputSchema"), read_only, claim)
