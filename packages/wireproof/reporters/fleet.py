"""A fleet's summary: providers against verdicts, and the commonest faults."""

import json
from collections.abc import Iterator

from wireproof.fleet.summary import Row, Summary
from wireproof.reporters.page import Content, Markup, badge, filters, page, table, tag
from wireproof.reporters.terminal import label
from wireproof.terms import Status, Verdict
from wireproof.text import clip, count

_TERMINAL_ROWS = 40
_TERMINAL_FAULTS = 10
_HTML_FAULTS = 25
_REMARKED = (Status.ERROR, Status.WARN, Status.NOT_TESTED)


def headline(summary: Summary) -> str:
    verdicts = ", ".join(f"{number} {verdict}" for verdict, number in summary.verdicts.items() if number)
    return f"{count(len(summary), 'provider')}: {verdicts}"


def lines(summary: Summary, coloured: bool) -> Iterator[str]:
    rows = summary.rows
    for row in rows[:_TERMINAL_ROWS]:
        about = f": {clip(_about(row), 160)}" if _about(row) else ""
        yield f"{label(row.verdict, coloured, len(Verdict.NONCONFORMANT))}  {row.name} ({row.protocol}){about}"
    if len(rows) > _TERMINAL_ROWS:
        yield f"and {len(rows) - _TERMINAL_ROWS} more, which summary.html lists"
    if faults := summary.faults[:_TERMINAL_FAULTS]:
        yield from ("", "Commonest faults")
        yield from (f"{fault.providers:>6}  {fault.protocol} {fault.id}: {fault.rule}" for fault in faults)
    yield from ("", headline(summary))


def _about(row: Row) -> str:
    if row.reason:
        return row.reason
    remarks = [", ".join(row.failures) + (" (all in its baseline)" if row.failures and not row.exit_code else "")]
    remarks += [f"{row.counts[one]} {one.replace('_', ' ')}" for one in _REMARKED if row.counts.get(one)]
    return "; ".join(filter(None, remarks))


def as_json(summary: Summary) -> str:
    document = {
        "format": "wireproof-fleet/1",
        "verdicts": summary.verdicts,
        "faults": summary.faults,
        "targets": summary.rows,
    }
    return json.dumps(document, default=vars, indent=2) + "\n"


def as_html(summary: Summary) -> str:
    rows = summary.rows
    return page(
        "Fleet - Wireproof",
        tag("header", tag("h1", "Wireproof fleet"), tag("p", headline(summary)), class_=rows[0].verdict),
        _faults(summary),
        tag("h2", "Providers"),
        filters({str(word): n for word, n in summary.verdicts.items()}, (row.protocol for row in rows), "Protocol"),
        table("Providers", ["Provider", "Verdict", "Protocol", "Findings"], map(_provider, rows)),
    )


def _faults(summary: Summary) -> Iterator[Content]:
    rows = [
        tag(
            "tr",
            tag("th", tag("code", f"{fault.protocol} {fault.id}"), scope="row"),
            tag("td", count(fault.providers, "provider")),
            tag("td", fault.rule, class_="long"),
        )
        for fault in summary.faults[:_HTML_FAULTS]
    ]
    if rows:
        yield tag("h2", "Commonest faults"), table("Commonest faults", ["Check", "Failed by", "Rule"], rows)


def _provider(row: Row) -> Markup:
    return tag(
        "tr",
        tag("th", tag("a", row.name, href=row.report.removesuffix(".json") + ".html"), scope="row", class_="long"),
        tag("td", badge(row.verdict)),
        tag("td", row.protocol),
        tag("td", _about(row), class_="long"),
        data_status=row.verdict,
        data_layer=row.protocol,
    )
