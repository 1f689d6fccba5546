"""Writing JSON Schemas briefly, and saying plainly how a document departs from one."""

import json
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple, cast

lazy import jsonschema_rs

Schema = dict[str, Any]

ANY: Schema = {}
STRING: Schema = {"type": "string"}
NON_EMPTY: Schema = {"type": "string", "minLength": 1}
BOOLEAN: Schema = {"type": "boolean"}
NUMBER: Schema = {"type": "number"}
INTEGER: Schema = {"type": "integer"}
COUNT: Schema = {"type": "integer", "minimum": 0}
OBJECT: Schema = {"type": "object"}


def record(required: Mapping[str, Schema], optional: Mapping[str, Schema] | None = None, **keywords: Any) -> Schema:
    """An object that is open to unknown members unless `additionalProperties` says otherwise."""
    schema: Schema = {"type": "object", "properties": {**required, **(optional or {})}, **keywords}
    return schema | {"required": list(required)} if required else schema


def array(items: Schema, **keywords: Any) -> Schema:
    return {"type": "array", "items": items, **keywords}


def one_of(*values: object) -> Schema:
    return {"enum": list(values)}


def matching(pattern: str) -> Schema:
    return {"type": "string", "pattern": pattern}


def nullable(schema: Schema) -> Schema:
    return schema | {"type": [schema["type"], "null"]}


class Problem(NamedTuple):
    """Where a document departs from its schema. For a missing member, `pointer` is where it should be."""

    pointer: str
    value: Any
    expected: str
    is_missing: bool = False

    @property
    def where(self) -> str:
        return self.pointer or "the document"


class Shape:
    """A schema, compiled on first use. It never fetches a `$ref`, and it asserts `format`."""

    def __init__(self, schema: Schema | bool) -> None:
        self.schema = schema

    @cached_property
    def _validator(self) -> jsonschema_rs.Validator:
        return jsonschema_rs.validator_for(self.schema, validate_formats=True, offline=True)

    def accepts(self, document: Any) -> bool:
        return next(self.problems(document), None) is None

    def first_problem(self, document: Any) -> Problem | None:
        return next(self.problems(document), None)

    def problems(self, document: Any) -> Iterator[Problem]:
        try:
            errors = [] if self._validator.is_valid(document) else list(self._validator.iter_errors(document))
        except UnicodeEncodeError:  # a lone surrogate is lawful JSON, but Rust cannot hold it
            yield from self.problems(json.loads(json.dumps(document, ensure_ascii=False).encode(errors="replace")))
            return
        # A pattern that ran into the backtracking limit has no `pattern` fact, and says nothing about the document.
        yield from (_describe(one) for one in errors if one.kind.name != "pattern" or "pattern" in one.kind.as_dict())


def pointer_to(path: list[str | int]) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


_EXPECTED = {
    "minimum": "at least {limit}",
    "maximum": "at most {limit}",
    "exclusiveMinimum": "more than {limit}",
    "exclusiveMaximum": "less than {limit}",
    "minLength": "at least {limit} character(s)",
    "maxLength": "at most {limit} character(s)",
    "minItems": "at least {limit} item(s)",
    "maxItems": "at most {limit} item(s)",
    "pattern": "text matching {pattern}",
    "format": "a valid {format}",
    "uniqueItems": "no repeated item",
    "anyOf": "one of the allowed forms",
    "oneOf": "exactly one of the allowed forms",
    "not": "no such value here",
    "falseSchema": "no such value here",
}


def _describe(error: jsonschema_rs.ValidationError) -> Problem:
    keyword, facts = error.kind.name, error.kind.as_dict()
    if keyword == "required":
        return Problem(pointer_to([*error.instance_path, facts["property"]]), None, "a value", is_missing=True)
    if keyword == "type":
        expected = " or ".join(
            name if name == "null" else f"{'an' if name[0] in 'aio' else 'a'} {name}" for name in facts["types"]
        )
    elif keyword == "enum":
        expected = "one of " + ", ".join(map(json.dumps, facts["options"]))
    elif keyword == "const":
        expected = json.dumps(facts["expected_value"])
    elif keyword in ("additionalProperties", "unevaluatedProperties"):
        name = facts["unexpected"][0]
        return Problem(
            pointer_to([*error.instance_path, name]), cast(Schema, error.instance)[name], "no member of this name"
        )
    else:
        expected = _EXPECTED.get(keyword, f"what the schema's {keyword} allows").format_map(facts)
    return Problem(pointer_to(error.instance_path), error.instance, expected)
