"""What changed between two runs."""

from dataclasses import dataclass, field

from wireproof.errors import UsageError
from wireproof.report import Report, Result
from wireproof.terms import Owner, Status

_BADNESS = {Status.WARN: 1, Status.FAIL: 2}


@dataclass(frozen=True)
class Change:
    """A status is None where the report lacks the check."""

    id: str
    old: Status | None
    new: Status | None
    evidence: str


@dataclass(frozen=True)
class Diff:
    regressed: list[Change] = field(default_factory=list)
    newly_untested: list[Change] = field(default_factory=list)
    fixed: list[Change] = field(default_factory=list)
    other: list[Change] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not self.regressed and not self.newly_untested


def compare(old: Report, new: Report) -> Diff:
    if old.protocol != new.protocol:
        raise UsageError(f"the reports are of different protocols: {old.protocol} and {new.protocol}")
    before, after = ({result.id: result for result in report.results} for report in (old, new))
    diff = Diff()
    for id in after | before:
        was, now = before.get(id), after.get(id)
        evidence = now.evidence if now else "the new report lacks this check"
        change = Change(id, was.status if was else None, now.status if now else None, evidence)
        if _is_judged(was) and not _is_judged(now):
            diff.newly_untested.append(change)  # a failure that is no longer looked for is not fixed
        elif _badness(now) > _badness(was):
            diff.regressed.append(change)
        elif _badness(now) < _badness(was):
            diff.fixed.append(change)
        elif change.old != change.new:
            diff.other.append(change)
    return diff


def _is_judged(result: Result | None) -> bool:
    """A failure of the network or the harness says nothing about what was under test."""
    if result is None or result.status not in (Status.PASS, Status.WARN, Status.FAIL):
        return False
    return result.status is not Status.FAIL or result.owner not in (Owner.NETWORK, Owner.HARNESS)


def _badness(result: Result | None) -> int:
    return _BADNESS.get(result.status, 0) if result and _is_judged(result) else 0
