"""The report: what a run found, as it is stored and as the library returns it."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

from wireproof.checks import Citation
from wireproof.terms import Allow, EvidenceKind, Level, Owner, Status, Verdict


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


@dataclass(frozen=True, kw_only=True)
class Report:
    """`reason` says why an `untested` run says nothing. `details` holds what is particular to the protocol."""

    format: Literal["wireproof-report/1"] = "wireproof-report/1"
    protocol: str
    target: str
    verdict: Verdict
    reason: str | None = None
    counts: dict[Status, int]
    run: RunRecord
    results: list[Result]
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

    @property
    def exit_code(self) -> int:
        if self.having(Status.ERROR):
            return 3
        if self.verdict is Verdict.UNTESTED:
            return 2
        blamed = any(result.owner in (Owner.PROVIDER, Owner.CONSUMER) for result in self.failures)
        imperfect = self.having(Status.FAIL, Status.WARN, Status.NOT_TESTED)
        return int(blamed or (self.run.strict and bool(imperfect)))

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
