"""Finding suites, providers, modes and commands through entry points, ours exactly as a third party's."""

from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import Any, cast

from wireproof.errors import UsageError, unknown
lazy from wireproof.proof.modes import Modes
lazy from wireproof.suite import Suite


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


def suite_for(protocol: str) -> Suite:
    return cast("Suite", _load("suites", protocol))


def provider_for(protocol: str) -> type[Any]:
    return cast("type[Any]", _load("providers", protocol))


def modes_for(protocol: str) -> Modes:
    return cast("Modes", _load("modes", protocol))


def offering(command: str) -> list[str]:
    """The protocols that serve a command such as `validate`, each registered as "PROTOCOL.COMMAND"."""
    return sorted(name.rpartition(".")[0] for name in _group("commands").names if name.endswith(f".{command}"))


def command_for(protocol: str, command: str) -> Any:
    """Apart from the suite, so that it does not wait for every check and a transport to be imported."""
    if protocol in offering(command):
        return _load("commands", f"{protocol}.{command}")
    if protocol not in protocols():
        raise unknown("protocol", protocol, protocols())
    raise UsageError(f"{protocol} has no `{command}`; it exists for {', '.join(offering(command))}")
