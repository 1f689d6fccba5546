"""The two forms of `validate`'s output. Both are written as defects are found, so neither holds them."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from wireproof.text import count, inert, show
from wireproof.validation.files import STDIN, Remark, Tally
from wireproof.validation.judging import ABSENT

FORMAT = "wireproof-validation/1"

_VALUE_CHARS = 200


def print_text(remarks: Iterable[Remark], tallies: Sequence[Tally]) -> None:
    """`tallies` is complete only once `remarks` has been read."""
    for remark in remarks:
        _say(_sentence(remark))
    for tally in tallies:
        if not tally.errors:
            kinds = ", ".join(kind if tally.documents == 1 else f"{n} × {kind}" for kind, n in tally.types.items())
            _say(f"{_label(tally.file)}: valid ({kinds})")
    totals = _totals(tallies)
    _say(
        f"{count(totals['documents'], 'document')} in {count(len(tallies), 'file')}: {totals['invalid']} invalid, "
        f"{count(totals['errors'], 'error')}, {count(totals['warnings'], 'warning')}"
    )


def print_json(protocol: str, remarks: Iterable[Remark], tallies: Sequence[Tally]) -> None:
    sys.stdout.write(f'{{"format": "{FORMAT}", "protocol": {json.dumps(protocol)}, "problems": [')
    for index, remark in enumerate(remarks):
        sys.stdout.write(f"{',' if index else ''}\n  {json.dumps(_record(remark))}")
    files = [vars(tally) | {"valid": not tally.errors} for tally in tallies]
    totals = _totals(tallies)
    print("\n], " + json.dumps({"files": files, "counts": totals, "valid": not totals["errors"]})[1:])


def _totals(tallies: Sequence[Tally]) -> dict[str, int]:
    names = ("documents", "invalid", "errors", "warnings")
    return {name: sum(getattr(tally, name) for tally in tallies) for name in names}


def _severity(remark: Remark) -> str:
    return "warning" if remark.defect.is_warning else "error"


def _label(file: str) -> str:
    return "<stdin>" if file == STDIN else file


def _sentence(remark: Remark) -> str:
    place = ":".join(str(part) for part in (_label(remark.file), remark.line, remark.column) if part)
    pointer, rule, value, _ = remark.defect
    if value is not ABSENT:
        seen = f"{pointer or 'the document'} is {show(value, _VALUE_CHARS)}"
    else:
        seen = pointer and f"{pointer} is missing"
    return ": ".join(filter(None, [place, _severity(remark), remark.type, seen, rule]))


def _record(remark: Remark) -> dict[str, Any]:
    pointer, rule, value, _ = remark.defect
    record = {"file": remark.file, "line": remark.line, "column": remark.column, "severity": _severity(remark)}
    record |= {"type": remark.type, "pointer": pointer, "rule": rule}
    if value is not ABSENT:
        shown = show(value, _VALUE_CHARS)
        is_whole = not shown.endswith("…") and "Infinity" not in shown  # 1e999 is JSON, but Python cannot write it
        record["value" if is_whole else "excerpt"] = value if is_whole else shown
    return record


def _say(line: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    text = inert(line).encode(encoding, "backslashreplace").decode(encoding)
    print(f"./{text}" if text.lstrip().startswith("::") else text)  # a CI runner obeys a line that begins so
