"""What is kept of each report: a line, so that memory does not grow with the providers' traffic."""

from collections import Counter
from dataclasses import dataclass

from wireproof.report import Report
from wireproof.terms import Owner, Status, Verdict
from wireproof.text import clip

_WORST_FIRST = (Verdict.NONCONFORMANT, Verdict.UNTESTED, Verdict.INCOMPLETE, Verdict.CONFORMANT)


@dataclass(frozen=True)
class Row:
    name: str
    protocol: str
    verdict: Verdict
    exit_code: int
    counts: dict[Status, int]
    failures: list[str]
    reason: str | None
    report: str  # its JSON report, relative to the output folder


@dataclass(frozen=True)
class Fault:
    protocol: str
    id: str
    rule: str
    providers: int


class Summary:
    def __init__(self, names: list[str]) -> None:
        self._order = {name: position for position, name in enumerate(names)}
        self._rows: dict[str, Row] = {}
        self._faults: Counter[tuple[str, str, str]] = Counter()

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, name: str, report: Report, file: str) -> None:
        failures = [result for result in report.failures if result.owner is Owner.PROVIDER]
        self._faults.update((report.protocol, result.id, result.rule) for result in failures)
        ids, reason = [result.id for result in failures], report.reason and clip(report.reason, 300)
        self._rows[name] = Row(
            name, report.protocol, report.verdict, report.exit_code, report.counts, ids, reason, file
        )

    @property
    def rows(self) -> list[Row]:
        """The worst first, then as the file lists them."""
        return sorted(self._rows.values(), key=lambda row: (_WORST_FIRST.index(row.verdict), self._order[row.name]))

    @property
    def verdicts(self) -> dict[Verdict, int]:
        return {verdict: sum(row.verdict is verdict for row in self._rows.values()) for verdict in _WORST_FIRST}

    @property
    def faults(self) -> list[Fault]:
        """The commonest first."""
        faults = [Fault(*check, providers) for check, providers in self._faults.items()]
        return sorted(faults, key=lambda fault: (-fault.providers, fault.protocol, fault.id))

    @property
    def exit_code(self) -> int:
        """A failure outranks a target that could not be tested."""
        codes = {row.exit_code for row in self._rows.values()}
        return next((code for code in (3, 1, 2) if code in codes), 0)
