"""Faults in identity verification."""

from typing import override

from wireproof import misbehaviour
from wireproof_misbehave.ojcp.overlays import KEYRING, MANAGED_JOB, VERIFIED_JOB, EditsAnswers, Site, patched
from wireproof_providers.ojcp.basis import Json
from wireproof_providers.ojcp.sessions import Application


@misbehaviour(
    "no-verification-deadline",
    trips={"verification-steps-complete": "/verification_deadline is missing"},
    needs=VERIFIED_JOB,
)
class NoVerificationDeadline(EditsAnswers):
    """Leaves out verification_deadline."""

    begun = {"verification_deadline": None}


@misbehaviour(
    "verification-on-http", trips={"verification-steps-complete": 'is "http://verifier.example/"'}, needs=VERIFIED_JOB
)
class VerificationOnHttp(Site):
    """Sends the candidate to a plain HTTP page."""

    @override
    def verification_steps(self, application: Application) -> list[Json]:
        return list(patched(super().verification_steps(application), {"verification_url": "http://verifier.example/"}))


@misbehaviour(
    "no-verification-progress",
    trips={"verification-steps-complete": "/verification_status is missing"},
    needs=VERIFIED_JOB,
)
class NoVerificationProgress(EditsAnswers):
    """Leaves out verification_status."""

    polled = {"verification_status": None}


@misbehaviour(
    "proofs-optional", trips={"proofs-validated": 'with no proof gave status "submitted"'}, needs=VERIFIED_JOB
)
class ProofsOptional(Site):
    """Takes a submission that has no proof."""

    @override
    def verification_errors(self, application: Application, proofs: list[Json]) -> list[Json]:
        return super().verification_errors(application, proofs) if proofs else []


@misbehaviour(
    "proof-nonce-ignored",
    trips={"proofs-validated": 'nonce is not the application_id gave status "submitted"'},
    needs=(*VERIFIED_JOB, *KEYRING),
)
class ProofNonceIgnored(Site):
    """Takes a proof that was issued for another application."""

    @override
    def proof_error(self, proof: Json, step: Json, application: Application) -> str | None:
        error = super().proof_error(proof, step, application)
        return None if error == "nonce_mismatch" else error


@misbehaviour("demands-managed-proof", trips={"managed-steps-need-no-proof": "drew missing_proof"}, needs=MANAGED_JOB)
class DemandsManagedProof(Site):
    """Asks the agent for a proof that only the provider gets."""

    @override
    def verification_errors(self, application: Application, proofs: list[Json]) -> list[Json]:
        return [{"error": "missing_proof"} | error for error in super().verification_errors(application, proofs)]
