"""The report as one HTML page: the verdict, then every check, the worst first."""

import re
from collections.abc import Iterator

from wireproof.report import Report, Result, TraceEntry, tally
from wireproof.reporters import wording
from wireproof.reporters.marks import offending_spans
from wireproof.reporters.page import Content, Markup, badge, facts, filters, page, tag
from wireproof.terms import WORST_FIRST
from wireproof.text import count


def render(report: Report) -> str:
    counts = tally(report.results)
    layers = [result.group for result in report.results if result.group]
    return page(
        f"{report.protocol}: {report.verdict} - Wireproof",
        _header(report),
        tag("h2", "Checks"),
        filters({status: counts[status] for status in WORST_FIRST}, layers),
        (_result(report, result) for result in wording.worst_first(report.results)),
    )


def _header(report: Report) -> Markup:
    run = report.run
    rows: dict[str, Content] = {
        "Why": report.reason or report.cut_short,
        "Results": wording.tally_of(report.results),
        "Target": tag("code", report.target),
        "Provider": wording.provider_of(report),
        "Run": f"{run.started}, {run.duration_ms / 1000:.2f} s, allow {run.allow}, Wireproof {run.wireproof}",
        "Command": _code(run.command),
        "Notes": _list(list(report.notes)),
    }
    return tag(
        "header",
        tag("h1", f"{report.protocol}: ", tag("span", report.verdict)),
        tag("p", wording.MEANING[report.verdict]),
        (tag("p", tag("strong", line)) for line in wording.baseline_lines(report)),
        facts(rows),
        class_=report.verdict,
    )


def _result(report: Report, result: Result) -> Markup:
    note, link = wording.baseline_note(report, result), wording.spec_link(result)
    summary = tag(
        "summary",
        badge(result.status),
        tag("code", result.id),
        note and tag("span", re.split("[:,]", note)[0], class_="badge baseline"),
        tag("span", result.evidence, class_="evidence"),
    )
    cases: list[Content] = [[badge(case.status), f" {case.name}: {case.evidence}"] for case in result.cases]
    rows: dict[str, Content] = {
        "Baseline": note,
        "Rule": [_sentence(result.rule), tag("span", f" ({result.level.upper()})", class_="dim")],
        "Expected": _code(result.expected),
        "Observed": result.observed and tag("code", tag("mark", result.observed)),
        "Owner": result.owner,
        "Fix": result.fix and _sentence(result.fix),
        "Spec": tag("a", f"Section {result.spec.section}", href=link) if link else result.spec.section,
        "Layer": result.group,
        "Evidence": result.evidence_kind,
        "Rerun": _code(result.rerun),
    }
    return tag(
        "details",
        summary,
        facts(rows),
        _folded(count(len(cases), "case"), _list(cases)) if cases else None,
        _exchanges(result),
        [tag("h3", "Its last lines on stderr"), tag("pre", "\n".join(result.stderr))] if result.stderr else None,
        class_=f"result {result.status}",
        id=f"check-{result.id}",
        data_status=result.status,
        data_layer=result.group,
        open=result.status in wording.FINDINGS and not report.known(result),
    )


def _exchanges(result: Result) -> Iterator[Content]:
    """The last exchange, and any that holds the offending value; the others are folded away."""
    earlier: list[Content] = []
    shown: list[Content] = []
    for entry in result.trace:
        spans = offending_spans(entry.reply or "", result.observed, result.expected, result.evidence)
        (shown if spans or shown or entry is result.trace[-1] else earlier).append(list(_exchange(entry, spans)))
    if earlier:
        yield _folded(count(len(earlier), "earlier exchange"), earlier)
    yield shown


def _exchange(entry: TraceEntry, spans: list[tuple[int, int]]) -> Iterator[Content]:
    if entry.request:
        yield tag("h3", "Sent"), tag("pre", entry.request)
    if entry.reply:
        yield tag("h3", "Received"), tag("pre", _marked(entry.reply, spans))
    if entry.failure:
        yield tag("h3", "Then"), tag("pre", entry.failure)


def _marked(text: str, spans: list[tuple[int, int]]) -> Iterator[Content]:
    position = 0
    for start, end in spans:
        yield text[position:start], tag("mark", text[start:end])
        position = end
    yield text[position:]


def _sentence(text: str) -> list[Content]:
    return [tag("code", part) if position % 2 else part for position, part in enumerate(re.split("`([^`]+)`", text))]


def _code(text: str | None) -> Content:
    return text and tag("code", text)


def _list(items: list[Content]) -> Content:
    return tag("ul", (tag("li", item) for item in items)) if items else None


def _folded(summary: str, content: Content) -> Markup:
    return tag("details", tag("summary", summary), content)
