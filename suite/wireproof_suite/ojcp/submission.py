"""Submitting an application: tokens, answers, EEO data, the signer and the deadline."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime

from wireproof import Allow, Level, NotApplicable, NotTested, Outcome, Violation, check, count, each, probe, show
from wireproof.rawjson import Json, JsonObject, is_number, objects_at, strings_at
from wireproof_spec.ojcp.encoding import seconds_of
from wireproof_spec.ojcp.validation import SHAPES
from wireproof_spec.ojcp.vocabulary import EEO_FIELDS, PIPELINE_STATUSES
from wireproof_suite.ojcp.answers import Answer, job_name
from wireproof_suite.ojcp.application import BEGUN, require_status, several
from wireproof_suite.ojcp.applying import Application, application_from, first_begin, new_application, usual_signer
from wireproof_suite.ojcp.judging import require_refusal, require_served, require_shape
from wireproof_suite.ojcp.session import Session
from wireproof_suite.ojcp.spec import cite

DECIDED = ("submitted", "rejected")

_SUBMIT = cite("tool-submit-application")
_SUBMITTED = ("submit-accepted",)
_EEO_NAMES = {*EEO_FIELDS, "eeo", "race", "ethnicity"}
_MARGIN_SECONDS = 2


@probe
async def good_submission(site: Session) -> tuple[Application, Answer]:
    await site.require_tool("submit_application")
    application = await new_application(site)
    return application, await application.submit(usual_signer(site))


def require_not_taken(subject: str, answer: Answer, expected: str) -> None:
    if answer.payload.get("status") == "submitted":
        raise Violation(
            f"{subject} was accepted, expected {expected}",
            expected=expected,
            observed="submitted",
            exchange=answer.exchange,
        )


@check(
    "submit-accepted",
    spec=_SUBMIT,
    allow=Allow.DISPOSABLE,
    needs=BEGUN,
    fix="Answer a complete submission with ojcp_version, application_id and the status submitted.",
)
async def submit_accepted(site: Session) -> str:
    """A complete submission is decided, in a valid response.

    Sends a labelled cover letter and an answer to each required question, or what --submission holds.
    """
    _, answer = await good_submission(site)
    if answer.code in (None, "provider_error", "application_not_found", "invalid_session_token", "session_expired"):
        require_served("submit_application, with the id and token just issued,", answer)
        require_shape("the submit response", SHAPES["submit-application"], answer.content, answer.exchange)
    if (status := answer.payload.get("status")) not in DECIDED:
        hint = (
            "pass --submission with data that it accepts, and first name a --test-job with no verification or mandate"
        )
        raise NotTested(f"the test submission gave {status or answer.outcome}: {hint}", exchange=answer.exchange)
    return f"the status is {status}"


@check(
    "status-follows-submit",
    spec=cite("tool-check-application-status"),
    allow=Allow.DISPOSABLE,
    needs=_SUBMITTED,
    fix="Store the status that submit_application returns.",
)
async def status_follows_submit(site: Session) -> str:
    """After a submission, the status is no longer an open one."""
    application, _ = await good_submission(site)
    return require_status(await application.status(), "after submit", (*DECIDED, *PIPELINE_STATUSES))


@check(
    "wrong-token-refused",
    spec=cite("tool-errors"),
    allow=Allow.DISPOSABLE,
    needs=_SUBMITTED,
    fix="Compare session_token with that very application's, and answer invalid_session_token.",
)
async def wrong_token_refused(site: Session) -> Outcome:
    """A submission with a made-up token, or another application's, is refused."""
    tokens = {"a made-up token": site.run.token(64), "another application's token": (await several(site))[-1].token}

    async def judge(name: str) -> str:
        application = await new_application(site)
        if application.token == tokens[name]:
            raise NotTested("two applications have the same token: see session-token-strength")
        answer = await application.submit(usual_signer(site), {"session_token": tokens[name]})
        return require_refusal(f"a submission with {name}", answer, ["invalid_session_token"])

    return (await each(tokens, judge)).conclude("both wrong tokens drew invalid_session_token")


def _bad_answers(question: JsonObject) -> Iterator[tuple[str, Json]]:
    if question.get("required") is True:
        yield "required_missing", None
    if question.get("answer_type") == "number" and is_number(question.get("max")) and abs(question["max"]) < 1e15:
        yield "out_of_range", question["max"] + 1
    if question.get("answer_type") == "single_select" and strings_at(question, "options"):
        yield "invalid_option", "none of the options"
    if question.get("answer_type") == "text" and question.get("max_length") in range(10_000):
        yield "too_long", "x" * (int(question["max_length"]) + 1)


@check(
    "screening-answers-validated",
    spec=_SUBMIT,
    allow=Allow.DISPOSABLE,
    needs=_SUBMITTED,
    fix="Answer validation_failed, with a screening_errors entry for each bad answer.",
)
async def screening_answers_validated(site: Session) -> str:
    """Answers that break their questions' rules draw validation_failed, and each is named.

    Leaves out the required answers, and breaks each bound. An answer may be coerced, with a warning.
    """
    if not application_from(site, await first_begin(site)).questions:
        raise NotApplicable("the test job has no screening question")
    application = await new_application(site)
    bad = {one["question_id"]: flaw for one in application.questions if (flaw := next(_bad_answers(one), None))}
    if not bad:
        raise NotApplicable("no screening question has a rule to break")
    data = application.submission()["application_data"]
    answers = data["answers"] | {id: value for id, (_, value) in bad.items()}
    data["answers"] = {id: value for id, value in answers.items() if value is not None}
    answer = await application.submit(usual_signer(site), {"application_data": data})
    named = [error.get("question_id") for error in objects_at(answer.payload, "screening_errors")]
    coerces = any(warning.get("code") == "answer_coerced" for warning in objects_at(answer.payload, "warnings"))
    status = answer.payload.get("status")
    if status != "validation_failed" or not any(id in named for id in bad):
        if coerces and all(error != "required_missing" for error, _ in bad.values()):
            return "the bad answers were coerced, with a warning"
        seen = f"status {show(status)} with screening_errors naming {show(named)}" if answer.payload else answer.outcome
        expected = f"validation_failed naming {show(list(bad))}"
        raise Violation(
            f"a submission with bad answers gave {seen}, expected {expected}",
            expected=expected,
            observed=seen,
            exchange=answer.exchange,
        )
    require_shape("the submit response", SHAPES["submit-application"], answer.payload, answer.exchange)
    return f"{count(len(bad), 'bad answer')} drew validation_failed"


@check(
    "eeo-optional",
    spec=cite("schema-eeo-data"),
    fix="Take EEO fields out of required_fields, and accept an application without them.",
)
async def eeo_optional(site: Session) -> str:
    """No EEO field is required.

    Reads each apply path's required_fields. With --allow disposable and --test-job, submits without EEO data too.
    """
    paths = [(path, job, answer) for job, answer in await site.all_jobs() for path in objects_at(job, "apply_paths")]
    demands = [
        (f"{job_name(job)} requires {show(name)}", answer)
        for path, job, answer in paths
        for name in strings_at(path, "required_fields")
        if name.rpartition(".")[2].lower() in _EEO_NAMES
    ]
    if site.run.allows(Allow.DISPOSABLE) and site.options.test_job:
        with suppress(NotTested, NotApplicable):
            _, answer = await good_submission(site)
            said = json.dumps(answer.envelope if answer.is_refusal else answer.payload.get("screening_errors"))
            named = sorted(_EEO_NAMES.intersection(re.findall(r"\w+", said.lower())))
            demands += [
                (f"a submission without EEO data was refused for want of {show(name)}", answer) for name in named
            ]
    for seen, answer in demands:
        raise Violation(
            f"{seen}, but EEO data is voluntary",
            expected="no EEO field required",
            observed=seen,
            exchange=answer.exchange,
        )
    if not paths:
        raise NotApplicable("no job has an apply path")
    return f"no EEO field is required on {count(len(paths), 'apply path')}"


@check(
    "session-tied-to-signer",
    spec=cite("agent-verification"),
    level=Level.SHOULD,
    allow=Allow.DISPOSABLE,
    needs=("signature-accepted", *_SUBMITTED),
    fix="Refuse a submission from another verified agent than the one that began.",
)
async def session_tied_to_signer(site: Session) -> str:
    """An application that one verified agent began cannot be submitted by another."""
    if len(site.signers) < 2:
        raise NotTested("pass a --keyring with two agents")
    answer = await (await new_application(site)).submit(site.signers[1])
    if answer.code == "agent_key_not_found":
        raise NotTested("the provider cannot find the second agent's key: publish its key directory")
    require_not_taken("a submission by a second agent", answer, "a refusal")
    return f"the second agent got {answer.payload.get('status') or answer.outcome}"


async def wait_past(site: Session, said: Json, served_at: str) -> None:
    """Wait until a time that the provider named has passed on its own clock, which may be slower than ours."""
    moment, now = seconds_of(said), site.run.now()
    if moment is None:
        raise NotTested("the provider does not say when it expires")
    if moment - now > site.options.wait_for_expiry or not site.options.wait_for_expiry:
        raise NotTested(
            f"it expires in {moment - now:.0f} s: shorten that on a test system, and pass --wait-for-expiry"
        )
    with suppress(ValueError):
        now = min(now, parsedate_to_datetime(served_at).timestamp())
    await site.run.http.pause(max(0, min(moment - now, site.options.wait_for_expiry + 60)) + _MARGIN_SECONDS)


@check(
    "expired-stays-expired",
    spec=cite("security-verification"),
    allow=Allow.DISPOSABLE,
    needs=_SUBMITTED,
    fix="Answer session_expired, or the status expired, once expires_at has passed.",
)
async def expired_stays_expired(site: Session) -> str:
    """A session takes no submission after its expires_at."""
    if not site.options.wait_for_expiry:
        raise NotTested(
            "this waits for a session to expire: shorten sessions on a test system, and pass --wait-for-expiry"
        )
    application = await new_application(site)
    await wait_past(site, application.opened.get("expires_at"), application.answer.exchange.headers.get("date", ""))
    answer = await application.submit(usual_signer(site))
    require_not_taken("a submission after expires_at", answer, "session_expired or the status expired")
    return f"a late submission gave {answer.payload.get('status') or answer.outcome}"
