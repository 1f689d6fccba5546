"""Markdown for a pull request or a step summary.

A provider's text goes in code spans, where no link, image, tag or mention is made of it.
"""

import re
from collections.abc import Iterator
from urllib.parse import quote

from wireproof.report import Report, Result, tally
from wireproof.reporters import wording
from wireproof.terms import Status
from wireproof.text import clip, count

_MOST_CHARS = 60_000  # GitHub refuses a comment of more than 65,536
_LINE_CHARS = 600
_SHOWN_ROWS = 6
_SHOWN_NOTES = 10
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~#$!]|(?<=:)/|(?<=www)\.")


def code(text: str, limit: int = _LINE_CHARS) -> str:
    text = clip(text, limit)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if len(fence) > 1 or not text.strip() else f"`{text}`"


def prose(text: str) -> str:
    """A sentence that may have code spans of its own, and may do nothing else."""
    parts = re.split(r"(?<!`)`([^`]+)`(?!`)", clip(text, _LINE_CHARS))
    return "".join(code(part) if position % 2 else _escaped(part) for position, part in enumerate(parts))


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text).replace("@", "@&#8203;")


def render(report: Report) -> str:
    blocks = list(_head(report))
    room = _MOST_CHARS - sum(map(len, blocks))
    # What fails the build comes first, so that it survives the cut.
    findings = sorted(wording.worst_first(report.having(*wording.FINDINGS)), key=lambda one: bool(report.known(one)))
    sections = [*(_finding(report, result) for result in findings), *_untested(report)]
    for position, section in enumerate(sections):
        room -= len(section) + 2
        if room < 0:
            blocks.append(f"{count(len(sections) - position, 'more section')} did not fit: see the HTML report.")
            break
        blocks.append(section)
    return "\n\n".join(blocks) + "\n"


def _head(report: Report) -> Iterator[str]:
    about = wording.provider_of(report)
    yield f"## Wireproof: {code(report.protocol)} is {report.verdict}"
    yield f"{wording.MEANING[report.verdict]} Target: {code(report.target)}" + (f" ({code(about)})" if about else "")
    if why := report.reason or report.cut_short:
        yield f"Why: {code(why)}"
    counts = tally(report.results)
    rows = [map(wording.spoken, counts), ["---:"] * len(counts), map(str, counts.values())]
    yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
    yield from map(prose, wording.baseline_lines(report))
    yield from (f"Note: {code(note)}" for note in report.notes[:_SHOWN_NOTES])


def _finding(report: Report, result: Result) -> str:
    link, section = wording.spec_link(result), code(result.spec.section)
    rows = {
        "Baseline": code(note) if (note := wording.baseline_note(report, result)) else None,
        "Layer": result.group and code(result.group),
        "Rule": prose(result.rule),
        "Evidence": code(result.evidence),
        "Expected": result.expected and code(result.expected),
        "Observed": result.observed and code(result.observed),
        "Fix": result.fix and prose(result.fix),
        "Spec": f"[{section}]({quote(link, safe=':/?#&=%@+,;')})" if link else section,
        "Rerun": code(result.rerun, 4 * _LINE_CHARS),
    }
    lines = [f"### {result.status.upper()} {code(result.id)} ({result.owner})", ""]
    lines += [f"- **{name}:** {text}" for name, text in rows.items() if text]
    if exchange := list(wording.exchange_rows(result))[-_SHOWN_ROWS:]:
        lines += ["", "<details><summary>Exchange</summary>", ""]
        lines += [*(f"- {name}: {code(text)}" for name, text in exchange), "", "</details>"]
    return "\n".join(lines)


def _untested(report: Report) -> Iterator[str]:
    by_reason = wording.untested_by_reason(report)
    if by_reason and not (report.reason and not report.having(Status.PASS)):
        yield "### Not tested"
        yield from (f"- {', '.join(map(code, ids))}: {code(reason)}" for reason, ids in by_reason.items())
