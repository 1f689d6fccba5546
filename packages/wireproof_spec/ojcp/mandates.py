"""Whether a user mandate authorises a request, once the signatures on both have been verified."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Action:
    resource_server: str
    employer_id: str | None = None
    job_id: str
    application_id: str
    candidate_data_digest: str
    mandate_nonce: str


@dataclass(frozen=True, kw_only=True)
class Request:
    agent_signature_valid: bool
    agent_key: str
    candidate_identity_proof_valid: bool = False
    action: Action


@dataclass(frozen=True, kw_only=True)
class Mandate:
    issuer_kind: Literal["user", "platform"]
    issuer_key: str
    agent_key: str
    audience: str
    jti: str
    not_before: datetime
    expires_at: datetime
    status: Literal["active", "revoked"] = "active"
    consumed: bool = False
    action: Action


@dataclass(frozen=True, kw_only=True)
class MandateCase:
    now: datetime
    admitted_user_issuer_keys: tuple[str, ...]
    request: Request
    mandate: Mandate | None


@dataclass(frozen=True)
class Decision:
    """`failure` is for logs and tests. An agent is told only `wire_code`."""

    accepted: bool
    failure: str | None = None

    @property
    def wire_code(self) -> str | None:
        return self.failure if self.failure in (None, "agent_signature_invalid") else "user_mandate_required"


def evaluate_mandate(case: MandateCase) -> Decision:
    failure = _first_failure(case)
    return Decision(failure is None, failure)


def _first_failure(case: MandateCase) -> str | None:
    request, mandate = case.request, case.mandate
    if not request.agent_signature_valid:
        return "agent_signature_invalid"
    if mandate is None:
        return (
            "candidate_proof_not_authorization" if request.candidate_identity_proof_valid else "user_mandate_required"
        )
    holds = {
        "platform_identity_not_user_authority": mandate.issuer_kind == "user",
        "mandate_issuer_not_admitted": mandate.issuer_key in case.admitted_user_issuer_keys,
        "mandate_agent_key_mismatch": mandate.agent_key == request.agent_key,
        "mandate_audience_mismatch": mandate.audience == request.action.resource_server,
        "mandate_expired": mandate.not_before <= case.now <= mandate.expires_at,
        "mandate_revoked": mandate.status != "revoked",
        "mandate_replayed": not mandate.consumed,
        "mandate_action_mismatch": mandate.action == request.action,
    }
    return next((failure for failure, held in holds.items() if not held), None)
