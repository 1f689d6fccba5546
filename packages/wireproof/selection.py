"""Which checks a run reports, and which it must also run for their sake."""

from collections.abc import Collection, Sequence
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
    skipped = matching(f"{suite.name} check", skip, suite.checks)
    chosen = matching(f"{suite.name} check", only or ["*"], suite.checks) - skipped
    if not chosen:
        raise UsageError("--only and --skip leave no check to run")
    always = {id for id, check in suite.checks.items() if check.always} - skipped
    traffic: set[str] = set()
    if any(suite.checks[id].watch for id in chosen):
        traffic = {id for id, check in suite.checks.items() if check.probes or not check.watch} - skipped
    return Selection(chosen, _with_needs(suite, chosen | always) - chosen, _with_needs(suite, traffic))


def matching(kind: str, globs: Sequence[str], names: Collection[str]) -> set[str]:
    """The names that any glob matches. A glob that matches none is a mistake."""
    found: set[str] = set()
    for glob in globs:
        matched = {name for name in names if fnmatchcase(name, glob)}
        if not matched:
            raise unknown(kind, glob, names)
        found |= matched
    return found


def _with_needs(suite: Suite, ids: set[str]) -> set[str]:
    needed = {need for id in ids for need in suite.checks[id].needs} - ids
    return _with_needs(suite, ids | needed) if needed else ids
