"""Known failures, so that a team can turn the gate on before it has mended them."""

import json
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, cast

from wireproof.errors import UsageError, unknown
from wireproof.files import require_writable, write_atomically
from wireproof.report import Known, Report
from wireproof.suite import Suite
from wireproof.terms import Status, Verdict
from wireproof.text import inert
lazy from wireproof import stored


@dataclass(frozen=True, kw_only=True)
class Baseline:
    format: Literal["wireproof-baseline/1"] = "wireproof-baseline/1"
    protocol: str
    known: list[Known] = field(default_factory=list)

    @classmethod
    def read(cls, path: str | os.PathLike[str], protocol: str) -> Baseline:
        baseline = stored.parse(cls, stored.read_json(Path(path), cls.format), Path(path), extra="forbid")
        if baseline.protocol != protocol:
            raise UsageError(f"{path} is a baseline for {baseline.protocol}, not for {protocol}")
        ids = [entry.id for entry in baseline.known]
        if repeated := [id for id in ids if ids.count(id) > 1]:
            raise UsageError(f"{path} lists {repeated[0]} twice")
        return baseline

    def write(self, path: str | os.PathLike[str]) -> None:
        text = json.dumps(self, default=vars, indent=2, ensure_ascii=False) + "\n"
        write_atomically(Path(path), text)

    def applied(self, report: Report) -> Report:
        entries = [replace(entry, reason=entry.reason and inert(entry.reason)) for entry in self.known]
        return replace(report, baseline=entries)

    def updated(self, report: Report) -> Baseline:
        """Add what fails the run and drop what passes. Reasons stay, and so do checks that the run did not judge."""
        entries = {entry.id: entry for entry in self.known}
        for result in report.results:
            softened = result.status is Status.WARN and result.id in entries
            if result.status is Status.PASS:
                entries.pop(result.id, None)
            elif report.counts_against(result) or softened:
                entries[result.id] = replace(entries.get(result.id, Known(result.id)), status=cast(Any, result.status))
        return replace(self, known=list(entries.values()))


class BaselineFile:
    """A baseline as a run uses it: read and checked beforehand, applied and perhaps rewritten afterwards."""

    def __init__(self, path: str | os.PathLike[str], suite: Suite, *, update: bool = False) -> None:
        self._path = Path(path)
        self._update = update
        if update:
            require_writable(self._path)
        is_new = not os.path.exists(path)
        if is_new and not update:
            raise UsageError(f"cannot read {path}: there is no such baseline; --update-baseline writes one")
        self._baseline = Baseline(protocol=suite.name) if is_new else Baseline.read(path, suite.name)
        for entry in self._baseline.known:
            if entry.id not in suite.checks:
                raise UsageError(f"{path}: {unknown(f'{suite.name} check', entry.id, suite.checks)}")

    def settle(self, report: Report) -> Report:
        if not self._update:
            return self._baseline.applied(report)
        if report.verdict is Verdict.UNTESTED or report.cut_short or report.having(Status.ERROR):
            note = "the baseline was not updated, because the run did not finish"
            return replace(self._baseline.applied(report), notes=[*report.notes, note])
        updated = self._baseline.updated(report)
        if updated == self._baseline and self._path.exists():
            return updated.applied(report)
        updated.write(self._path)
        before, after = ({entry.id for entry in one.known} for one in (self._baseline, updated))
        note = inert(f"wrote {self._path}: {len(after - before)} added, {len(before - after)} dropped")
        return replace(updated.applied(report), notes=[*report.notes, note])
