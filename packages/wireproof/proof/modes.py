"""Declaring broken modes and honest variants."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import ModuleType
from typing import Any

from wireproof.errors import unknown
from wireproof.terms import Owner, Verdict
lazy from wireproof.hosting import transports_of
lazy from wireproof.settings import Settings

Stage = Callable[["Mode", str, "Settings"], AbstractAsyncContextManager["Settings"]]

HONEST = "honest"


@dataclass(frozen=True)
class Mode:
    """One configuration of a provider, and exactly what a run against it must find."""

    name: str
    provider: type[Any]
    fails: Mapping[str, str] = field(default_factory=dict)
    warns: Mapping[str, str] = field(default_factory=dict)
    untested: Mapping[str, str] = field(default_factory=dict)
    owner: Owner = Owner.PROVIDER
    verdict: Verdict | None = None
    transports: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    serve: tuple[str, ...] = ()
    process: bool = False
    is_honest: bool = False

    @property
    def trips(self) -> dict[str, str]:
        return {**self.fails, **self.warns}

    @property
    def summary(self) -> str:
        return " ".join((inspect.getdoc(self.provider) or "").split("\n\n")[0].split())


def evidence_matches(declared: str, evidence: str) -> bool:
    """Whether the evidence contains the declared text, where `…` stands for anything."""
    return re.search(".*".join(map(re.escape, declared.split("…"))), evidence) is not None


def misbehaviour[Provider: type](
    name: str,
    *,
    trips: Mapping[str, str] | None = None,
    warns: Mapping[str, str] | None = None,
    untested: Mapping[str, str] | None = None,
    owner: Owner = Owner.PROVIDER,
    verdict: Verdict | None = None,
    transports: tuple[str, ...] = (),
    needs: tuple[str, ...] = (),
    serve: tuple[str, ...] = (),
    process: bool = False,
) -> Callable[[Provider], Provider]:
    """Declare a subclass of the honest provider as a broken mode. Its docstring says what it does wrong.

    trips, warns: every check that fails, or warns, with text that its evidence contains.
    untested: checks that must be `not_tested`, with such text.
    owner, verdict: who is blamed for each failure; the verdict, where it is the point of the mode.
    transports: where the fault exists, if not everywhere.
    needs, serve: further arguments to `run`, and to `serve`.
    process: the fault is in the process itself, so the proof starts a real one.
    """
    found = (trips or {}, warns or {}, untested or {})
    return _declare(lambda cls: Mode(name, cls, *found, owner, verdict, transports, needs, serve, process))


def variant[Provider: type](
    name: str,
    *,
    transports: tuple[str, ...] = (),
    needs: tuple[str, ...] = (),
    serve: tuple[str, ...] = (),
    process: bool = False,
) -> Callable[[Provider], Provider]:
    """Declare a subclass that does something lawful but unusual. It must trip nothing."""
    return _declare(
        lambda cls: Mode(name, cls, transports=transports, needs=needs, serve=serve, process=process, is_honest=True)
    )


def _declare[Provider: type](describe: Callable[[type[Any]], Mode]) -> Callable[[Provider], Provider]:
    def declare(provider: Provider) -> Provider:
        setattr(provider, "_wireproof_mode", describe(provider))  # noqa: B010
        return provider

    return declare


@dataclass(frozen=True)
class Modes:
    """What the `wireproof.modes` entry point of a protocol names.

    honest: the reference provider.
    topics: modules that hold its modes and variants.
    transports: where a mode is proved unless it says otherwise; by default, wherever its provider can be served.
    needs: `run` arguments that every mode is proved with.
    env: variables, such as test credentials, that the proof gives both sides.
    real_time: the providers use threads, processes or a browser, so the proof may not speed up the clock.
    lacks: says what this machine lacks for the proof, such as a browser; None if nothing.
    stage: replaces how the proof brings up a mode; it yields the settings with their target.
    """

    honest: type[Any]
    topics: Sequence[ModuleType]
    transports: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    real_time: bool = False
    lacks: Callable[[], str | None] = lambda: None
    stage: Stage | None = None

    @cached_property
    def by_name(self) -> dict[str, Mode]:
        found = {HONEST: Mode(HONEST, self.honest, is_honest=True)}
        for topic in self.topics:
            for member in vars(topic).values():
                mode = vars(member).get("_wireproof_mode") if isinstance(member, type) else None
                if mode and found.setdefault(mode.name, mode) is not mode:
                    raise ValueError(f"the mode {mode.name!r} is declared twice")
        return {
            name: replace(
                mode,
                transports=mode.transports or self.transports or transports_of(mode.provider),
                needs=self.needs + mode.needs,
            )
            for name, mode in found.items()
        }

    def mode(self, name: str) -> Mode:
        if name not in self.by_name:
            raise unknown("mode", name, self.by_name)
        return self.by_name[name]
