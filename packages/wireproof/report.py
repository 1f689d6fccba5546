"""The report: what a run found, as it is stored and as the library returns it."""

import json
import os
from dataclasses import dataclass, field
from typing import Any, Literal

from wireproof.checks import Citation
from wireproof.terms import Allow, EvidenceKind, Level, Owner, Status, Verdict
lazy from wireproof.baseline import Baseline


@dataclass(frozen=True)
class Case:
    name: str
    status: Status
    evidence: str


@dataclass(frozen=True)
class TraceEntry:
    request: str | None
    reply: str | None
    failure: str | None = None


@dataclass(frozen=True)
class Result:
    id: str
    status: Status
    level: Level
    owner: Owner | None
    evidence: str
    evidence_kind: EvidenceKind
    expected: str | None
    observed: str | None
    cases: list[Case]
    spec: Citation
    rerun: str
    duration_ms: int
    trace: list[TraceEntry]
    rule: str = ""
    fix: str | None = None
    group: str | None = None
    core: bool = False
    stderr: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class ProviderInfo:
    name: str | None = None
    version: str | None = None


@dataclass(frozen=True)
class RunRecord:
    wireproof: str
    started: str
    duration_ms: int
    os: str
    arch: str
    transport: str
    provider: ProviderInfo
    source_revision: str | None
    revisions: list[str]
    allow: Allow
    command: str
    strict: bool = False
    seed: int = 0


@dataclass(frozen=True)
class Known:
    """An entry of a baseline: a check that is known to end with this status."""

    id: str
    status: Literal["fail", "warn", "not_tested"] = "fail"
    reason: str | None = None


@dataclass(frozen=True, kw_only=True)
class Report:
    """What one run found.

    reason: why an `untested` run says nothing.
    cut_short: why the run stopped before every check had its turn.
    baseline: the known failures that the exit code allows for, if a baseline was applied.
    details: what is particular to the protocol.
    """

    format: Literal["wireproof-report/1"] = "wireproof-report/1"
    protocol: str
    target: str
    verdict: Verdict
    reason: str | None = None
    cut_short: str | None = None
    counts: dict[Status, int]
    run: RunRecord
    results: list[Result]
    baseline: list[Known] | None = None
    notes: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)

    def __getitem__(self, id: str) -> Result:
        for result in self.results:
            if result.id == id:
                return result
        raise KeyError(id)

    def having(self, *statuses: Status | str) -> list[Result]:
        return [result for result in self.results if result.status in statuses]

    @property
    def failures(self) -> list[Result]:
        return self.having(Status.FAIL)

    def with_baseline(self, path: str | os.PathLike[str]) -> Report:
        """The same results, with `passed` and `exit_code` allowing for the known failures that a file lists."""
        return Baseline.read(path, self.protocol).applied(self)

    def counts_against(self, result: Result) -> bool:
        """Whether a result fails the run, unless a baseline lists it."""
        if result.status is Status.FAIL and result.owner in (Owner.PROVIDER, Owner.CONSUMER):
            return True
        if result.status is Status.NOT_TESTED and result.core:
            return True
        return self.run.strict and result.status in (Status.FAIL, Status.WARN, Status.NOT_TESTED)

    def known(self, result: Result) -> Known | None:
        """The entry of the baseline that accounts for a result. A known failure may soften to a warning."""
        for entry in self.baseline or ():
            softened = entry.status == "fail" and result.status is Status.WARN
            if entry.id == result.id and (entry.status == result.status or softened):
                return entry
        return None

    @property
    def unexpected(self) -> list[Result]:
        """The results that fail the run, and that no baseline accounts for."""
        return [result for result in self.results if self.counts_against(result) and not self.known(result)]

    @property
    def stale(self) -> list[Result]:
        """The checks that the baseline lists and that now pass."""
        listed = {entry.id for entry in self.baseline or ()}
        return [result for result in self.having(Status.PASS) if result.id in listed]

    @property
    def exit_code(self) -> int:
        if self.having(Status.ERROR):
            return 3
        if self.verdict is Verdict.UNTESTED:
            return 2
        if self.unexpected or self.stale:
            return 1
        return 2 if self.cut_short else 0  # a known failure must not hide that the rest never ran

    @property
    def passed(self) -> bool:
        return self.exit_code == 0

    def to_json(self) -> str:
        return json.dumps(self, default=vars, indent=2) + "\n"


def tally(results: list[Result]) -> dict[Status, int]:
    return {status: sum(result.status is status for result in results) for status in Status}


def verdict_of(results: list[Result], reason: str | None) -> Verdict:
    if any(result.status is Status.FAIL and result.owner is Owner.PROVIDER for result in results):
        return Verdict.NONCONFORMANT
    if reason:
        return Verdict.UNTESTED
    if any(result.status in (Status.FAIL, Status.NOT_TESTED, Status.ERROR) for result in results):
        return Verdict.INCOMPLETE
    return Verdict.CONFORMANT
