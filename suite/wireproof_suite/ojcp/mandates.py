"""User mandates: the fixture family on the wire, where every failure must look the same."""

from contextlib import suppress
from dataclasses import replace

from wireproof import Allow, NotApplicable, NotTested, Outcome, Violation, check, count, each, gather, probe, show
from wireproof.rawjson import text_at
from wireproof_spec.ojcp.vocabulary import AGENT_ERRORS, VERSION
from wireproof_spec.schema import NON_EMPTY, Shape, record
from wireproof_suite.ojcp.answers import Answer
from wireproof_suite.ojcp.applying import new_application
from wireproof_suite.ojcp.identity import SIGNS, first_signer, signatures_declared
from wireproof_suite.ojcp.judging import require_alike, require_refusal, require_shape, require_unpredictable
from wireproof_suite.ojcp.presenting import Presentation, issuer_of, present, staged
from wireproof_suite.ojcp.session import Session
from wireproof_suite.ojcp.signing import stranger_key
from wireproof_suite.ojcp.spec import cite
from wireproof_suite.ojcp.submission import DECIDED
from wireproof_suite.ojcp.tools import listed_tools
lazy from wireproof_spec.ojcp.fixtures import USER_MANDATES

_VERIFICATION, _SIGNALLING = cite("mandate-verification"), cite("mandate-errors")
_REFUSED = "user_mandate_required"
_MISSING, _FORGED = "missing-mandate", "forged-issuer-signature"
_WITH_NONCE = Shape(record({"mandate_nonce": NON_EMPTY}))


async def mandate_job(site: Session) -> str:
    if site.options.mandate_job:
        return site.options.mandate_job
    await signatures_declared(site)
    if (await site.manifest()).get("ojcp_version") != VERSION:
        raise NotApplicable("the mandate profile came with 0.3")
    if not await _mentions_mandates(site):
        raise NotApplicable(
            "no tool description mentions a mandate; if a job needs one all the same, pass --mandate-job"
        )
    raise NotTested("pass --mandate-job with the id of a job that needs a user mandate")


async def _mentions_mandates(site: Session) -> bool:
    listed, _ = await listed_tools(site)
    return any("mandate" in (text_at(tool, "description") or "").lower() for tool in listed.values())


@probe
async def _employer_id(site: Session) -> str | None:
    job_id = await mandate_job(site)
    with suppress(NotApplicable):
        detail = await site.call("get_job_detail", {"job_id": job_id}, await first_signer(site))
        return text_at(detail.payload, "job", "employer", "ojcp_employer_id")
    return text_at(await site.manifest(), "provider", "employer_id")


async def _submit(site: Session, shown: Presentation, *, sign: bool = True) -> Answer:
    """On an application of its own, since one that is wrongly taken can take no other."""
    application = await new_application(site, await mandate_job(site))
    return await present(application, await first_signer(site), shown, await _employer_id(site), sign=sign)


@probe
async def _without_mandate(site: Session, attempt: int) -> Answer:
    return await _submit(site, Presentation(is_absent=True))


@probe
async def _accepted_jti(site: Session) -> str:
    """Without one that is accepted, a refusal may be only of our format, which the protocol leaves open."""
    jti = f"wireproof-{site.run.token()}-{site.run.now():.0f}"
    answer = await _submit(site, Presentation(claims={"jti": jti}))
    if answer.payload.get("status") not in DECIDED:
        seen = answer.payload.get("status") or answer.outcome
        raise NotTested(
            f"a good SD-JWT mandate gave {seen}: have the provider admit the keyring's mandate_issuer, and "
            "check --submission",
            exchange=answer.exchange,
        )
    return jti


@probe
async def _faulty(site: Session, id: str) -> Answer:
    if id == _MISSING:
        return await _without_mandate(site, 1)
    used_jti, signer = await _accepted_jti(site), await first_signer(site)
    if id == _FORGED:
        return await _submit(site, Presentation(issuer=(issuer_of(site)["iss"], stranger_key(site.run))))
    case = next(fixture.given for fixture in USER_MANDATES if fixture.id == id)
    employers = {text_at(job, "employer", "ojcp_employer_id") for job in (await site.summaries()).values()}
    several = len(employers - {None}) > 1 and await _employer_id(site) is not None
    return await _submit(site, staged(site, case, signer, used_jti=used_jti, several_employers=several))


def _faults() -> list[str]:
    return [*(fixture.id for fixture in USER_MANDATES if fixture.expected.wire_code == _REFUSED), _FORGED]


@check("mandate-documented", spec=_SIGNALLING, fix="Say in the tool's description that it needs a user mandate.")
async def mandate_documented(site: Session) -> str:
    """A provider that requires a mandate says so in its tool descriptions."""
    job_id = await mandate_job(site)
    if not await _mentions_mandates(site):
        raise Violation(
            f"{show(job_id)} needs a user mandate, but no tool description mentions one",
            expected="the word mandate",
            observed="absent",
            exchange=(await site.listing()).pages[0].exchange,
        )
    return "a tool description mentions the mandate"


@check(
    "mandate-nonce", spec=cite("mandate-nonce"), fix="Return a new random mandate_nonce from each begin_application."
)
async def mandate_nonce(site: Session) -> str:
    """Each application that needs a mandate has an unpredictable nonce of its own."""
    job_id = await mandate_job(site)
    opened = await gather(*(new_application(site, job_id) for _ in range(2)))
    for one in opened:
        require_shape(f"the begin response for {show(job_id)}", _WITH_NONCE, one.opened, one.answer.exchange)
    nonces = [one.opened["mandate_nonce"] for one in opened]
    return require_unpredictable("mandate nonces", nonces, [one.answer.exchange for one in opened])


@check(
    "mandate-fixtures",
    spec=_VERIFICATION,
    allow=Allow.DISPOSABLE,
    needs=("mandate-nonce", *SIGNS),
    fix="Take a mandate through all seven verification steps, and fail closed with user_mandate_required.",
)
async def mandate_fixtures(site: Session) -> Outcome:
    """A submission whose mandate is absent, or fails any step, draws user_mandate_required.

    Submits a good mandate, and then one for each refusing fixture of the family and one with a forged signature.
    """

    async def judge(id: str) -> str:
        return require_refusal(
            f"submit_application with the mandate of the fixture {id}", await _faulty(site, id), [_REFUSED], gates=()
        )

    cases = await each(_faults(), judge)
    return cases.conclude(f"a good mandate is taken, and {count(len(cases.outcomes), 'faulty one')} are not")


@check(
    "mandate-failures-alike",
    spec=_SIGNALLING,
    allow=Allow.DISPOSABLE,
    needs=("mandate-nonce", *SIGNS),
    fix="Send one and the same error for every mandate failure, and keep the reason for your own log.",
)
async def mandate_failures_alike(site: Session) -> Outcome:
    """Nothing in a refusal shows which step a mandate failed."""
    usual = await gather(_without_mandate(site, 1), _without_mandate(site, 2))

    async def judge(id: str) -> str:
        answer = await _faulty(site, id)
        if answer.code != _REFUSED or usual[0].code != _REFUSED:
            raise NotTested(f"it was not refused with {_REFUSED}: see mandate-fixtures")
        require_alike(f"the refusal of {id}", answer, usual, "which step failed")
        return "alike"

    cases = await each([id for id in _faults() if id != _MISSING], judge)
    return cases.conclude("every refusal is that of a missing mandate", any_pass=True)


@check(
    "mandate-needs-verified-agent",
    spec=_VERIFICATION,
    allow=Allow.DISPOSABLE,
    needs=("mandate-nonce", *SIGNS),
    fix="Verify the request's signature first, and answer with its agent_* code.",
)
async def mandate_needs_verified_agent(site: Session) -> Outcome:
    """A mandate on a request that is unsigned, or badly signed, is not looked at: the request draws an agent_* code."""
    signer = await first_signer(site)

    async def judge(request: str) -> str:
        application = await new_application(site, await mandate_job(site))
        answer = await present(
            application,
            replace(signer, corrupt=True),
            Presentation(),
            await _employer_id(site),
            sign=request != "an unsigned",
        )
        return require_refusal(
            f"a mandate on {request} request", answer, AGENT_ERRORS, gates=("unauthorized", "forbidden")
        )

    return (await each(["an unsigned", "a badly signed"], judge)).conclude("both drew an agent_* code")
