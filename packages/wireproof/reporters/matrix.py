"""The proof as a matrix of checks against modes."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from wireproof.proof.matrix import Proof
from wireproof.proof.trial import Trial
from wireproof.registry import modes_for, suite_for
from wireproof.reporters.markdown import code
from wireproof.reporters.page import Content, Markup, badge, page, table, tag
from wireproof.reporters.wording import FINDINGS, spoken
from wireproof.terms import Status
from wireproof.text import count

_SIGNS = {
    Status.FAIL: "F",
    Status.WARN: "W",
    Status.ERROR: "E",
    Status.NOT_TESTED: "?",
    Status.NOT_APPLICABLE: "–",
    Status.PASS: "·",
}


def summary(proof: Proof) -> str:
    modes = modes_for(proof.protocol).by_name
    tried = [modes[name].is_honest for name in {trial.mode for trial in proof.trials}]
    success = "the proof holds" if len(tried) == len(modes) else "the chosen modes hold, which is not the whole proof"
    verdict = success if proof.holds else count(len(proof.problems), "problem")
    return (
        f"{proof.protocol}: {verdict}: {count(len(suite_for(proof.protocol).checks), 'check')}, "
        f"{count(tried.count(False), 'broken mode')}, {count(tried.count(True), 'honest configuration')}, "
        f"{count(len(proof.trials), 'run')}"
    )


def as_json(proofs: Sequence[Proof]) -> str:
    protocols = [
        {"protocol": one.protocol, "holds": one.holds, "gaps": one.gaps, "trials": list(map(_trial, one.trials))}
        for one in proofs
    ]
    return json.dumps({"holds": all(proof.holds for proof in proofs), "protocols": protocols}, indent=2) + "\n"


def _trial(trial: Trial) -> dict[str, Any]:
    return {
        "mode": trial.mode,
        "transport": trial.transport,
        "verdict": trial.report.verdict,
        "findings": {one.id: one.evidence for one in trial.report.having(*FINDINGS)},
        "problems": trial.problems,
    }


def as_markdown(proofs: Sequence[Proof]) -> str:
    """A row for each check, since a grid this wide would not fit a page."""
    lines = []
    for proof in proofs:
        lines += [f"## {summary(proof)}", "", *(f"- {code(problem)}" for problem in proof.problems), ""]
        lines += ["| Check | Modes that trip it |", "|---|---|"]
        for id in suite_for(proof.protocol).checks:
            modes = [
                trial.mode for trial in proof.trials if any(one.id == id for one in trial.report.having(*FINDINGS))
            ]
            lines.append(f"| {code(id)} | {', '.join(map(code, dict.fromkeys(modes)))} |")
        lines.append("")
    return "\n".join(lines)


def as_html(proofs: Sequence[Proof]) -> str:
    holds = all(proof.holds for proof in proofs)
    header = tag(
        "header",
        tag("h1", "The proof ", tag("span", "holds" if holds else "does not hold")),
        tag("p", "A row is one run against one mode, and a column is one check. A finding's tooltip is its evidence."),
        tag("p", ([tag("strong", sign), " ", badge(status), " "] for status, sign in _SIGNS.items())),
        class_="holds" if holds else "broken",
    )
    return page("The proof - Wireproof", header, map(_section, proofs), wide=True)


def _section(proof: Proof) -> Iterator[Content]:
    ids, modes = list(suite_for(proof.protocol).checks), modes_for(proof.protocol).by_name
    yield tag("h2", summary(proof))
    if proof.problems:
        yield tag("ul", (tag("li", problem) for problem in proof.problems))

    def place(trial: Trial) -> int:  # honest configurations first, then a diagonal
        return min((ids.index(id) for id in modes[trial.mode].trips if id in ids), default=-1)

    rows = (_row(trial, ids, modes[trial.mode].summary) for trial in sorted(proof.trials, key=place))
    yield table(f"{proof.protocol}: modes against checks", ["Mode", *(tag("span", id) for id in ids)], rows, "matrix")


def _row(trial: Trial, ids: list[str], about: str) -> Markup:
    results = {result.id: result for result in trial.report.results}
    cells = []
    for result in map(results.get, ids):
        if result is None or result.status is Status.PASS:
            cells.append(tag("td", _SIGNS[Status.PASS] if result else None))
        else:
            title = f"{result.id}: {result.evidence if result.status in FINDINGS else spoken(result.status)}"
            cells.append(tag("td", _SIGNS[result.status], class_=result.status, title=title))
    name = tag("th", f"{trial.mode} ", tag("span", trial.transport, class_="dim"), scope="row", title=about)
    return tag("tr", name, cells, class_="broken" if trial.problems else None)
