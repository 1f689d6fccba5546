"""How a check ends. It returns its evidence to pass, and raises one of these otherwise."""

import sys
import traceback
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

from wireproof.terms import EvidenceKind, Owner, Status
lazy from wireproof.wire.exchange import Exchange

Site = tuple[str, int]

_REMEMBERED_CALLERS = 4  # the line that built a finding, and those that called a finder on the way


class Outcome(Exception):
    """A status with its evidence. `exchange` is the traffic that shows it; `details` is for protocol exports."""

    status: Status

    def __init__(
        self,
        evidence: str,
        *,
        exchange: Exchange | Sequence[Exchange] | None = None,
        owner: Owner | None = None,
        kind: EvidenceKind | None = None,
        details: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(evidence)
        self.evidence = evidence
        self.exchanges = list(exchange) if isinstance(exchange, Sequence) else [exchange] if exchange else []
        self.owner = owner
        self.kind = kind
        self.details = dict(details or {})
        self.expected: str | None = None
        self.observed: str | None = None
        self.cases: list[tuple[str, Outcome]] = []
        self.sites: set[Site] = set()


class Passed(Outcome):
    """Return this in place of a string when a pass carries details or another kind of evidence."""

    status = Status.PASS


class NotApplicable(Outcome):
    """The rule does not bind this provider. Say why."""

    status = Status.NOT_APPLICABLE


class NotTested(Outcome):
    """The rule could not be exercised. Say what would unblock it."""

    status = Status.NOT_TESTED


class Untestable(NotTested):
    """The provider cannot be reached at all, so the run stops and its verdict is `untested`."""


class Crashed(Outcome):
    """Wireproof itself broke."""

    status = Status.ERROR


class Finding(Outcome):
    """A broken rule. It remembers the line that built it, so that the proof can demand a mode for every such line."""

    def __init__(
        self,
        evidence: str,
        *,
        expected: str,
        observed: str,
        exchange: Exchange | Sequence[Exchange] | None = None,
        owner: Owner = Owner.PROVIDER,
        kind: EvidenceKind | None = None,
        details: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(evidence, exchange=exchange, owner=owner, kind=kind, details=details)
        self.expected = expected
        self.observed = observed
        callers = islice(traceback.walk_stack(sys._getframe(1)), _REMEMBERED_CALLERS)
        self.sites = {(frame.f_code.co_filename, line) for frame, line in callers}


class Violation(Finding):
    """The check's rule is broken: `fail` in a MUST check, `warn` in any other."""

    status = Status.FAIL


class Concern(Finding):
    """A lesser rule within a MUST check is broken: always `warn`."""

    status = Status.WARN
