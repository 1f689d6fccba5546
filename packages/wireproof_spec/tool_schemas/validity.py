"""Whether a provider's schema is a valid schema, and validating against one that is."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

lazy import jsonschema_rs
lazy from jsonschema import validators
lazy from jsonschema.exceptions import best_match
lazy from referencing import Registry

from wireproof_spec.schema import Problem, Shape, pointer_to
from wireproof_spec.tool_schemas.structure import References, mentioning

DRAFT_2020 = "https://json-schema.org/draft/2020-12/schema"
DRAFT_7 = "http://json-schema.org/draft-07/schema#"
DIALECTS = {
    DRAFT_2020: "2020-12",
    "https://json-schema.org/draft/2019-09/schema": "2019-09",
    DRAFT_7: "draft-07",
    "http://json-schema.org/draft-06/schema#": "draft-06",
    "http://json-schema.org/draft-04/schema#": "draft-04",
}
_BY_LOOSE_NAME = {uri.partition(":")[2].rstrip("#"): uri for uri in DIALECTS}
_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_MOST_BRANCHES = 2_000


class Reference(NamedTuple):
    pointer: str
    target: str
    is_remote: bool  # it names another document; otherwise it dangles


def dialects_of(schema: Any, default: Sequence[str] = (DRAFT_2020,)) -> Sequence[str]:
    """The dialect that it declares, else the default ones. Empty if it declares one that we do not know."""
    declared = schema.get("$schema") if isinstance(schema, dict) else None
    if not isinstance(declared, str):
        return default
    known = _BY_LOOSE_NAME.get(declared.partition(":")[2].rstrip("#"))
    return [known] if known else []


def schema_problem(schema: Any, default: Sequence[str] = (DRAFT_2020,)) -> Problem | None:
    """Where it breaks its dialect's metaschema. With several default dialects, any one may accept it."""
    dialects = dialects_of(schema, default)
    if not dialects or any(is_quickly_accepted(schema, dialect) for dialect in dialects):
        return None
    problems = [considered_problem(schema, dialect) for dialect in dialects]
    return problems[0] if all(problems) else None


def is_quickly_accepted(schema: Any, dialect: str) -> bool:
    try:
        return isinstance(schema, dict) and jsonschema_rs.meta.is_valid(_in_dialect(schema, dialect))
    except ValueError:  # such as a lone surrogate
        return False


def considered_problem(schema: Any, dialect: str) -> Problem | None:
    """The verdict of `jsonschema`, which is slow to import. Formats are not asserted: patterns are not Python's."""
    judge = validators.validator_for({"$schema": dialect})
    try:
        error = best_match(judge(judge.META_SCHEMA, registry=Registry()).iter_errors(schema))
    except RecursionError:
        return None
    if error is None:
        return None
    path = list(error.absolute_path)
    wanted = error.validator_value
    if error.validator == "type":
        expected = " or ".join([wanted] if isinstance(wanted, str) else wanted)
        expected = (
            "a schema" if expected == "object or boolean" else f"{'an' if expected[0] in 'aio' else 'a'} {expected}"
        )
    else:
        expected = f"what {DIALECTS[dialect]} allows there ({error.validator}: {json.dumps(wanted)[:80]})"
    if "type" in path[-2:] and error.validator in ("enum", "anyOf"):
        expected = "one of " + ", ".join(_TYPES)
    return Problem(pointer_to(path), error.instance, expected)


def unresolved_references(schema: Any) -> Iterator[Reference]:
    references = References(schema)
    for pointer, holder in mentioning("$ref", schema):
        if isinstance(holder.get("$ref"), str) and references.target(holder) is None:
            yield Reference(f"{pointer}/$ref", holder["$ref"], references.is_remote(holder))


class _UntrustedShape(Shape):
    def __init__(self, schema: dict[str, Any], recursions: int) -> None:
        super().__init__(schema)
        self._recursions = recursions

    def problems(self, document: Any) -> Iterator[Problem]:
        """Finding where a document departs from a schema that branches as it recurs takes exponential time."""
        if self._recursions < 2 or self._recursions ** _depth(document) <= _MOST_BRANCHES:
            yield from super().problems(document)
        elif not self._validator.is_valid(
            json.loads(json.dumps(document, ensure_ascii=False).encode(errors="replace"))
        ):
            yield Problem("", document, "what its recursive schema allows")

    @cached_property
    def _validator(self) -> jsonschema_rs.Validator:
        # The linear engine cannot stall. It has no lookaround, so such a pattern gets a bounded backtracking one.
        engines = (jsonschema_rs.RegexOptions(), jsonschema_rs.FancyRegexOptions(backtrack_limit=20_000))
        try:
            return jsonschema_rs.validator_for(
                self.schema, validate_formats=False, offline=True, pattern_options=engines[0]
            )
        except ValueError:
            return jsonschema_rs.validator_for(
                self.schema, validate_formats=False, offline=True, pattern_options=engines[1]
            )


def usable_shape(schema: Any, default: Sequence[str] = (DRAFT_2020,)) -> Shape | None:
    """A validator for a provider's schema, with `format` as a mere annotation.

    None if the schema is invalid, refers outside itself, or could take unbounded time.
    """
    if not isinstance(schema, dict) or (recursions := References(schema).recursions()) is None:
        return None
    for dialect in dialects_of(schema, default):
        shape = _UntrustedShape(_in_dialect(schema, dialect), recursions)
        try:
            shape._validator  # noqa: B018
        except ValueError, jsonschema_rs.ReferencingError:
            continue
        return shape
    return None


def _depth(value: Any) -> int:
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    return 0 if members is None else 1 + max(map(_depth, members), default=0)


def _in_dialect(schema: dict[str, Any], dialect: str) -> dict[str, Any]:
    return schema | {"$schema": dialect} if isinstance(schema.get("$schema", ""), str) else schema
