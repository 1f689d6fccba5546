"""Declaring a check."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from wireproof.outcomes import Outcome
from wireproof.terms import Allow, EvidenceKind, Level

Judge = Callable[[Any], Awaitable[Outcome | str]]
Probe = Callable[[Any], Awaitable[object]]


@dataclass(frozen=True)
class Citation:
    section: str
    url: str


@dataclass(frozen=True)
class Spec:
    """Where a protocol's text lives."""

    url: str

    def section(self, section: str, path: str = "") -> Citation:
        """`path` is appended to the URL: a page, an anchor or both."""
        return Citation(section, self.url + path)


class Isolation(StrEnum):
    SHARED = "shared"  # runs beside other checks, on the session's connection
    FRESH = "fresh"  # runs beside other checks, and is given what `session.fresh()` yields
    ALONE = "alone"  # runs after those, one at a time: settings, bursts, restarts


@dataclass(frozen=True)
class Check:
    id: str
    judge: Judge
    spec: Citation
    level: Level
    fix: str
    group: str | None
    allow: Allow
    isolation: Isolation
    transports: tuple[str, ...] | None
    needs: tuple[str, ...]
    watch: bool
    probes: tuple[Probe, ...]
    always: bool
    core: bool
    replayable: bool
    kind: EvidenceKind | None

    @property
    def rule(self) -> str:
        """The docstring's first paragraph."""
        return self._paragraphs()[0]

    @property
    def probe(self) -> str:
        """The rest of the docstring: how the rule is exercised."""
        return " ".join(self._paragraphs()[1:])

    def _paragraphs(self) -> list[str]:
        return [" ".join(part.split()) for part in (inspect.getdoc(self.judge) or "").split("\n\n")]


def check(
    id: str,
    *,
    spec: Citation,
    fix: str,
    level: Level = Level.MUST,
    group: str | None = None,
    allow: Allow = Allow.READ,
    isolation: Isolation = Isolation.SHARED,
    transports: tuple[str, ...] | None = None,
    needs: tuple[str, ...] = (),
    watch: bool = False,
    probes: tuple[Probe, ...] = (),
    always: bool = False,
    core: bool = False,
    replayable: bool = True,
    kind: EvidenceKind | None = None,
) -> Callable[[Judge], Check]:
    """Declare an async function of the session as a check. Its docstring gives the rule, then the probe.

    fix: what the provider's author should do about a finding.
    group: the layer or profile that reports file it under.
    allow: the least `--allow` level at which it may run.
    transports: where it binds; elsewhere it is `not_applicable`.
    needs: checks that run first; if one does not hold, this one is not run and names it.
    watch: judges the whole run's traffic after shutdown, and sends nothing.
    probes: functions of the session that run beside the shared checks, to gather what a later check will judge.
    always: runs even when not selected, and is then reported only if it fails.
    core: without it a run says nothing, so `not_tested` here makes the verdict `untested`.
    replayable: False if it reads anything that a recording lacks, such as timing or a process's exit.
    kind: the evidence kind, where it is weaker than the transport's.
    """

    def declare(judge: Judge) -> Check:
        return Check(
            id,
            judge,
            spec,
            level,
            fix,
            group,
            allow,
            isolation,
            transports,
            needs,
            watch,
            probes,
            always,
            core,
            replayable,
            kind,
        )

    return declare
