"""Fitting a tool's name and schema to what each vendor takes, and saying what was lost."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from wireproof.rawjson import list_at, object_at, strings_at, text_at
from wireproof_spec.schema import Schema, pointer_to
from wireproof_spec.tool_schemas.structure import References
from wireproof_spec.webmcp.tools import Tool

_NOT_AT_THE_ROOT = ("oneOf", "anyOf", "allOf", "enum", "not")
_GEMINI_KEYWORDS = frozenset(
    ("description", "title", "default", "pattern", "nullable", "minimum", "maximum")
) | frozenset(f"{edge}{what}" for edge in ("min", "max") for what in ("Length", "Items", "Properties"))
_GEMINI_FORMATS = ("date-time", "int32", "int64", "float", "double")
_MOST_PARTS = 2_000
_DEEPEST = 12


def vendor_names(tools: Sequence[Tool]) -> dict[str, Tool]:
    """Each tool under a name that all three vendors take. One that needs no change keeps its own."""
    wanted = [(re.sub(r"^(?![A-Za-z_])|[^A-Za-z0-9_-]", "_", tool.name)[:64], tool) for tool in tools]
    taken = {name for name, tool in wanted if name == tool.name}
    named = {}
    for name, tool in wanted:
        number, stem = 1, name
        while name != tool.name and name in taken:
            name = f"{stem[:58]}_{(number := number + 1)}"
        taken.add(name)
        named[name] = tool
    return named


def with_plain_root(schema: Any) -> Schema:
    """For OpenAI and Anthropic. The members that the root's branches describe are kept; the choice among "
    "them is not."""
    root = object_at(schema)
    branches = [branch for keyword in _NOT_AT_THE_ROOT[:3] for branch in list_at(root, keyword)]
    properties = {name: one for part in [*branches, root] for name, one in object_at(part, "properties").items()}
    plain = {keyword: value for keyword, value in root.items() if keyword not in _NOT_AT_THE_ROOT}
    return plain | {"type": "object", "properties": properties}


def for_gemini(schema: Any) -> Schema:
    """Gemini's `parameters` refuses any keyword that it does not know, so references are written out."""
    references, parts = References(schema), 0

    def narrowed(given: Any, depth: int) -> Schema:
        nonlocal parts
        parts += 1
        part = object_at(given)
        if depth > _DEEPEST or parts > _MOST_PARTS:
            return {}
        if "$ref" in part:
            rest = {keyword: value for keyword, value in part.items() if keyword != "$ref"}
            return narrowed(object_at(references.target(part)) | rest, depth + 1)
        kept = {keyword: value for keyword, value in part.items() if keyword in _GEMINI_KEYWORDS}
        kinds = strings_at(part, "type") or [text_at(part, "type") or ""]
        if kind := next((one for one in kinds if one != "null"), None):
            kept |= {"type": kind} | ({"nullable": True} if "null" in kinds else {})
        choices = [part["const"]] if "const" in part else list_at(part, "enum")
        if choices and all(isinstance(choice, str) and choice for choice in choices):
            kept |= {"type": "string", "enum": choices}
        elif branches := list_at(part, "anyOf"):
            kept["anyOf"] = [narrowed(branch, depth + 1) for branch in branches]
        if part.get("format") in _GEMINI_FORMATS:
            kept["format"] = part["format"]
        if kind == "array":
            kept["items"] = narrowed(part.get("items"), depth + 1)
        if properties := object_at(part, "properties"):
            kept["properties"] = {name: narrowed(member, depth + 1) for name, member in properties.items()}
            if required := [name for name in strings_at(part, "required") if name in properties]:
                kept["required"] = required
        return kept

    return narrowed(with_plain_root(schema), 0)


TRANSLATORS: dict[str, Callable[[Any], Schema]] = {
    "openai-gpt": with_plain_root,
    "anthropic-claude": with_plain_root,
    "google-gemini": for_gemini,
}


def translations(schema: Any) -> dict[str, Schema]:
    return {adapter: translate(schema) for adapter, translate in TRANSLATORS.items()}


def dropped(schema: Any, shown: Any) -> list[str]:
    """Pointers to what the schema has, and the model was not shown as it stood."""

    def missing(ours: Any, theirs: Any, pointer: str) -> Iterator[str]:
        if isinstance(ours, dict) and isinstance(theirs, dict):
            for name, member in ours.items():
                if name in theirs:
                    yield from missing(member, theirs[name], pointer + pointer_to([name]))
                elif member not in ([], {}):
                    yield pointer + pointer_to([name])
        elif ours != theirs and ours is not None:
            yield pointer

    return list(missing(schema, shown, ""))
