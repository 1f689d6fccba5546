"""Schemas of what the six tools take and return."""

from collections.abc import Mapping
from typing import NamedTuple

from wireproof_spec.ojcp import documents
from wireproof_spec.ojcp import vocabulary as words
from wireproof_spec.ojcp.documents import COMPANY, DATE, DATE_TIME, STRINGS, URI, choice, texts
from wireproof_spec.schema import BOOLEAN, INTEGER, NON_EMPTY, NUMBER, OBJECT, STRING, Schema, array, record


def _response(required: Mapping[str, Schema], optional: Mapping[str, Schema] | None = None) -> Schema:
    return record({"ojcp_version": documents.VERSION, **required}, optional)


def _warnings(*further_codes: str) -> Schema:
    code = choice("fields_ignored", "scope_exceeded", "deprecated_field", "stale_data", *further_codes)
    return array(record({"code": code, "message": STRING}, {"fields": STRINGS}))


def _error(*codes: str) -> Schema:
    envelope = _response(
        {"error_code": choice(*codes), "message": STRING}, {"retry_after_seconds": INTEGER, "details": OBJECT}
    )
    return envelope | {
        "if": record({"error_code": {"const": "rate_limited"}}),
        "then": {"required": ["retry_after_seconds"]},
    }


_PER_CALLER = {"fit_score": NUMBER | {"minimum": 0, "maximum": 1}, **texts("fit_rationale attribution_ref")}

JOB_SUMMARY = record(
    {**texts("ojcp_id title"), "employer": record(texts("name"), texts("ojcp_employer_id")), "datePosted": DATE},
    {
        **texts("employmentType urgency"),
        "remote_policy": documents.REMOTE_POLICY,
        "jobLocation": documents.one_or_many(record({}, {"address": documents.ADDRESS})),
        "baseSalary": record({}, {**documents.SALARY_RANGE, "unitText": STRING}),
        "skills_required": STRINGS,
        "apply_paths": array(record({"type": STRING, "supports_agent_submission": BOOLEAN})),
        **_PER_CALLER,
    },
)
SEARCH_JOBS = _response(
    {"query": STRING, **dict.fromkeys(["total_results", "returned", "offset"], INTEGER), "jobs": array(JOB_SUMMARY)}
)
JOB_DETAIL = _response(
    {"job": documents.JOB_POSTING},
    {"employer_context": record({}, texts("name ojcp_employer_id") | COMPANY), **_PER_CALLER},
)
EMPLOYER_CONTEXT = _response(
    texts("employer_id name"), {**COMPANY, "hiring_process": STRING, "benefits": STRINGS, "open_roles_count": INTEGER}
)

_QUESTION = record(
    {
        **texts("question_id question_text"),
        "answer_type": choice("text", "boolean", "single_select", "multi_select", "number", "date"),
    },
    {
        "options": STRINGS,
        "required": BOOLEAN,
        "min_length": INTEGER,
        "max_length": INTEGER,
        "pattern": STRING,
        "min": NUMBER,
        "max": NUMBER,
    },
)
BEGIN_APPLICATION = _response(
    {"application_id": STRING, "status": choice(*words.OPEN_STATUSES), "apply_path": documents.apply_path()},
    {
        "session_token": STRING,
        "mandate_nonce": NON_EMPTY,
        "expires_at": DATE_TIME,
        "verification_deadline": DATE_TIME,
        "screening_questions": array(_QUESTION),
        "verification_steps": array(documents.VERIFICATION_STEP),
        "warnings": _warnings(),
        "attribution": record({"method": choice("reference", "impression_match", "none")}, texts("referred_by")),
    },
)
SUBMIT_APPLICATION = _response(
    {"application_id": STRING, "status": choice(*words.SUBMIT_STATUSES)},
    {
        **texts("message next_steps"),
        "verification_errors": array(record({}, {**texts("step_id message"), "error": choice(*words.PROOF_ERRORS)})),
        "screening_errors": array(record({**texts("question_id message"), "error": choice(*words.SCREENING_ERRORS)})),
        "warnings": _warnings("answer_coerced"),
    },
)
APPLICATION_STATUS = _response(
    {
        "application_id": STRING,
        "status": choice(*words.OPEN_STATUSES, *words.SUBMIT_STATUSES, *words.PIPELINE_STATUSES),
        "updated_at": DATE_TIME,
    },
    {
        "next_steps": STRING,
        "estimated_response_days": INTEGER,
        "verification_status": record(
            {},
            {"steps_total": INTEGER, "steps_completed": INTEGER, "pending_steps": STRINGS, "completed_steps": STRINGS},
        ),
    },
)
ERROR = _error(*words.ERROR_CODES)
UPLOAD_ERROR = _error(*words.ERROR_CODES, *words.UPLOAD_ERRORS)
RESUME_UPLOAD = _response(
    {"resume_url": URI, "expires_at": DATE_TIME}, {**texts("filename mime_type"), "size_bytes": INTEGER}
)

_CANDIDATE = {"candidate_context": documents.CANDIDATE_CONTEXT}
_CALLER = _CANDIDATE | {"agent_declaration": documents.AGENT_DECLARATION}
_APPLICANT = _CALLER | {"source_attribution": record({}, texts("referrer reference_id attribution_ref"))}
_SEARCH_INPUT = {
    "location": record(
        {},
        {
            **documents.AREA,
            "remote_ok": BOOLEAN,
            "remote_policy": array(documents.REMOTE_POLICY),
            "radius_miles": NUMBER,
        },
    ),
    "filters": record(
        {},
        {
            **texts("employment_type experience_level"),
            "salary_min": NUMBER,
            "salary_max": NUMBER,
            "posted_within_days": INTEGER,
        },
    ),
    "pagination": record({}, {"limit": INTEGER | {"default": 10, "maximum": 50}, "offset": INTEGER | {"default": 0}}),
}
_SUBMIT_INPUT = {
    "application_data": record(
        {},
        {
            "answers": OBJECT,
            "cover_letter": STRING,
            "resume_url": URI,
            "eeo": documents.EEO_DATA,
            "custom_fields": OBJECT,
        },
    ),
    "verification_proofs": array(documents.VERIFICATION_PROOF),
}


class Tool(NamedTuple):
    input: Schema
    response: Schema


TOOLS = {
    "search_jobs": Tool(record(texts("query"), _SEARCH_INPUT | _CALLER), SEARCH_JOBS),
    "get_job_detail": Tool(
        record(texts("job_id"), {"include_employer_context": BOOLEAN | {"default": True}, **_CANDIDATE}), JOB_DETAIL
    ),
    "get_employer_context": Tool(record(texts("employer_id")), EMPLOYER_CONTEXT),
    "begin_application": Tool(
        record(texts("job_id"), {"apply_path": documents.PATH_TYPE, **_APPLICANT}), BEGIN_APPLICATION
    ),
    "submit_application": Tool(
        record(texts("application_id session_token"), _SUBMIT_INPUT | _APPLICANT), SUBMIT_APPLICATION
    ),
    "check_application_status": Tool(record(texts("application_id")), APPLICATION_STATUS),
}
