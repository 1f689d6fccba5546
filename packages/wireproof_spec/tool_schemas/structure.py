"""Finding the subschemas of a schema, and what its references point at."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any
from urllib.parse import unquote, urljoin

from wireproof_spec.schema import Schema, pointer_to

_IN_PLACE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies")
_DEFINITIONS = ("$defs", "definitions")
_MAPS = frozenset(("properties", "patternProperties", "dependentSchemas", "dependencies", *_DEFINITIONS))
_APPLICATORS = _MAPS | {
    *_IN_PLACE,
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames", "contentSchema"),
}
_NAMELESS = "https://schema.invalid/"  # the base of a schema that has no $id
_MOST_STEPS = 50_000


def children(schema: Schema) -> Iterator[tuple[list[str | int], Schema]]:
    """The subschemas directly beneath, each with the path to it. Data, such as a `default`, is not among them."""
    for keyword, value in schema.items():
        if keyword not in _APPLICATORS:
            continue
        if isinstance(value, list):
            for index, one in enumerate(value):
                if isinstance(one, dict):
                    yield [keyword, index], one
        elif isinstance(value, dict) and keyword in _MAPS:
            yield from (([keyword, name], one) for name, one in value.items() if isinstance(one, dict))
        elif isinstance(value, dict):
            yield [keyword], value


def subschemas(schema: Any, pointer: str = "") -> Iterator[tuple[str, Schema]]:
    """The schema and all beneath it, each with its JSON pointer."""
    if isinstance(schema, dict):
        yield pointer, schema
        for path, child in children(schema):
            yield from subschemas(child, pointer + pointer_to(path))


def mentioning(word: str, schema: Any) -> Iterator[tuple[str, Schema]]:
    """`subschemas`, or nothing if the word is nowhere in the schema: a far quicker answer for most."""
    return subschemas(schema if word in repr(schema) else None)


class References:
    """Resolves `$ref`s within one document, by pointer, anchor and `$id`."""

    def __init__(self, root: Any) -> None:
        self.root = root

    def is_remote(self, holder: Schema) -> bool:
        return self._address(holder)[0] not in self._index[0]

    def target(self, holder: Schema) -> Any:
        """The schema that `holder["$ref"]` names; None if this document has none."""
        resource, fragment = self._address(holder)
        named = self._index[0]
        if not fragment.startswith("/"):
            return named.get(f"{resource}#{fragment}" if fragment else resource)
        found = named.get(resource)
        for step in fragment.split("/")[1:]:
            if isinstance(found, list):
                found = {str(index): item for index, item in enumerate(found)}
            found = found.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(found, dict) else None
        return found if isinstance(found, dict | bool) else None

    def recursions(self) -> int | None:
        """In how many places it leads back into itself. None if a reference loops in place or fans out too far."""
        steps = found = 0

        def unfold(schema: Any, open_here: frozenset[int], open_above: frozenset[int]) -> bool:
            nonlocal steps, found
            steps += 1
            if steps > _MOST_STEPS or id(schema) in open_here or len(open_above) > 150:
                return False
            if not isinstance(schema, dict) or id(schema) in open_above:
                found += isinstance(schema, dict)
                return True
            here, above = open_here | {id(schema)}, open_above | {id(schema)}
            if "$dynamicRef" in schema or "$recursiveRef" in schema:
                return False
            if isinstance(schema.get("$ref"), str) and not unfold(self.target(schema), here, above):
                return False
            return all(
                unfold(child, here if path[0] in _IN_PLACE else frozenset(), above)
                for path, child in children(schema)
                if path[0] not in _DEFINITIONS
            )

        return found if unfold(self.root, frozenset(), frozenset()) else None

    def _address(self, holder: Schema) -> tuple[str, str]:
        base = self._index[1].get(id(holder), _NAMELESS)
        resource, _, fragment = str(holder["$ref"]).partition("#")
        return _joined(base, resource), unquote(fragment)

    @cached_property
    def _index(self) -> tuple[dict[str, Any], dict[int, str]]:
        """Subschemas by address, and the base address of each."""
        named: dict[str, Any] = {_NAMELESS: self.root}
        bases: dict[int, str] = {}
        pending = [(self.root, _NAMELESS)] if isinstance(self.root, dict) else []
        while pending:
            schema, base = pending.pop()
            own_id = schema.get("$id", schema.get("id"))
            resource, _, anchor = own_id.partition("#") if isinstance(own_id, str) else ("", "", "")
            if resource:
                base = _joined(base, resource)
                named[base] = schema
            for name in filter(None, (anchor, schema.get("$anchor"), schema.get("$dynamicAnchor"))):
                named[f"{base}#{name}"] = schema
            bases[id(schema)] = base
            pending += [(child, base) for _, child in children(schema)]
        return named, bases


def _joined(base: str, reference: str) -> str:
    try:
        return urljoin(base, reference) if reference else base
    except ValueError:
        return reference
