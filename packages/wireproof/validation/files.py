"""Finding the files that the user named, and judging each."""

import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from wireproof import limits, rawjson
from wireproof.errors import UsageError
from wireproof.validation.judging import Defect, Judge, Judgement
from wireproof.validation.reading import LINE_SUFFIXES, Broken, documents

STDIN = "-"

_SUFFIXES = (".json", *LINE_SUFFIXES)
_NOT_THE_USERS = {".git", ".venv", "node_modules"}


class Remark(NamedTuple):
    """A defect in its file. `line` is where its document begins; only broken JSON has a `column`."""

    file: str
    defect: Defect
    type: str | None = None
    line: int | None = None
    column: int | None = None


@dataclass
class Tally:
    file: str
    types: Counter[str] = field(default_factory=Counter)
    documents: int = 0
    invalid: int = 0
    errors: int = 0
    warnings: int = 0


def named_files(names: Sequence[str]) -> list[str]:
    """Each file once, with a folder's JSON files in order. Refuses before any work is done."""
    files = []
    for name in names:
        if name == STDIN or not os.path.isdir(name):
            files.append(name)
        elif found := list(_files_under(Path(name))):
            files += found
        else:
            raise UsageError(f"{name} holds no {', '.join(_SUFFIXES)} file")
    for name in files:
        if name != STDIN and not os.access(name, os.R_OK):
            raise UsageError(f"cannot read {name}" if os.path.exists(name) else f"no such file or folder: {name}")
    return list(dict.fromkeys(files))


def _files_under(folder: Path) -> Iterator[str]:
    for path in sorted(folder.rglob("*")):
        is_json = path.suffix.lower() in _SUFFIXES and path.is_file()
        if is_json and _NOT_THE_USERS.isdisjoint(path.relative_to(folder).parts):
            yield str(path)


def judge_file(judge: Judge, tally: Tally) -> Iterator[Remark]:
    """The defects of `tally.file` as they are found, counted in `tally`."""
    for remark in _remarks(judge, tally):
        tally.warnings += remark.defect.is_warning
        tally.errors += not remark.defect.is_warning
        yield remark


def _remarks(judge: Judge, tally: Tally) -> Iterator[Remark]:
    name = tally.file
    try:
        source = nullcontext(sys.stdin.buffer) if name == STDIN else open(name, "rb", buffering=0)  # noqa: SIM115
    except OSError as error:
        raise UsageError(f"cannot read {name}: {error.strerror}") from None
    with source as stream:
        for item in documents(stream, lines=name.lower().endswith(LINE_SUFFIXES)):
            tally.documents += 1
            if isinstance(item, Broken):
                tally.invalid += 1
                yield Remark(name, Defect("", f"not JSON: {item.reason}"), None, item.line, item.column)
                continue
            kind, defects = _judged(judge, item.value)
            tally.types[kind] += 1
            if defects:
                tally.invalid += not all(defect.is_warning for defect in defects)
                for defect in defects:
                    yield Remark(name, defect._replace(pointer=item.pointer + defect.pointer), kind, item.line)
    for defect in judge.finish() if tally.documents else [Defect("", "the file holds no document")]:
        yield Remark(name, defect)


def _judged(judge: Judge, document: rawjson.Json) -> Judgement:
    """Depth is measured only when a judge gives up, since measuring every document would cost more than judging it."""
    try:
        return judge.judge(document)
    except ValueError, RecursionError:
        if not rawjson.nests_too_deep(document):
            raise
    return Judgement("unknown", [Defect("", f"it nests deeper than Wireproof's limit of {limits.JSON_DEPTH} levels")])
