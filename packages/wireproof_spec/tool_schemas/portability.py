"""Lawful names and schemas that model vendors refuse, often with every other tool of the same provider.

The limits are those in the vendors' error messages, and change when they do.
"""

import re
from typing import Any, NamedTuple

from wireproof_spec.tool_schemas.structure import mentioning

_PORTABLE_NAME = re.compile(r"[a-zA-Z0-9_-]+")


class Advice(NamedTuple):
    problem: str  # reads on from the tool's name
    expected: str
    refused_by: str

    def __str__(self) -> str:
        return f"{self.problem}, which is refused by {self.refused_by}"


def name_advice(name: str) -> Advice | None:
    expected = "1 to 64 of a-z A-Z 0-9 _ -"
    if not _PORTABLE_NAME.fullmatch(name):
        problem = "has a name with a character outside a-z A-Z 0-9 _ -" if name else "has an empty name"
        return Advice(problem, expected, "the Anthropic API, the OpenAI API and Claude Desktop")
    if len(name) > 64:
        refusers = "Claude Desktop and the Anthropic API" if len(name) > 128 else "Claude Desktop"
        return Advice(f"has a name of {len(name)} characters", expected, refusers)
    return None


def root_combinator_advice(schema: Any) -> Advice | None:
    for keyword in ("oneOf", "anyOf", "allOf"):
        if isinstance(schema, dict) and keyword in schema:
            return Advice(
                f"has {keyword} at the root of its input schema", "a plain object at the root", "the Anthropic API"
            )
    return None


def array_items_advice(schema: Any) -> Advice | None:
    for pointer, part in mentioning("array", schema):
        kind = part.get("type")
        if (kind == "array" or (isinstance(kind, list) and "array" in kind)) and "items" not in part:
            problem = f"has an array without items at {pointer[:200] or 'the root'}"
            return Advice(problem, "an items schema", "the OpenAI API and VS Code Copilot")
    return None
