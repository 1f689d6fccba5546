"""Which checks a run reports, and which it must also run for their sake."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from wireproof.errors import UsageError, unknown
from wireproof.suite import Suite


@dataclass(frozen=True)
class Selection:
    chosen: set[str]
    prerequisites: set[str]  # reported only when they fail
    traffic: set[str]  # run only so that a watch check has something to judge

    def __contains__(self, id: str) -> bool:
        return id in self.chosen or id in self.prerequisites or id in self.traffic


def select(suite: Suite, only: Sequence[str], skip: Sequence[str]) -> Selection:
    skipped = _matching(suite, skip)
    chosen = (_matching(suite, only) if only else set(suite.checks)) - skipped
    if not chosen:
        raise UsageError("--only and --skip leave no check to run")
    always = {id for id, check in suite.checks.items() if check.always} - skipped
    traffic: set[str] = set()
    if any(suite.checks[id].watch for id in chosen):
        traffic = {id for id, check in suite.checks.items() if check.probes or not check.watch} - skipped
    return Selection(chosen, _with_needs(suite, chosen | always) - chosen, _with_needs(suite, traffic))


def _matching(suite: Suite, globs: Sequence[str]) -> set[str]:
    ids: set[str] = set()
    for glob in globs:
        matched = {id for id in suite.checks if fnmatchcase(id, glob)}
        if not matched:
            raise unknown(f"{suite.name} check", glob, suite.checks)
        ids |= matched
    return ids


def _with_needs(suite: Suite, ids: set[str]) -> set[str]:
    needed = {need for id in ids for need in suite.checks[id].needs} - ids
    return _with_needs(suite, ids | needed) if needed else ids
