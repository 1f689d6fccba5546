"""Schemas of the protocol's documents. Every object is open but EEO data, and nothing may be null."""

from wireproof_spec.ojcp import vocabulary as words
from wireproof_spec.schema import BOOLEAN, INTEGER, NUMBER, STRING, Schema, array, matching, record


def choice(*values: str) -> Schema:
    return {"type": "string", "enum": list(values)}


def texts(names: str) -> dict[str, Schema]:
    return dict.fromkeys(names.split(), STRING)


def one_or_many(item: Schema) -> Schema:
    """Without `oneOf`, so that an error points at the member that is wrong."""
    return item | {"type": ["object", "array"], "items": item, "minItems": 1}


STRINGS = array(STRING)
URI = STRING | {"format": "uri"}
DATE = STRING | {"format": "date"}
DATE_TIME = STRING | {"format": "date-time"}
VERSION = choice(*words.VERSIONS)
PATH_TYPE = choice(*words.PATH_TYPES)
REMOTE_POLICY = choice(*words.REMOTE_POLICIES)
AGENT_ID_PATTERN = r"^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?(\.[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?)+$"

AREA = texts("city state country")
ADDRESS = record({}, texts("addressLocality addressRegion addressCountry"))
SALARY_RANGE = {"currency": STRING, "minValue": NUMBER, "maxValue": NUMBER}
COMPANY = {**texts("description culture_context"), "industries": STRINGS, "hq_location": record({}, AREA)}

_VERIFICATION_TYPE = choice(*words.VERIFICATION_TYPES)
_JWS_ALGORITHM = choice(*words.JWS_ALGORITHMS)

_AGENT_SIGNATURES = {
    "supported": BOOLEAN,
    "algorithms": array(choice(*words.SIGNATURE_ALGORITHMS)),
    "required_for": array(choice("begin_application", "submit_application", *words.PERSONAL_SCOPES, "restricted_feed")),
}
_VERIFIER = record(
    texts("verifier_id"),
    {
        "verifier_name": STRING,
        "verifier_manifest_url": URI,
        "verification_types": STRINGS,
        "required_for_paths": STRINGS,
    },
)
MANIFEST = record(
    {
        "ojcp_version": VERSION,
        "provider": record(texts("name"), {"employer_id": STRING, "logo_url": URI, **COMPANY}),
        "tools": STRINGS,
    },
    {
        "mcp_endpoint": URI,
        "feed_endpoints": record({}, {"search": URI, "detail": STRING | {"format": "uri-template"}, "apply_init": URI}),
        "apply_paths": array(PATH_TYPE),
        "auth": record(
            {}, {"required": BOOLEAN, "optional_scopes": STRINGS, "agent_signatures": record({}, _AGENT_SIGNATURES)}
        ),
        "rate_limits": record({}, {"anonymous_rps": NUMBER, "authenticated_rps": NUMBER, "burst_limit": INTEGER}),
        "supported_verifiers": array(_VERIFIER),
        "resume_upload": record(
            {"endpoint": URI},
            {"max_size_mb": INTEGER, "max_uploads_per_session": INTEGER, "accepted_mime_types": STRINGS},
        ),
        "signature": record(
            {"alg": _JWS_ALGORITHM, **texts("kid value"), "signed_at": DATE_TIME, "expires_at": DATE_TIME}, texts("iss")
        ),
        "attribution": record(
            {"supported": BOOLEAN},
            {
                "methods": array(choice("impression_match", "reference"), uniqueItems=True),
                "window_days": INTEGER | {"minimum": 1},
            },
        ),
    },
)


def apply_path(**further: Schema) -> Schema:
    optional = {
        **dict.fromkeys(["required_fields", "optional_fields", "accepted_verifiers"], STRINGS),
        "url": URI,
        "product_name": STRING,
        "estimated_completion_minutes": INTEGER,
        "requires_verification": BOOLEAN,
    }
    return record({"type": PATH_TYPE, "supports_agent_submission": BOOLEAN}, optional | further)


_ELIGIBILITY = {
    "visa_sponsorship": choice("offered", "not_offered", "unspecified"),
    "relocation": choice("offered", "not_offered", "required", "unspecified"),
    "security_clearance": choice("required", "not_required", "unspecified"),
}
JOB_POSTING = record(
    {
        **texts("ojcp_id title"),
        "employer": record(
            texts("name"), {"@type": {"const": "Organization"}, "ojcp_employer_id": STRING, "official_domains": STRINGS}
        ),
        "datePosted": DATE,
    },
    {
        **texts("description team_context requisition_id department hiring_manager agent_notes"),
        **texts("employmentType experienceLevel"),
        "@context": STRINGS,
        "@type": {"const": "JobPosting"},
        "validThrough": DATE,
        "url": URI,
        "official_job_url": URI,
        "jobLocation": one_or_many(record({}, {"@type": {"const": "Place"}, "address": ADDRESS})),
        "baseSalary": record(
            {},
            {
                "@type": {"const": "MonetaryAmountDistribution"},
                **SALARY_RANGE,
                "unitText": choice("HOUR", "WEEK", "MONTH", "YEAR"),
            },
        ),
        "skills_required": STRINGS,
        "skills_preferred": STRINGS,
        "urgency": choice("low", "moderate", "high", "critical"),
        "application_volume_signal": choice("low", "moderate", "high", "very_high"),
        "remote_policy": REMOTE_POLICY,
        "eligibility": record({}, _ELIGIBILITY),
        "visibility": record({}, {"tier": choice("public", "restricted", "private"), "audience": STRINGS}),
        "apply_paths": array(apply_path(ats_provider=STRING, form_skill_url=URI)),
    },
)

CANDIDATE_CONTEXT = record(
    {"ojcp_candidate_context_version": choice("0.1"), "consent_scope": choice(*words.CONSENT_SCOPES)},
    {
        **texts("current_title work_authorization resume_embedding_hash name"),
        "skills": STRINGS,
        "employment_type_preference": STRINGS,
        "experience_years": NUMBER,
        "location_preference": record({}, {**AREA, "remote_ok": BOOLEAN}),
        "salary_expectation": record({}, {"min": NUMBER, "max": NUMBER, "currency": STRING}),
        "email": STRING | {"format": "email"},
        "resume_url": URI,
    },
)

AGENT_DECLARATION = record(
    {"agent_id": STRING, "acting_on_behalf_of": choice("human_user", "recruiter", "autonomous_workflow")},
    {
        **texts("agent_version user_consent_token"),
        "interaction_mode": choice("assisted", "autonomous", "supervised"),
        "user_mandate": STRING | {"maxLength": 8192},
    },
)

AGENT_IDENTITY = record(
    {
        "agent_id": matching(AGENT_ID_PATTERN) | {"maxLength": 253},
        "signers": array(matching(r"^https://[a-z0-9.-]+(:[0-9]{1,5})?$"), minItems=1, uniqueItems=True),
    }
)

_DECLINED = "decline_to_answer"
_RACES = (
    "american_indian_or_alaska_native",
    "asian",
    "black_or_african_american",
    "hispanic_or_latino",
    "native_hawaiian_or_other_pacific_islander",
    "white",
    "two_or_more_races",
)
EEO_DATA = record(
    {},
    {
        **texts("gender_self_described jurisdiction"),
        "gender": choice("male", "female", "non_binary", "self_describe", _DECLINED),
        "race_ethnicity": array(choice(*_RACES, _DECLINED)),
        "veteran_status": choice("protected_veteran", "not_protected_veteran", _DECLINED),
        "disability_status": choice("yes", "no", _DECLINED),
    },
    additionalProperties=False,
)

VERIFICATION_STEP = record(
    {**texts("step_id verifier_id"), "type": _VERIFICATION_TYPE, "verification_url": URI, "human_required": BOOLEAN},
    {
        **texts("verifier_name instructions"),
        "required": BOOLEAN,
        "proof_delivery": choice("agent_submitted", "provider_managed"),
        "estimated_completion_minutes": INTEGER,
        "expires_at": DATE_TIME,
        "ui_resource": URI | {"pattern": "^ui://"},
    },
)

VERIFICATION_PROOF = record(
    {
        **texts("step_id verifier_id proof_token subject_hash"),
        "verification_type": _VERIFICATION_TYPE,
        "issued_at": DATE_TIME,
        "expires_at": DATE_TIME,
    }
)

VERIFIER_MANIFEST = record(
    {
        "ojcp_verifier_version": choice("0.1"),
        **texts("verifier_id verifier_name"),
        "verification_types": array(_VERIFICATION_TYPE),
        "proof_format": choice("jws", "jws+jwe"),
        "public_keys_url": URI,
    },
    {
        "description": STRING,
        "verification_endpoint": URI,
        "signing_algorithms": array(_JWS_ALGORITHM),
        "proof_ttl_seconds": INTEGER,
        "proof_delivery_methods": array(choice("callback", "redirect", "polling", "embedded_app")),
        "supported_countries": STRINGS,
    },
)
