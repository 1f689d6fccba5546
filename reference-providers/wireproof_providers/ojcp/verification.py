"""Identity verification: the steps that a path demands, and the proofs that complete them."""

from wireproof_providers.ojcp.basis import Basis, Json
from wireproof_providers.ojcp.sessions import Application
from wireproof_providers.ojcp.tokens import is_signed_by, read_token
from wireproof_spec.ojcp.vocabulary import JWS_ALGORITHMS

_SKEW_SECONDS = 60


class Verification(Basis):
    def verifiers_for(self, path: Json) -> list[str]:
        known: Json = self.trust.get("verifiers", {})
        return [id for id in path.get("accepted_verifiers", known) if id in known]

    def verification_steps(self, application: Application) -> list[Json]:
        """A real site would open a session with the verifier here, and hand on the URL that it gets."""
        if not application.path.get("requires_verification"):
            return []
        verifier = self.verifiers_for(application.path)[0]
        step = {
            "step_id": "identity-1",
            "type": "identity",
            "verifier_id": verifier,
            "verification_url": f"https://{verifier}/verify?nonce={application.id}",
            "human_required": True,
            "proof_delivery": application.path.get("proof_delivery", "agent_submitted"),
        }
        return [step]

    def verification_errors(self, application: Application, proofs: list[Json]) -> list[Json]:
        given = {proof["step_id"]: proof for proof in proofs}
        errors = []
        for step in application.pending_steps:
            if step["step_id"] in given:
                error = self.proof_error(given[step["step_id"]], step, application)
                errors += [{"step_id": step["step_id"], "error": error}] if error else []
            elif step["proof_delivery"] == "provider_managed":
                errors.append({"step_id": step["step_id"], "message": "The candidate has not finished this step."})
            else:
                errors.append({"step_id": step["step_id"], "error": "missing_proof"})
        return errors

    def proof_error(self, proof: Json, step: Json, application: Application) -> str | None:
        """The first rule that the proof breaks."""
        try:
            header, claims = read_token(proof["proof_token"])
        except ValueError:
            return "invalid_structure"
        if proof["verifier_id"] != step["verifier_id"]:
            return "unrecognized_verifier"
        keys = self.trust["verifiers"][step["verifier_id"]]["keys"]
        key = next((key for key in keys if key.get("kid") == header.get("kid")), None)
        if key is None:
            return "key_resolution_failed"
        issued, expires = claims.get("iat"), claims.get("exp")
        holds = {
            "invalid_signature": is_signed_by(proof["proof_token"], key, JWS_ALGORITHMS),
            "issuer_mismatch": claims.get("iss") == step["verifier_id"],
            "audience_mismatch": claims.get("aud") in (self.domain, "*"),
            "expired_proof": isinstance(issued, int | float)
            and isinstance(expires, int | float)
            and issued - _SKEW_SECONDS <= self.clock() <= expires + _SKEW_SECONDS,
            "nonce_mismatch": claims.get("nonce") == application.id,
            "type_mismatch": proof["verification_type"] == step["type"],
        }
        return next((error for error, held in holds.items() if not held), None)
