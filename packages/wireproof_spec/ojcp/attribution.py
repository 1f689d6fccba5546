"""Which impression an application is credited to."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal


@dataclass(frozen=True)
class Identity:
    """A credential's `id` may be shown to another agent as `referred_by`, so it is a label and never the secret."""

    kind: Literal["verified_agent", "credential"]
    id: str


@dataclass(frozen=True)
class Caller:
    """A self-asserted `agent_id` has no place here."""

    verified_agent_id: str | None = None
    credential: str | None = None

    @property
    def identity(self) -> Identity | None:
        if self.verified_agent_id:
            return Identity("verified_agent", self.verified_agent_id)
        return Identity("credential", self.credential) if self.credential else None


@dataclass(frozen=True)
class Impression:
    id: str
    identity: Identity
    ojcp_id: str
    served_at: datetime


@dataclass(frozen=True, kw_only=True)
class Reference:
    intact: bool
    impression_id: str
    ojcp_id: str
    issued_to: Identity | None
    expires_at: datetime


@dataclass(frozen=True, kw_only=True)
class Evidence:
    job_id: str
    now: datetime
    window_days: int
    caller: Caller
    reference: Reference | None = None
    impressions: tuple[Impression, ...] = ()


@dataclass(frozen=True)
class Attribution:
    method: Literal["reference", "impression_match", "none"]
    impression_id: str | None = None
    referred_by: str | None = None
    applying_impression_id: str | None = None


def evaluate_attribution(evidence: Evidence) -> Attribution:
    """At `begin_application`: a usable reference, else the caller's own last impression, else nobody."""
    own, reference = _last_own_impression(evidence), evidence.reference
    if reference and reference.intact and reference.ojcp_id == evidence.job_id and evidence.now < reference.expires_at:
        if reference.issued_to is None or reference.issued_to == evidence.caller.identity:
            return Attribution("reference", reference.impression_id)
        return Attribution("reference", reference.impression_id, reference.issued_to.id, own)
    return Attribution("none") if own is None else Attribution("impression_match", own)


def evaluate_submit_attribution(at_begin: Attribution, at_submit: Evidence) -> Attribution:
    """What begin settled stands. Only a reference can still credit an application that nobody was credited with."""
    return at_begin if at_begin.method != "none" else evaluate_attribution(replace(at_submit, impressions=()))


def _last_own_impression(evidence: Evidence) -> str | None:
    earliest = evidence.now - timedelta(days=evidence.window_days)
    own = [
        one
        for one in evidence.impressions
        if (one.identity, one.ojcp_id) == (evidence.caller.identity, evidence.job_id)
        and earliest <= one.served_at <= evidence.now
    ]
    return max(own, key=lambda one: one.served_at).id if own else None
