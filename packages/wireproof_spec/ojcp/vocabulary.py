"""The protocol's closed lists of words."""

VERSION = "0.3"
VERSIONS = ("0.1", "0.2", VERSION)

MANIFEST_PATH = "/.well-known/ojcp.json"
KEY_SET_PATH = "/.well-known/ojcp-keys.json"
AGENT_DOCUMENT_PATH = "/.well-known/ojcp-agent.json"
KEY_DIRECTORY_PATH = "/.well-known/http-message-signatures-directory"

TOOL_ERROR = -32000
RATE_LIMITED = -32029

MANUAL_PATHS = ("email", "external_redirect")
PATH_TYPES = ("ats_direct", "provider_hosted", "platform_native", *MANUAL_PATHS, "custom")
RETIRED_PATH_TYPES = ("adaptive_apply", "apply_anywhere", "platform_apply", "email_apply", "external_url")
REMOTE_POLICIES = ("on_site", "hybrid", "remote", "flexible")
VERIFICATION_TYPES = (
    "identity",
    "government_id",
    "biometric",
    "address",
    "employment",
    "education",
    "background_check",
)
JWS_ALGORITHMS = ("ES256", "ES384", "RS256", "RS384")
SIGNATURE_ALGORITHMS = ("ed25519", "ecdsa-p256-sha256", "ecdsa-p384-sha384", "rsa-pss-sha512")
EEO_FIELDS = ("gender", "gender_self_described", "race_ethnicity", "veteran_status", "disability_status")

PERSONAL_SCOPES = ("application_prefill", "full_profile")
CONSENT_SCOPES = ("search_personalization", "fit_scoring", *PERSONAL_SCOPES)
LOWEST_SCOPE = {
    **dict.fromkeys(
        ["current_title", "salary_expectation", "work_authorization", "resume_embedding_hash"], "fit_scoring"
    ),
    **dict.fromkeys(["name", "email", "resume_url"], "application_prefill"),
}

OPEN_STATUSES = ("initiated", "pending_submission", "pending_verification")
SUBMIT_STATUSES = ("submitted", "verification_failed", "validation_failed", "expired", "rejected")
PIPELINE_STATUSES = ("received", "reviewing", "interview_scheduled", "offer_extended", "withdrawn")

INPUT_ERRORS = ("invalid_request", "missing_required_field", "invalid_field_value")
AGENT_ERRORS = (
    "agent_signature_missing",
    "agent_key_not_found",
    "agent_signature_invalid",
    "agent_algorithm_unsupported",
    "agent_digest_mismatch",
    "agent_signature_expired",
    "agent_nonce_replayed",
    "agent_id_malformed",
    "agent_identity_mismatch",
)
ERROR_CODES = (
    *INPUT_ERRORS,
    "job_not_found",
    "employer_not_found",
    "application_not_found",
    "invalid_session_token",
    "session_expired",
    "no_agent_apply_path",
    "rate_limited",
    "unauthorized",
    "forbidden",
    "provider_error",
    *AGENT_ERRORS,
    "user_mandate_required",
)
UPLOAD_ERRORS = ("upload_too_large", "upload_format_rejected", "upload_virus_detected", "upload_quota_exceeded")
SCREENING_ERRORS = ("required_missing", "invalid_format", "out_of_range", "invalid_option", "too_short", "too_long")
PROOF_ERRORS = (
    "invalid_structure",
    "key_resolution_failed",
    "invalid_signature",
    "issuer_mismatch",
    "audience_mismatch",
    "expired_proof",
    "nonce_mismatch",
    "type_mismatch",
    "unrecognized_verifier",
    "missing_proof",
)


def over_scope(candidate: dict[str, object]) -> list[str]:
    """The members of a candidate context that its own `consent_scope` does not permit."""
    scope = candidate.get("consent_scope")
    withheld = CONSENT_SCOPES[CONSENT_SCOPES.index(scope) + 1 :] if scope in CONSENT_SCOPES else ()
    return [name for name in candidate if LOWEST_SCOPE.get(name) in withheld]
