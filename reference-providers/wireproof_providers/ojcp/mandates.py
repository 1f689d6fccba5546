"""Demanding that a user has authorised this very submission.

A mandate is an SD-JWT VC with a key-binding proof. Its claims are in the issuer's token, none selectively disclosed.
"""

from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from wireproof_providers.ojcp.basis import Agent, Json, Refusal
from wireproof_providers.ojcp.crediting import Crediting
from wireproof_providers.ojcp.sessions import Application
from wireproof_providers.ojcp.tokens import is_signed_by, read_token
from wireproof_spec.ojcp.encoding import candidate_data_digest, digest, sha256_base64url
from wireproof_spec.ojcp.mandates import Action, Decision, Mandate, MandateCase, Request, evaluate_mandate
from wireproof_spec.ojcp.vocabulary import JWS_ALGORITHMS, VERSIONS

_ALGORITHMS = (*JWS_ALGORITHMS, "Ed25519", "EdDSA", "PS512")
_LONGEST_LIFE = 3600  # a mandate needs no status mechanism only because it is short-lived and single-use


class Mandates(Crediting):
    @cached_property
    def used_mandates(self) -> set[str]:
        return set()

    def require_mandate(self, application: Application, arguments: Json, agent: Agent | None) -> str | None:
        """The mandate's id, for the caller to consume if the submission succeeds."""
        if agent is None:
            raise Refusal("agent_signature_missing", "This job needs a signed request with a user mandate.")
        try:
            statement = self.statement(application, arguments, agent)
            claims = self.verified_claims(arguments["agent_declaration"]["user_mandate"], agent)
            request = Request(agent_signature_valid=True, agent_key=agent.key_thumbprint, action=_action(statement))
            issuers = tuple(self.trust.get("mandate_issuers", ()))
            mandate = self.mandate(claims, statement)
            decision = self.decide(
                MandateCase(now=self.now(), admitted_user_issuer_keys=issuers, request=request, mandate=mandate)
            )
        except KeyError, TypeError, ValueError, AttributeError, OverflowError, OSError:
            raise self.mandate_refusal("unreadable") from None
        if decision.failure:
            raise self.mandate_refusal(decision.failure)
        return mandate.jti

    def mandate_refusal(self, failure: str) -> Refusal:
        """The same whatever failed, so that nobody can feel their way to a forgery."""
        return Refusal("user_mandate_required", "This job needs a valid user mandate.")

    def decide(self, case: MandateCase) -> Decision:
        return evaluate_mandate(case)

    def statement(self, application: Application, arguments: Json, agent: Agent) -> Json:
        """What the user must have agreed to, rebuilt from our own state."""
        employer_id = application.posting["employer"].get("ojcp_employer_id")
        return {
            "resource_server": self.origin,
            **({"employer": {"ojcp_employer_id": employer_id}} if employer_id else {}),
            "tool": "submit_application",
            "job_id": application.posting["ojcp_id"],
            "application_id": application.id,
            "agent_id": agent.id,
            "agent_key_thumbprint": agent.key_thumbprint,
            "candidate_data_digest": candidate_data_digest(arguments),
            "mandate_nonce": application.mandate_nonce,
        }

    def verified_claims(self, presentation: str, agent: Agent) -> Json:
        """Raises KeyError or ValueError unless an admitted issuer signed it and this agent presents it."""
        credential, *_, holder_proof = presentation.split("~")
        (_, claims), (_, proof) = read_token(credential), read_token(holder_proof)
        presented = sha256_base64url(presentation.removesuffix(holder_proof).encode())
        is_held = is_signed_by(holder_proof, agent.key, _ALGORITHMS) and proof["sd_hash"] == presented
        if not (self.is_from_its_issuer(credential, claims) and is_held and proof["aud"] == self.origin):
            raise ValueError("a signature does not verify")
        return claims

    def is_from_its_issuer(self, credential: str, claims: Json) -> bool:
        return is_signed_by(credential, self.trust["mandate_issuers"][claims["iss"]], _ALGORITHMS)

    def mandate(self, claims: Json, statement: Json) -> Mandate:
        action = claims["ojcp_action"]
        if isinstance(action, str):
            versioned = statement | {"ojcp_version": claims["ojcp_version"]}
            action = {digest(statement): statement, digest(versioned): versioned}[action]
        names_this_call = all(action[name] == statement[name] for name in ("tool", "agent_id", "agent_key_thumbprint"))
        is_known_version = claims.get("ojcp_version", action.get("ojcp_version")) in VERSIONS
        if not (names_this_call and is_known_version) or claims["exp"] - claims["iat"] > _LONGEST_LIFE:
            raise ValueError("not a mandate for this call")
        return Mandate(
            issuer_kind="user",  # only users' keys are ever admitted
            issuer_key=claims["iss"],
            agent_key=claims["cnf"]["jkt"],
            audience=claims["aud"],
            jti=claims["jti"],
            not_before=datetime.fromtimestamp(claims["nbf" if "nbf" in claims else "iat"], UTC),
            expires_at=datetime.fromtimestamp(claims["exp"], UTC),
            status="revoked" if claims["jti"] in self.trust.get("revoked_mandates", ()) else "active",
            consumed=claims["jti"] in self.used_mandates,
            action=_action(action),
        )


def _action(statement: Any) -> Action:
    names = ("resource_server", "job_id", "application_id", "candidate_data_digest", "mandate_nonce")
    return Action(
        employer_id=statement.get("employer", {}).get("ojcp_employer_id"), **{name: statement[name] for name in names}
    )
