"""The arguments with which tools are tried."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from wireproof.rawjson import JsonObject, is_number, list_at, object_at
from wireproof_spec.tool_schemas.arguments import invalid_arguments, valid_arguments
from wireproof_spec.tool_schemas.validity import DRAFT_7, DRAFT_2020, usable_shape
from wireproof_suite.webmcp.lane import Control, Kind, PageTool

DIALECTS = (DRAFT_2020, DRAFT_7)
_CALENDAR_TYPES = ("date", "datetime-local", "month", "time", "week")
_FORM_VALUES = {
    "checkbox": True,
    "color": "#336699",
    "datetime-local": "2024-01-15T12:00",
    "email": "test@wireproof.invalid",
    "month": "2024-01",
    "tel": "2025550100",
    "time": "12:00",
    "url": "https://wireproof.invalid/",
    "week": "2024-W03",
}


def least_and_full(tool: PageTool) -> list[JsonObject]:
    """The required members alone, then every member. Empty if nothing that fits the schema could be built."""
    schema = _fillable(tool) if tool.kind is Kind.FORM else tool.input_schema or {}
    least = valid_arguments(schema, DIALECTS)
    if least is None:
        return []
    full = valid_arguments(schema, DIALECTS, also=[*object_at(schema, "properties")])
    return [least] if full in (None, least) else [least, full or {}]


def flawed(tool: PageTool) -> list[tuple[JsonObject, str]]:
    """Arguments with one flaw each, of each kind at most one; and the flaw, which reads on from "arguments that"."""
    found = {one.omits: one for one in reversed(list(invalid_arguments(tool.input_schema, DIALECTS)))}
    shape, valid = usable_shape(tool.input_schema, DIALECTS), valid_arguments(tool.input_schema, DIALECTS)
    flaws = [(found[omits].arguments, found[omits].flaw) for omits in (True, False) if omits in found]
    for values in (_outside_enum, _out_of_range) if shape and valid is not None else ():
        tries = (
            ((valid or {}) | {name: value}, f"give {name[:60]!r} {what}")
            for name, member in object_at(tool.input_schema, "properties").items()
            for value, what in values(member)
        )
        flaws += islice((one for one in tries if shape and not shape.accepts(one[0])), 1)
    return flaws


def _outside_enum(member: Any) -> Iterator[tuple[Any, str]]:
    if list_at(member, "enum"):
        yield "wireproof", "a value outside its enum"


def _out_of_range(member: Any) -> Iterator[tuple[Any, str]]:
    for keyword, step in (("minimum", -1), ("maximum", 1)):
        if is_number(bound := object_at(member).get(keyword)):
            yield bound + step, f"a value beyond its {keyword}"


def _fillable(tool: PageTool) -> JsonObject:
    """A form's schema leaves out much of what its controls demand."""
    members = object_at(tool.input_schema, "properties").items()
    properties = {name: _control(tool.controls.get(name, Control()), object_at(member)) for name, member in members}
    return object_at(tool.input_schema) | {"properties": properties}


def _control(control: Control, member: JsonObject) -> JsonObject:
    if choices := [choice for choice in list_at(member, "enum") if choice != ""]:  # "" is a placeholder option
        return {"enum": choices}
    is_plain = member.get("type") != "array" and "pattern" not in member
    if control.bound and control.type in _CALENDAR_TYPES:
        return {"enum": [control.bound]}
    value = _FORM_VALUES.get(control.type or "")
    return member | {"examples": [value]} if value and is_plain else member
