"""The table of consumers against layers, for the terminal."""

from collections.abc import Sequence

from wireproof_spec.webmcp.attribution import Grade, Layer
from wireproof_spec.webmcp.divergence import Case


def table(cases: Sequence[Case]) -> list[str]:
    """For each task, a row for each layer and a column for each consumer."""
    lines = []
    for case in cases:
        paths = case.paths
        rows = [["layer", *(path.adapter_id for path in paths)]]
        for layer in Layer:
            grades = [path.derived.signal_verdicts.get(layer, Grade.NOT_REACHED) for path in paths]
            rows.append([layer, *("-" if grade is Grade.NOT_REACHED else grade for grade in grades)])
        rows.append(["outcome", *(path.derived.outcome for path in paths)])
        rows.append(["disposition", *(path.derived.disposition for path in paths)])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        within = "all" if case.divergence.within_allowable else "not all"
        lines.append(f"task {case.task_id}: divergence {case.divergence.kind}, {within} within the allowable outcomes")
        lines += ["  " + "  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]
    return lines
