"""Rules about a provider's schemas, which may be hostile."""

import json
from random import Random

import jsonschema
import pytest

from wireproof_spec.tool_schemas.arguments import invalid_arguments, valid_arguments
from wireproof_spec.tool_schemas.portability import array_items_advice, name_advice
from wireproof_spec.tool_schemas.validity import (
    DIALECTS,
    DRAFT_7,
    DRAFT_2020,
    considered_problem,
    is_quickly_accepted,
    schema_problem,
    unresolved_references,
    usable_shape,
)

KEYWORDS = """type properties required items prefixItems enum const minimum exclusiveMinimum multipleOf minLength
pattern format additionalProperties anyOf not $defs definitions dependencies dependentRequired description
uniqueItems examples $anchor if""".split()  # noqa: SIM905
VALUES = [None, True, -1, 0, 2, 1.5, "string", "str", [], ["a"], ["a", "a"], [{}], {}, {"a": {}}, {"a": 1}, {"type": 1}]


def of(member, **more):
    return {"type": "object", "properties": {"x": member}, "required": ["x"], **more}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_what_is_quickly_accepted_is_accepted_by_jsonschema_too(dialect):
    random, accepted = Random(dialect), 0
    for keyword in KEYWORDS:
        for value in VALUES:
            schema = random.choice([lambda one: one, of])({keyword: value})
            if is_quickly_accepted(schema, dialect):
                accepted += 1
                assert considered_problem(schema, dialect) is None, schema
    assert 50 < accepted < len(KEYWORDS) * len(VALUES) - 50


def test_the_dialect_decides():
    tuples = of({"type": "array", "items": [{"type": "string"}]})
    assert schema_problem(tuples).pointer == "/properties/x/items"
    assert schema_problem(tuples, (DRAFT_2020, DRAFT_7)) is None
    assert schema_problem(tuples | {"$schema": "https://json-schema.org/draft-07/schema"}) is None
    assert schema_problem({"$schema": "https://dialect.invalid/", "type": 5}) is None


@pytest.mark.parametrize(
    ("reference", "unresolved"),
    [
        ("#", []),
        ("#/$defs/a%20b", []),
        ("#named", []),
        ("inner.json", []),
        ("inner.json#/properties/y", []),
        ("#/$defs/none", [False]),
        ("#/required/0", [False]),
        ("https://schemas.invalid/x.json", [True]),
    ],
)
def test_references_resolve_by_pointer_anchor_and_id(reference, unresolved):
    definitions = {"a b": {"$anchor": "named"}, "c": {"$id": "inner.json", "properties": {"y": {}}}}
    schema = of({"$ref": reference}, **{"$defs": definitions})
    assert [one.is_remote for one in unresolved_references(schema)] == unresolved


@pytest.mark.parametrize(
    "member",
    [
        {"type": "string", "minLength": 30},
        {"type": "string", "pattern": "^[A-Z]{3}$"},
        {"type": "integer", "exclusiveMinimum": 10, "multipleOf": 5},
        {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
        {"type": "integer", "default": "many"},
        {"type": ["null", "boolean"]},
        {"type": "array", "items": {"enum": [3]}, "minItems": 2},
        {"anyOf": [{"$ref": "#"}, {"type": "null"}]},
        {"allOf": [of({"const": 1}), {"required": ["y"]}]},
    ],
)
def test_arguments_are_valid_or_invalid_by_a_second_opinion(member):
    judge = jsonschema.Draft202012Validator(of(member))
    assert judge.is_valid(valid_arguments(of(member)))
    assert {judge.is_valid(one.arguments) for one in invalid_arguments(of(member))} <= {False}


def test_a_wait_is_as_short_as_it_may_be():
    schema = {"type": "object", "properties": {"duration": {"type": "number", "default": 10}, "n": {"type": "number"}}}
    assert valid_arguments(schema) == {"duration": 0}


def fanning(levels):
    pairs = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(levels)}
    return of({"$ref": "#/$defs/d0"}, **{"$defs": pairs | {f"d{levels}": {"type": "string"}}})


@pytest.mark.parametrize(
    "schema",
    [
        fanning(60),
        of({"$ref": "#/properties/x"}),
        of({"$ref": "#"}),
        of({"type": "array", "minItems": 10**9}),
        of({"type": "string", "minLength": 10**12}),
        of({"type": "string", "minLength": 60, "pattern": "^(a+)+b$"}),
        of({"type": "integer", "minimum": 10**400, "multipleOf": 0.7, "maximum": 0}),
        of({"$ref": "https://schemas.invalid/x.json"}),
        of({"properties": []}),
    ],
)
def test_a_hostile_schema_yields_no_arguments_and_no_stall(schema):
    assert valid_arguments(schema) is None


def test_a_backtracking_pattern_gives_no_verdict():
    assert usable_shape({"pattern": "^(?=a)(a+)+\\1$"}).accepts("a" * 60 + "!")


@pytest.mark.parametrize("combinator", ["anyOf", "allOf"])
def test_a_schema_that_branches_as_it_recurs_judges_deep_documents(combinator):
    branch = {"type": "array", "items": {"$ref": "#"}}
    shape = usable_shape({combinator: [branch, dict(branch, maxItems=1)]})
    assert shape.accepts(json.loads("[" * 60 + "]" * 60))
    assert not shape.accepts(json.loads("[" * 60 + "1" + "]" * 60))


def test_advice_names_who_refuses():
    assert name_advice("a" * 64) is None
    assert name_advice("a" * 65).refused_by == "Claude Desktop"
    assert array_items_advice(of({"default": {"type": "array"}})) is None
