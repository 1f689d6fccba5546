"""Another suite's score against our modes."""

import json
from collections.abc import Iterator

from wireproof.proof.scoring import Mark, Score
from wireproof.reporters.markdown import code, prose
from wireproof.reporters.page import badge, filters, page, table, tag
from wireproof.reporters.wording import spoken
from wireproof.text import count

_FAULTS = (Mark.WRONGLY_FAILED, Mark.MISSED)


def summary(score: Score) -> str:
    number = {mark: len(score.marked(mark)) for mark in Mark}
    if not number[Mark.ACCEPTED]:
        return f"{score.protocol}: the suite fails the honest provider, so no mode was scored"
    broken, honest = number[Mark.CAUGHT] + number[Mark.MISSED], number[Mark.ACCEPTED] + number[Mark.WRONGLY_FAILED]
    return (
        f"{score.protocol}: the suite caught {number[Mark.CAUGHT]} of {count(broken, 'broken mode')}, and wrongly "
        f"failed {number[Mark.WRONGLY_FAILED]} of {count(honest, 'honest configuration')}; "
        f"{number[Mark.UNSCORED]} not scored"
    )


def lines(score: Score) -> Iterator[str]:
    for mark in _FAULTS:
        for one in score.marked(mark):
            yield f"{spoken(mark).upper()} {one.mode} on {one.transport} ({one.why}): {one.summary}"
            if mark is Mark.WRONGLY_FAILED and one.last_words:
                yield f"  it said  {one.last_words}"
    yield summary(score)


def as_json(score: Score) -> str:
    by_mark = {mark.value: [attempt.mode for attempt in score.marked(mark)] for mark in Mark}
    document = {"format": "wireproof-score/1", "protocol": score.protocol, **by_mark, "attempts": score.attempts}
    return json.dumps(document, default=vars, indent=2) + "\n"


def as_markdown(score: Score) -> str:
    items = [
        f"- **{spoken(mark)}** {code(one.mode)} ({prose(one.why)}): {prose(one.summary)}"
        for mark in _FAULTS
        for one in score.marked(mark)
    ]
    return "\n".join([f"## {summary(score)}", "", *items, ""])


def as_html(score: Score) -> str:
    order = [*_FAULTS, *(mark for mark in Mark if mark not in _FAULTS)]
    rows = (
        tag(
            "tr",
            tag("th", tag("code", one.mode), scope="row"),
            tag("td", badge(mark)),
            tag("td", one.transport),
            tag("td", one.summary, class_="long"),
            tag("td", one.why, class_="long"),
            data_status=mark,
        )
        for mark in order
        for one in score.marked(mark)
    )
    return page(
        f"{score.protocol}: another suite's score - Wireproof",
        tag("header", tag("h1", summary(score)), class_="holds" if score.is_perfect else "broken"),
        filters({mark: len(score.marked(mark)) for mark in order}, ()),
        table("Modes", ["Mode", "Mark", "Transport", "What it does", "The suite"], rows),
    )
