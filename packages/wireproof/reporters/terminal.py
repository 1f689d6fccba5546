"""The report for a person at a terminal: failures first."""

import os
import sys
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TextIO

from wireproof.report import Report, Result
from wireproof.reporters.wording import (
    FINDINGS,
    baseline_lines,
    baseline_note,
    provider_of,
    tally_of,
    untested_by_reason,
    worst_first,
)
from wireproof.terms import Owner, Status, Verdict
from wireproof.text import clip

VERBOSE_HELP = "show known failures in full, and the checks that passed or do not apply"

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
    print_lines(Terminal(report, takes_colour(out)).lines(verbose), out)


def takes_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def label(word: Status | Verdict, coloured: bool, width: int = 0) -> str:
    return _paint(word.upper().replace("_", " ").ljust(width), _COLOURS[word], coloured)


def _paint(text: str, colour: str, coloured: bool) -> str:
    return f"\x1b[{colour}m{text}\x1b[0m" if coloured else text


def print_lines(lines: Iterable[str], stream: TextIO | None = None) -> None:
    """No line starts with `::`, which a CI runner would read as a command."""
    out = stream or sys.stdout
    text = "\n".join(f"| {line}" if line.lstrip().startswith("::") else line for line in lines)
    print(text.encode(out.encoding or "utf-8", "backslashreplace").decode(out.encoding or "utf-8"), file=out)


class Terminal:
    def __init__(self, report: Report, coloured: bool) -> None:
        self.report = report
        self.coloured = coloured

    def lines(self, verbose: bool) -> Iterator[str]:
        report = self.report
        about = provider_of(report)
        yield f"{report.protocol} at {report.target}" + (f" ({about})" if about else "")
        yield ""
        findings = worst_first(report.having(*FINDINGS))
        known = [] if verbose else [result for result in findings if report.known(result)]
        for result in findings:
            if result not in known:
                yield from self.finding(result)
        for result in known:
            yield from (self.headline(result), self.row("baseline", baseline_note(report, result)), "")
        yield from self.untested()
        if verbose:
            for result in report.having(Status.PASS) + report.having(Status.NOT_APPLICABLE):
                yield f"{self.label(result.status)} {result.id}: {result.evidence}"
            yield ""
        yield from self.groups()
        yield from (f"| {note}" for note in report.notes)
        yield from self.summary()

    def headline(self, result: Result) -> str:
        return f"{self.label(result.status)} {result.id} ({result.owner}): {result.evidence}"

    def row(self, name: str, text: str | None) -> str:
        return f"  {_paint(f'{name:<9}', '2', self.coloured)}{text}"

    def finding(self, result: Result) -> Iterator[str]:
        yield self.headline(result)
        rows = [("baseline", baseline_note(self.report, result)), ("layer", result.group), ("rule", result.rule)]
        rows += [("expected", result.expected), ("observed", result.observed)]
        others = [case for case in dict.fromkeys(result.cases) if case.status in (Status.FAIL, Status.WARN)]
        if len(others) > 1:
            rows += [("case", f"{case.name}: {case.evidence}") for case in others[:_SHOWN_CASES]]
            if len(others) > _SHOWN_CASES:
                rows.append(("case", "and more, which the JSON report lists"))
        for entry in result.trace[-_SHOWN_EXCHANGES:]:
            rows += [("sent", entry.request), ("received", entry.reply), ("then", entry.failure)]
        rows += [("stderr", line) for line in result.stderr]
        rows = [(name, clip(text, _LINE_CHARS)) for name, text in rows if text]
        rows += [("fix", result.fix), ("spec", f"{result.spec.section}: {result.spec.url}"), ("rerun", result.rerun)]
        yield from (self.row(name, text) for name, text in rows if text)
        yield ""

    def untested(self) -> Iterator[str]:
        by_reason = untested_by_reason(self.report)
        for reason, ids in by_reason.items():
            named = ", ".join(ids[:6]) + (f" and {len(ids) - 6} more" if len(ids) > 6 else "")
            yield f"{self.label(Status.NOT_TESTED)} {named}: {reason}"
        if by_reason:
            yield ""

    def groups(self) -> Iterator[str]:
        grouped = [result for result in self.report.results if result.group]
        order = list(dict.fromkeys(result.group for result in grouped))
        for group, members in groupby(sorted(grouped, key=lambda one: order.index(one.group)), lambda one: one.group):
            yield f"  {group:<{max(len(name or '') for name in order) + 2}}{tally_of(list(members))}"
        if grouped:
            yield ""

    def summary(self) -> Iterator[str]:
        report = self.report
        yield f"{self.label(report.verdict)}: {tally_of(report.results)} in {report.run.duration_ms / 1000:.2f} s"
        if others := [f"{one.id} ({one.owner})" for one in report.failures if one.owner is not Owner.PROVIDER]:
            yield f"Not the provider's fault: {', '.join(others)}"
        if why := report.reason or report.cut_short:
            yield f"Why: {why}"
        yield from baseline_lines(report)

    def label(self, word: Status | Verdict) -> str:
        return label(word, self.coloured)
