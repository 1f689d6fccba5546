"""The sentences that every format shares."""

import re
from collections.abc import Iterator, Sequence

from wireproof.report import Report, Result, tally
from wireproof.terms import WORST_FIRST, Status, Verdict
from wireproof.text import count

MEANING = {
    Verdict.CONFORMANT: "No rule was broken, and every rule that binds was exercised.",
    Verdict.INCOMPLETE: "The provider broke no rule that was exercised, but some could not be.",
    Verdict.NONCONFORMANT: "The provider broke a rule that it must keep.",
    Verdict.UNTESTED: "The run says nothing about the provider.",
}
FINDINGS = (Status.ERROR, Status.FAIL, Status.WARN)

_WEB_ADDRESS = re.compile(r"https?://[\w.~:/?#@!$&*+,;=%()'-]+", re.ASCII)


def spoken(word: str) -> str:
    return word.replace("_", " ")


def provider_of(report: Report) -> str:
    provider = " ".join(filter(None, [report.run.provider.name, report.run.provider.version]))
    return ", ".join(filter(None, [provider, *report.run.revisions]))


def tally_of(results: list[Result]) -> str:
    return ", ".join(f"{number} {spoken(status)}" for status, number in tally(results).items() if number)


def worst_first(results: Sequence[Result]) -> list[Result]:
    return sorted(results, key=lambda result: WORST_FIRST.index(result.status))


def spec_link(result: Result) -> str | None:
    """The address of the rule, unless a stored report has put something other than a web address there."""
    return result.spec.url if _WEB_ADDRESS.fullmatch(result.spec.url) else None


def baseline_note(report: Report, result: Result) -> str | None:
    if report.baseline is None:
        return None
    if entry := report.known(result):
        return f"known: {entry.reason}" if entry.reason else "known"
    if result.status is Status.PASS and any(entry.id == result.id for entry in report.baseline):
        return "listed, but now passes: remove it"
    return "new: the baseline does not list it" if report.counts_against(result) else None


def baseline_lines(report: Report) -> Iterator[str]:
    """Why the exit code is not what the verdict alone would give."""
    if report.baseline is None or report.verdict is Verdict.UNTESTED:
        return
    known = [result for result in report.results if report.known(result)]
    outcome = "the run passes" if report.passed else "the run does not pass"
    yield f"Baseline: {len(known)} known, {len(report.unexpected)} new, {len(report.stale)} now passing; {outcome}"
    if report.unexpected:
        yield f"New: {', '.join(result.id for result in report.unexpected)}"
    if report.stale:
        ids = ", ".join(result.id for result in report.stale)
        yield f"Now passing: {ids}; --update-baseline drops {count(len(report.stale), 'such entry', 'such entries')}"


def exchange_rows(result: Result) -> Iterator[tuple[str, str]]:
    for entry in result.trace:
        rows = (("sent", entry.request), ("received", entry.reply), ("then", entry.failure))
        yield from ((name, text) for name, text in rows if text)


def untested_by_reason(report: Report) -> dict[str, list[str]]:
    by_reason: dict[str, list[str]] = {}
    for result in report.having(Status.NOT_TESTED):
        by_reason.setdefault(result.evidence, []).append(result.id)
    return by_reason
