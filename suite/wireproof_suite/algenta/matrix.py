"""Framework against scenario."""

from wireproof import Status
from wireproof.rawjson import JsonObject, object_at
from wireproof_suite.algenta.adapters import Adapter
from wireproof_suite.algenta.session import Session
from wireproof_suite.algenta.upstream import SCENARIOS

# No tool approves a plan (5, 7, 8) or exports the audit log (11), and the `simulate` tool takes no seed (12).
_OUT_OF_REACH = ("5", "7", "8", "11", "12")
_ADVISORY = "typed"
_COLUMNS = (*(str(scenario.number) for scenario in SCENARIOS), "profiles", "overrides", _ADVISORY)
_WORDS = {Status.PASS: "pass", Status.FAIL: "FAIL", Status.WARN: "no", Status.NOT_APPLICABLE: "n/a"}


def report(engine: Session) -> None:
    """Put the matrix in the report's details, and in its notes for a person to read."""
    if not engine.adapters:
        return
    rows = engine.run.details["frameworks"] = {adapter.name: _row(engine, adapter) for adapter in engine.adapters}
    table = [["framework", *_COLUMNS, ""]]
    for name, row in rows.items():
        cells = [_WORDS.get(status, "?") for status in row["scenarios"].values()]
        table.append([name, *cells, "validated integration" if row["validated"] else "not validated"])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    engine.run.notes += [" ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in table]
    engine.run.notes.append("n/a: out of a framework's reach; ?: not tested; typed: a denial has a type of its own")


def _row(engine: Session, adapter: Adapter) -> JsonObject:
    def status(column: str) -> Status:
        if column in _OUT_OF_REACH:
            return Status.NOT_APPLICABLE
        outcome = engine.cells.get((adapter.name, column))
        return outcome.status if outcome else Status.NOT_TESTED

    cells = {column: status(column) for column in _COLUMNS}
    required = [cells[column] for column in _COLUMNS if column not in (*_OUT_OF_REACH, _ADVISORY)]
    return {
        "packages": object_at(adapter.hello, "packages"),
        "scenarios": cells,
        "validated": all(one is Status.PASS for one in required),
    }
