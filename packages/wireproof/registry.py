"""Finding suites, providers and modes through entry points, ours exactly as a third party's."""

from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import TYPE_CHECKING, Any, cast

from wireproof.errors import unknown

if TYPE_CHECKING:
    from wireproof.proof.modes import Modes
    from wireproof.suite import Suite


@cache
def _group(kind: str) -> EntryPoints:
    return entry_points(group=f"wireproof.{kind}")


def _load(kind: str, protocol: str) -> Any:
    group = _group(kind)
    if protocol not in group.names:
        raise unknown("protocol", protocol, group.names)
    return group[protocol].load()


def protocols(kind: str = "suites") -> list[str]:
    """The protocols that have registered one of "suites", "providers" or "modes"."""
    return sorted(_group(kind).names)


def suite_for(protocol: str) -> "Suite":
    return cast("Suite", _load("suites", protocol))


def provider_for(protocol: str) -> type[Any]:
    return cast("type[Any]", _load("providers", protocol))


def modes_for(protocol: str) -> "Modes":
    return cast("Modes", _load("modes", protocol))
