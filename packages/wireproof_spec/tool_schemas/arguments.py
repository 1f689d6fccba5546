"""Building arguments from a tool's input schema. Each is proved valid, or invalid, before it is offered."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from wireproof_spec.schema import Schema
from wireproof_spec.tool_schemas.structure import References
from wireproof_spec.tool_schemas.validity import DRAFT_2020, usable_shape

# Hosts are under .invalid, so that a tool which is handed one reaches nobody.
_FORMATS = {
    "date": "2024-01-15",
    "date-time": "2024-01-15T12:00:00Z",
    "time": "12:00:00Z",
    "duration": "PT1S",
    "email": "test@wireproof.invalid",
    "hostname": "wireproof.invalid",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uri": "https://wireproof.invalid/",
    "url": "https://wireproof.invalid/",
    "uuid": "00000000-0000-4000-8000-000000000000",
}
_TEXTS = ("wireproof", "a", "A", "1", "a1", "AA", "AAA", "12345", "a-1", "A-1", *_FORMATS.values())
_WAIT = re.compile(r"duration|delay|sleep|^wait|^seconds$", re.I)
_MOST_STEPS = 2_000
_MOST_DEPTH = 12
_LONGEST = 4_096


class Invalid(NamedTuple):
    arguments: dict[str, Any]
    flaw: str  # reads on from "arguments that"
    omits: bool  # a required member is missing; otherwise one has the wrong type


def valid_arguments(
    schema: Any, default: Sequence[str] = (DRAFT_2020,), *, also: Sequence[str] = ()
) -> dict[str, Any] | None:
    """The required members, those named in `also`, and the least value for any that sets a wait. None if none fit."""
    shape = usable_shape(schema, default)
    if shape is None:
        return None
    for choice in range(3):
        try:
            built = _Builder(schema, choice).value(schema, 0, also)
        except _TooHard, OverflowError:
            continue
        if isinstance(built, dict) and shape.accepts(built):
            return built
    return None


def invalid_arguments(schema: Any, default: Sequence[str] = (DRAFT_2020,)) -> Iterator[Invalid]:
    """Arguments with one flaw each: first without a required member, then with a member of a hopeless type."""
    shape = usable_shape(schema, default)
    if shape is None:
        return
    valid = valid_arguments(schema, default) or {}
    properties = schema.get("properties", {})
    for name in schema.get("required", ())[:20]:
        lacking = {key: value for key, value in valid.items() if key != name}
        # A server may fairly fill in a default that it has published.
        has_default = isinstance(properties.get(name), dict) and "default" in properties[name]
        if not has_default and not shape.accepts(lacking):
            yield Invalid(lacking, f"lack the required {name[:60]!r}", omits=True)
    for name in list(properties)[:20] if shape.accepts(valid) else ():
        # Lenient servers turn "1" into 1, but none turns an object into a scalar or the reverse.
        if not shape.accepts(valid | {name: {"wireproof": []}}):
            yield Invalid(valid | {name: {"wireproof": []}}, f"give {name[:60]!r} an object", omits=False)


class _TooHard(Exception):
    pass


class _Builder:
    """`choice` picks among alternatives; after the first attempt, the schema's own examples are passed over."""

    def __init__(self, root: Schema, choice: int) -> None:
        self._references = References(root)
        self._choice = choice
        self._steps = 0

    def value(self, given: Any, depth: int, also: Sequence[str] = ()) -> Any:
        schema = self._flattened(given, depth)
        if "const" in schema:
            return schema["const"]
        if depth and not self._choice and schema.get("default") is not None:
            return schema["default"]
        for keyword in ("examples", "enum") if depth and not self._choice else ("enum",):
            if isinstance(schema.get(keyword), list) and schema[keyword]:
                return schema[keyword][0]
        match _type_of(schema, depth):
            case "object":
                return self._object(schema, depth, also)
            case "array":
                return self._array(schema, depth)
            case "integer" | "number":
                return _number(schema, 1)
            case "boolean":
                return False
            case "null":
                return None
        return _text(schema)

    def _flattened(self, schema: Any, depth: int) -> Schema:
        """With its reference, all of `allOf` and one of its alternatives merged in."""
        self._steps += 1
        if self._steps > _MOST_STEPS or depth > _MOST_DEPTH:
            raise _TooHard
        if not isinstance(schema, dict):
            return {}
        parts = [self._references.target(schema)] if "$ref" in schema else []
        parts += schema.get("allOf", [])
        for alternatives in filter(None, (schema.get("anyOf"), schema.get("oneOf"))):
            parts.append(alternatives[self._choice % len(alternatives)])
        merged = {key: value for key, value in schema.items() if key not in ("$ref", "allOf", "anyOf", "oneOf")}
        for part in (self._flattened(part, depth + 1) for part in parts):
            properties = part.get("properties", {}) | merged.get("properties", {})
            required = [*merged.get("required", ()), *part.get("required", ())]
            merged = (
                part | merged | ({"properties": properties, "required": required} if properties or required else {})
            )
        return merged

    def _object(self, schema: Schema, depth: int, also: Sequence[str]) -> dict[str, Any]:
        properties = schema.get("properties", {})
        names = [*schema.get("required", ()), *also, *list(properties)[: int(schema.get("minProperties", 0))]]
        built = {name: self.value(properties.get(name), depth + 1) for name in names}
        for name, member in properties.items():
            is_number = isinstance(member, dict) and member.get("type") in ("integer", "number")
            if is_number and not self._choice and _WAIT.search(name) and "enum" not in member:
                built[name] = _number(member, 0)
        return built

    def _array(self, schema: Schema, depth: int) -> list[Any]:
        items = schema.get("items")
        leading = schema.get("prefixItems", items if isinstance(items, list) else [])
        wanted = max(schema.get("minItems", 0), len(leading) or (depth < 3 and not self._choice))
        length = int(min(wanted, schema.get("maxItems", _MOST_STEPS), _MOST_STEPS))
        return [self.value(leading[at] if at < len(leading) else items, depth + 1) for at in range(length)]


def _type_of(schema: Schema, depth: int) -> str:
    kind = schema.get("type")
    if isinstance(kind, list):
        kind = next((one for one in kind if one != "null"), "null")
    return kind or ("object" if "properties" in schema or not depth else "array" if "items" in schema else "string")


def _number(schema: Schema, preferred: int) -> float:
    def bound(keyword: str, absent: float) -> float:
        return schema[keyword] if type(schema.get(keyword)) in (int, float) else absent

    low, high = bound("minimum", -math.inf), bound("maximum", math.inf)
    above, below = bound("exclusiveMinimum", -math.inf), bound("exclusiveMaximum", math.inf)
    step = bound("multipleOf", 1)
    edges = [edge for edge in (low, above, high, below) if math.isfinite(edge)]
    near = [(edge // step + shift) * step for edge in (preferred, *edges) for shift in (0, 1, -1)]
    middle = (max(low, above) + min(high, below)) / 2
    found = next((one for one in (*near, middle) if low <= one <= high and above < one < below), preferred)
    return int(found) if found == int(found) else found


def _text(schema: Schema) -> str:
    shortest, longest = int(min(schema.get("minLength", 0), _LONGEST)), int(schema.get("maxLength", _LONGEST))
    formatted = [_FORMATS[schema["format"]]] if schema.get("format") in _FORMATS else []
    texts = [text.ljust(shortest, text[-1])[:longest] for text in (*formatted, *_TEXTS)]
    matching = usable_shape({"pattern": schema["pattern"]}) if "pattern" in schema else None
    return next(filter(matching.accepts, texts), texts[0]) if matching else texts[0]
