"""Opening an application, and asking after it."""

import re

from wireproof import Allow, Level, NotApplicable, NotTested, Violation, check, gather, probe, show
from wireproof.rawjson import dig, strings_at, text_at
from wireproof_spec.ojcp.encoding import seconds_of
from wireproof_spec.ojcp.validation import SHAPES
from wireproof_spec.ojcp.vocabulary import OPEN_STATUSES
from wireproof_suite.ojcp.answers import Answer
from wireproof_suite.ojcp.applying import (
    Application,
    application_from,
    begin,
    first_begin,
    job_for_tests,
    new_application,
    usual_signer,
)
from wireproof_suite.ojcp.judging import require_served, require_shape, require_unpredictable
from wireproof_suite.ojcp.session import Session
from wireproof_suite.ojcp.spec import cite

BEGUN = ("begin-application-returns-session",)

_BEGIN, _STATUS = cite("tool-begin-application"), cite("tool-check-application-status")
_SECURITY = cite("security-verification")
_BITS_PER_CHARACTER = 6.6  # the most that printable ASCII can hold


async def _first(site: Session) -> Application:
    return application_from(site, await first_begin(site))


@check(
    "begin-application-returns-session",
    spec=_BEGIN,
    fix="Return application_id, and a session_token for submit_application.",
)
async def begin_application_returns_session(site: Session) -> str:
    """Beginning an application gives its id and, if an agent can submit it, a session token.

    Needs --allow write and --test-job. A provider may turn an agent away, which shows nothing.
    """
    await site.require_tool("begin_application")
    if not site.run.allows(Allow.WRITE):
        raise NotTested(
            "this opens an application: pass --allow write and --test-job with a job that may be applied to"
        )
    answer = await first_begin(site)
    if answer.code not in (None, "provider_error"):
        raise NotTested(
            f"begin_application gave {answer.outcome}: check --test-job, --keyring, --consent-token and --header",
            exchange=answer.exchange,
        )
    require_served("begin_application", answer)
    submits = "submit_application" in strings_at(await site.manifest(), "tools")
    needs_token = submits and dig(answer.payload, "apply_path", "supports_agent_submission") is not False
    for name in ["application_id", *(["session_token"] if needs_token else [])]:
        if not text_at(answer.payload, name):
            seen = show(answer.payload[name]) if name in answer.payload else "missing"
            raise Violation(
                f"begin_application's {name} is {seen}, expected text",
                expected="text",
                observed=seen,
                exchange=answer.exchange,
            )
    return f"application {show(answer.payload['application_id'])} was opened"


@check(
    "begin-response-valid",
    spec=_BEGIN,
    allow=Allow.WRITE,
    needs=BEGUN,
    fix="Send ojcp_version, an open status and the apply_path.",
)
async def begin_response_valid(site: Session) -> str:
    """A begin response fits its schema."""
    answer = await first_begin(site)
    require_shape("the begin response", SHAPES["begin-application"], answer.payload, answer.exchange)
    return f"valid, with status {answer.payload['status']}"


@check(
    "session-expiry-ahead",
    spec=_SECURITY,
    allow=Allow.WRITE,
    needs=BEGUN,
    fix="Let a session expire some time after it opens; 30 minutes is recommended.",
)
async def session_expiry_ahead(site: Session) -> str:
    """A new session has not expired already."""
    answer = await first_begin(site)
    said = answer.payload.get("expires_at")
    if (expires := seconds_of(said)) is None:
        raise NotApplicable("the begin response gives no expires_at")
    if expires < site.run.now() - 60:
        raise Violation(
            f"a new session's expires_at is {show(said)}, in the past, expected a time ahead",
            expected="a time in the future",
            observed=show(said),
            exchange=answer.exchange,
        )
    return f"it expires at {said}"


@probe
async def first_status(site: Session) -> Answer:
    return await (await _first(site)).status()


def require_status(answer: Answer, moment: str, allowed: tuple[str, ...]) -> str:
    require_served(f"check_application_status {moment}", answer)
    status = answer.payload.get("status")
    if status not in allowed:
        expected = ", ".join(allowed)
        raise Violation(
            f"the status {moment} is {show(status)}, expected one of {expected}",
            expected=expected,
            observed=show(status),
            exchange=answer.exchange,
        )
    return f"the status {moment} is {status}"


@check(
    "application-status-valid",
    spec=_STATUS,
    allow=Allow.WRITE,
    needs=BEGUN,
    fix="Send ojcp_version, application_id, the present status and updated_at.",
)
async def application_status_valid(site: Session) -> str:
    """The status of a new application is valid, and is one from before submission."""
    answer = await first_status(site)
    evidence = require_status(answer, "after begin", OPEN_STATUSES)
    require_shape("the status response", SHAPES["application-status"], answer.payload, answer.exchange)
    return evidence


@check(
    "fast-polling-throttled",
    spec=cite("identity-async-polling"),
    level=Level.SHOULD,
    allow=Allow.WRITE,
    needs=BEGUN,
    fix="Answer a second poll within 30 seconds with HTTP 429 and Retry-After.",
)
async def fast_polling_throttled(site: Session) -> str:
    """Polling one application twice within 30 seconds is throttled."""
    first = await first_status(site)
    first.served()
    async with (await site.pace()).turn():
        second = await site.send(first.tool, first.arguments, usual_signer(site))
    if not second.is_throttled:
        raise Violation(
            f"check_application_status: a second poll at once gave {second.outcome}, expected HTTP 429",
            expected="HTTP 429",
            observed=second.outcome,
            exchange=second.exchange,
        )
    return f"the second poll was told to wait {second.retry_after:g} s"


@check(
    "declaration-required",
    spec=_BEGIN,
    level=Level.SHOULD,
    allow=Allow.DISPOSABLE,
    needs=BEGUN,
    fix="Refuse begin_application without agent_declaration.",
)
async def declaration_required(site: Session) -> str:
    """An application is not opened for an agent that does not say who it is."""
    answer = await begin(site, job_for_tests(site), None, {"agent_declaration": None})
    if not answer.is_refusal:
        raise Violation(
            "begin_application without agent_declaration was served, expected a refusal",
            expected="a refusal",
            observed=answer.outcome,
            exchange=answer.exchange,
        )
    return f"it gave {answer.outcome}"


@probe
async def several(site: Session) -> list[Application]:
    """For one verified agent and job, a provider may hand back the application that is already open."""
    applications = [await _first(site), *await gather(new_application(site), new_application(site))]
    if usual_signer(site) and len({one.id for one in applications}) == 1:
        raise NotTested("each signed begin gave the same application: run without --keyring")
    return applications


def _room_in(token: str) -> int:
    """The most bits that a token could hold."""
    hexadecimal = re.fullmatch(r"([a-z]+[_-])?([0-9a-f-]+)", token, re.I)
    return 4 * len(hexadecimal[2].replace("-", "")) if hexadecimal else int(len(token) * _BITS_PER_CHARACTER)


@check(
    "session-token-strength",
    spec=_SECURITY,
    allow=Allow.WRITE,
    needs=BEGUN,
    replayable=False,
    fix="Make each token from 32 random bytes.",
)
async def session_token_strength(site: Session) -> str:
    """A session token has room for 256 bits and, as --allow disposable shows, is new each time."""
    first = await _first(site)
    if (bits := _room_in(first.token)) < 256:
        seen = f"{len(first.token)} characters, which hold {bits} bits at most"
        raise Violation(
            f"the session token has {seen}, expected 256 bits",
            expected="256 bits",
            observed=seen,
            exchange=first.answer.exchange,
        )
    if site.run.allows(Allow.DISPOSABLE):
        opened = await several(site)
        require_unpredictable("session tokens", [one.token for one in opened], [one.answer.exchange for one in opened])
    return f"the token has {len(first.token)} characters, room enough for 256 bits"


@check(
    "application-ids-unpredictable",
    spec=_SECURITY,
    allow=Allow.DISPOSABLE,
    needs=BEGUN,
    fix="Use a random UUID for each application.",
)
async def application_ids_unpredictable(site: Session) -> str:
    """Application ids are not sequential: anybody who has one can read that application's status."""
    opened = await several(site)
    return require_unpredictable("application ids", [one.id for one in opened], [one.answer.exchange for one in opened])
