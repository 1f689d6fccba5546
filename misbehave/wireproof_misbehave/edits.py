"""What the modes of every protocol use to spoil a reply."""

import copy
from collections.abc import Mapping
from typing import Any

DROP = sentinel("DROP")


def edited(document: dict[str, Any], edits: Mapping[str, Any]) -> dict[str, Any]:
    """A copy with the members at paths such as `tools/0/name` set, or dropped, wherever the parent exists."""
    document = copy.deepcopy(document)
    for path, value in edits.items():
        *parents, last = (step.replace("~1", "/") for step in path.split("/"))
        parent: Any = document
        for step in parents:
            parent = _child(parent, step)
        if isinstance(parent, list) and int(last) < len(parent):
            parent[int(last) : int(last) + 1] = [] if value is DROP else [value]
        elif isinstance(parent, dict) and value is DROP:
            parent.pop(last, None)
        elif isinstance(parent, dict):
            parent[last] = value
    return document


def _child(parent: Any, step: str) -> Any:
    if isinstance(parent, list):
        return parent[int(step)] if int(step) < len(parent) else None
    return parent.get(step) if isinstance(parent, dict) else None


class Crash(Exception):
    """Ends a stdio provider with status 1; over HTTP it is a bare 500."""
