"""The conventions of zioladev/provider-conformance. They bind only a provider that opts in."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, is_dataclass
from typing import Any

from wireproof_spec.schema import pointer_to
from wireproof_spec.webmcp.tools import Tool

_KEYWORDS = frozenset(
    ("type", "properties", "required", "items", "enum", "description", "additionalProperties")
) | frozenset(("minimum", "maximum", "minLength", "maxLength"))
_TYPES = ("object", "array", "string", "number", "integer", "boolean")


def schema_departures(schema: Any, pointer: str = "") -> Iterator[str]:
    """Where a tool's schema leaves upstream's subset."""
    if not isinstance(schema, dict):
        yield f"{pointer} is not an object" if pointer else "it has no inputSchema"
        return
    for keyword in sorted(schema.keys() - _KEYWORDS):
        yield f"{pointer}{pointer_to([keyword])} is outside the subset"
    kinds = schema.get("type", [])
    if any(kind not in _TYPES for kind in (kinds if isinstance(kinds, list) else [kinds])):
        yield f"{pointer}/type is outside the subset"
    if isinstance(properties := schema.get("properties"), dict):
        for name, member in properties.items():
            yield from schema_departures(member, pointer + pointer_to(["properties", name]))
    if "items" in schema:
        yield from schema_departures(schema["items"], f"{pointer}/items")


def unwrapped(result: Any, parse: Callable[[str], Any]) -> Any:
    """The JSON inside an MCP-style result, or else the result itself."""
    match result:
        case {"content": [{"text": str(text)}, *_]} if "executed" not in result:
            try:
                return parse(text)
            except ValueError:
                return result
    return result


def result_departure(result: Any, *, read_only: bool) -> str | None:
    """How a result breaks `{executed, confirmationId, data, error}`, if it does."""
    if not isinstance(result, dict) or not isinstance(result.get("executed"), bool):
        return "the result has no boolean `executed`"
    confirmation = result.get("confirmationId")
    if result["executed"] and not read_only and not (isinstance(confirmation, str) and confirmation):
        return "a state change reports `executed: true` without a `confirmationId`"
    if not result["executed"] and not result.get("error"):
        return "a refusal has no `error`"
    return None


def fnv1a(value: Any) -> str:
    """Upstream's hash: over the UTF-16 code units of compact JSON, with keys in the order given."""
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode("utf-16-le", "surrogatepass")
    state = 0x811C9DC5
    for low, high in zip(text[::2], text[1::2], strict=True):
        state = (state ^ (high << 8 | low)) * 0x01000193 & 0xFFFFFFFF
    return f"fnv1a:{state:08x}"


def definition_hash(tools: Sequence[Tool]) -> str:
    return fnv1a(
        [
            {"name": one.name, "description": one.description, "effect": one.effect, "inputSchema": one.input_schema}
            for one in tools
        ]
    )


def surface_hash(tools: Sequence[Tool]) -> str:
    return fnv1a([{"name": one.name, "inputSchema": one.input_schema, "effect": one.effect} for one in tools])


def as_json(value: Any) -> Any:
    """Our records as upstream spells them: camelCase members, and none that is unset."""
    if is_dataclass(value):
        members = ((member.name.split("_"), getattr(value, member.name)) for member in fields(value))
        return {
            first + "".join(map(str.title, rest)): as_json(member)
            for (first, *rest), member in members
            if member is not None
        }
    return [as_json(item) for item in value] if isinstance(value, list | tuple) else value
