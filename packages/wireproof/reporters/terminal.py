"""The report for a person at a terminal: failures first."""

import os
import sys
from collections.abc import Iterator
from itertools import groupby
from typing import TextIO

from wireproof.report import Report, Result
from wireproof.terms import Owner, Status, Verdict
from wireproof.text import clip

_COLOURS = {
    Status.PASS: "32",
    Status.FAIL: "1;31",
    Status.WARN: "33",
    Status.NOT_APPLICABLE: "2",
    Status.NOT_TESTED: "36",
    Status.ERROR: "1;35",
    Verdict.CONFORMANT: "1;32",
    Verdict.INCOMPLETE: "1;36",
    Verdict.NONCONFORMANT: "1;31",
    Verdict.UNTESTED: "1;33",
}
_SHOWN_CASES = 5
_SHOWN_EXCHANGES = 12
_LINE_CHARS = 300


def print_report(report: Report, *, verbose: bool = False, stream: TextIO | None = None) -> None:
    out = stream or sys.stdout
    if report.reason and not report.having(Status.PASS, Status.FAIL, Status.WARN, Status.ERROR):
        print(f"wireproof: untested: {report.reason}", file=stream or sys.stderr)
        return
    coloured = out.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    text = "\n".join(Terminal(report, coloured).lines(verbose))
    print(text.encode(out.encoding or "utf-8", "backslashreplace").decode(out.encoding or "utf-8"), file=out)


class Terminal:
    """A provider's text never starts a line, where a CI runner would read it as a command."""

    def __init__(self, report: Report, coloured: bool) -> None:
        self.report = report
        self.coloured = coloured

    def lines(self, verbose: bool) -> Iterator[str]:
        report = self.report
        provider = " ".join(filter(None, [report.run.provider.name, report.run.provider.version]))
        about = ", ".join(filter(None, [provider, *report.run.revisions]))
        yield f"{report.protocol} at {report.target}" + (f" ({about})" if about else "")
        yield ""
        for status in (Status.ERROR, Status.FAIL, Status.WARN):
            for result in report.having(status):
                yield from self.finding(result)
        yield from self.untested()
        if verbose:
            for result in report.having(Status.PASS) + report.having(Status.NOT_APPLICABLE):
                yield f"{self.label(result.status)} {result.id}: {result.evidence}"
            yield ""
        yield from self.groups()
        yield from (f"| {note}" for note in report.notes)
        yield self.summary()

    def finding(self, result: Result) -> Iterator[str]:
        yield f"{self.label(result.status)} {result.id} ({result.owner}): {result.evidence}"
        rows = [("rule", result.rule), ("expected", result.expected), ("observed", result.observed)]
        others = [case for case in result.cases if case.status in (Status.FAIL, Status.WARN)]
        if len(others) > 1:
            rows += [("case", f"{case.name}: {case.evidence}") for case in others[:_SHOWN_CASES]]
            if len(others) > _SHOWN_CASES:
                rows.append(("case", "and more, which the JSON report lists"))
        for entry in result.trace[-_SHOWN_EXCHANGES:]:
            rows += [("sent", entry.request), ("received", entry.reply), ("then", entry.failure)]
        rows += [("stderr", line) for line in result.stderr]
        rows = [(label, clip(text, _LINE_CHARS)) for label, text in rows if text]
        rows += [("fix", result.fix), ("spec", f"{result.spec.section}: {result.spec.url}"), ("rerun", result.rerun)]
        yield from (f"  {self.paint(f'{label:<9}', '2')}{text}" for label, text in rows if text)
        yield ""

    def untested(self) -> Iterator[str]:
        by_reason: dict[str, list[str]] = {}
        for result in self.report.having(Status.NOT_TESTED):
            by_reason.setdefault(result.evidence, []).append(result.id)
        for reason, ids in by_reason.items():
            named = ", ".join(ids[:6]) + (f" and {len(ids) - 6} more" if len(ids) > 6 else "")
            yield f"{self.label(Status.NOT_TESTED)} {named}: {reason}"
        if by_reason:
            yield ""

    def groups(self) -> Iterator[str]:
        grouped = [result for result in self.report.results if result.group]
        order = list(dict.fromkeys(result.group for result in grouped))
        for group, members in groupby(sorted(grouped, key=lambda one: order.index(one.group)), lambda one: one.group):
            yield f"  {group:<{max(len(name or '') for name in order) + 2}}{self.tally(list(members))}"
        if grouped:
            yield ""

    def summary(self) -> str:
        report = self.report
        line = f"{self.label(report.verdict)}: {self.tally(report.results)} in {report.run.duration_ms / 1000:.2f} s"
        if others := [f"{one.id} ({one.owner})" for one in report.failures if one.owner is not Owner.PROVIDER]:
            line += f"\nNot the provider's fault: {', '.join(others)}"
        return line + (f"\nWhy: {report.reason}" if report.reason else "")

    def tally(self, results: list[Result]) -> str:
        counts = {status: sum(result.status is status for result in results) for status in Status}
        return ", ".join(f"{number} {status.replace('_', ' ')}" for status, number in counts.items() if number)

    def label(self, word: Status | Verdict) -> str:
        return self.paint(word.upper().replace("_", " "), _COLOURS[word])

    def paint(self, text: str, colour: str) -> str:
        return f"\x1b[{colour}m{text}\x1b[0m" if self.coloured else text
