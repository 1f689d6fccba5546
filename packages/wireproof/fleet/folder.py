"""The output folder: a report for each target, and the journal by which an interrupted run resumes."""

import fcntl
import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from wireproof import __version__
from wireproof.errors import UsageError
from wireproof.files import write_atomically
from wireproof.fleet.jobs import Job
from wireproof.report import Report
from wireproof.reporters import html
lazy from wireproof.stored import load_report

_JOURNAL = "unfinished-run"


class Folder:
    """The journal exists only while a run is unfinished, so the next whole run never reuses an old verdict."""

    def __init__(self, path: Path, journal: TextIO) -> None:
        self._path = path
        self._journal = journal
        journal.seek(0)
        self._saved = set(journal.read().split())

    def file_of(self, job: Job) -> str:
        """The same for a target from run to run, so that `wireproof diff` can compare two folders' reports."""
        slug = re.sub(r"[^a-z0-9]+", "-", job.name.lower().rpartition("://")[2])[:60].strip("-")
        return f"reports/{slug or 'target'}-{_digest(job.name)[:10]}.json"

    def saved(self, job: Job) -> Report | None:
        """The report that the interrupted run made with these very settings."""
        if _key(job) not in self._saved:
            return None

        try:
            return load_report(self._path / self.file_of(job))
        except UsageError:
            return None

    def save(self, job: Job, report: Report) -> None:
        path = self._path / self.file_of(job)
        write_atomically(path.with_suffix(".html"), html.render(report))
        write_atomically(path, report.to_json())
        if report.results:  # what never began is worth another try
            print(_key(job), file=self._journal, flush=True)


@contextmanager
def opened(path: Path, *, restart: bool) -> Iterator[Folder]:
    """Leaving the block without an error marks the run as finished."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        journal = (path / _JOURNAL).open("a+", encoding="ascii", errors="replace")
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    with journal:
        try:
            fcntl.flock(journal, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(f"another fleet is writing to {path}: choose another --out") from None
        if restart:
            journal.truncate(0)
        yield Folder(path, journal)
        (path / _JOURNAL).unlink()


def _key(job: Job) -> str:
    return _digest(repr((__version__, job, vars(job.settings))))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()
