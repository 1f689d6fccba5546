"""Postings, their details and their employers."""

from collections.abc import Callable, Iterator

from wireproof import Cases, Level, NotApplicable, NotTested, Outcome, Violation, check, count, show
from wireproof.rawjson import Json, JsonObject, dig, object_at, objects_at, text_at
from wireproof_spec.ojcp.validation import SHAPES
from wireproof_spec.ojcp.vocabulary import MANUAL_PATHS
from wireproof_suite.ojcp.answers import Answer, job_name
from wireproof_suite.ojcp.judging import require_served, require_shape
from wireproof_suite.ojcp.manifest import require_https
from wireproof_suite.ojcp.search import FIT_MEMBERS
from wireproof_suite.ojcp.session import Session
from wireproof_suite.ojcp.spec import cite

_DETAIL, _POSTING = cite("tool-get-job-detail"), cite("schema-job-posting")
_RECOMMENDED = ("apply_paths", "skills_required", "baseSalary", "employmentType", "official_job_url")


@check("get-job-detail-returns-job", spec=_DETAIL, fix="Answer with the posting of that very job_id in `job`.")
async def get_job_detail_returns_job(site: Session) -> Outcome:
    """The detail of a listed job is that job.

    Fetches up to --max-details jobs. One may have closed since the search, but not all of them.
    """
    cases, details = Cases(), await site.details()
    for detail in details:
        asked = show(detail.arguments["job_id"], 60)
        with cases.of(asked):
            if detail.code == "job_not_found" and any(other.jobs for other in details):
                raise NotTested("it was listed, but has gone", exchange=detail.exchange)
            require_served(f"get_job_detail of the listed job {asked}", detail)
            job = detail.payload.get("job")
            if not isinstance(job, dict) or text_at(job, "ojcp_id") not in (None, detail.arguments["job_id"]):
                seen = job_name(job) if isinstance(job, dict) else f"job as {show(job)}"
                raise Violation(
                    f"get_job_detail of {asked} gave {seen}, expected that job's posting as an object in `job`",
                    expected=f"job {asked}",
                    observed=seen,
                    exchange=detail.exchange,
                )
    return cases.conclude(f"{count(len(details), 'detail')}, each of the job asked for", any_pass=True)


async def _each_detail(site: Session, judge: Callable[[JsonObject, Answer], None], passed: str) -> Outcome:
    cases = Cases()
    for detail in await site.details():
        if job := object_at(detail.payload, "job"):
            with cases.of(job_name(job)):
                judge(job, detail)
    empty = "no detail came back: see get-job-detail-returns-job"
    return cases.conclude(f"{count(len(cases.outcomes), 'posting')}, {passed}", empty=empty, any_pass=True)


@check("job-detail-valid", spec=_DETAIL, fix="Send ojcp_version, and a valid JobPosting in `job`.")
async def job_detail_valid(site: Session) -> Outcome:
    """A detail response, and the posting in it, fit their schemas."""

    def judge(job: JsonObject, detail: Answer) -> None:
        subject = f"the detail of {job_name(job)}"
        require_shape(subject, SHAPES["job-detail"], detail.payload, detail.exchange, but=FIT_MEMBERS)

    return await _each_detail(site, judge, "all valid")


@check(
    "detail-employer-context", spec=_DETAIL, fix="Include employer_context unless include_employer_context is false."
)
async def detail_employer_context(site: Session) -> str:
    """A detail has employer_context when it is asked for."""
    detail = await site.call("get_job_detail", {"job_id": await site.some_job_id(), "include_employer_context": True})
    if "employer_context" not in detail.served():
        raise Violation(
            "include_employer_context was true, but the detail has no employer_context",
            expected="employer_context",
            observed="absent",
            exchange=detail.exchange,
        )
    return "employer_context came when asked for"


@check(
    "employer-context-valid",
    spec=cite("tool-get-employer-context"),
    fix="Answer for each ojcp_employer_id that you publish, with ojcp_version, employer_id and name.",
)
async def employer_context_valid(site: Session) -> str:
    """get_employer_context answers for a listed job's employer, and its response fits the schema."""
    await site.require_tool("get_employer_context")
    ids = [text_at(job, "employer", "ojcp_employer_id") for job in (await site.summaries()).values()]
    id = next(filter(None, [*ids, text_at(await site.manifest(), "provider", "employer_id")]), None)
    if id is None:
        raise NotTested("neither a job nor the manifest gives an employer's id")
    answer = await site.call("get_employer_context", {"employer_id": id})
    require_served(f"get_employer_context of {show(id)}", answer)
    require_shape(f"the context of {show(id)}", SHAPES["employer-context"], answer.content, answer.exchange)
    return f"a valid context for {show(id)}"


@check("official-job-url-https", spec=_POSTING, fix="Give the https URL of the posting.")
async def official_job_url_https(site: Session) -> str:
    """official_job_url is an https URL."""
    linked = [(job, answer) for job, answer in await site.all_jobs() if text_at(job, "official_job_url")]
    if not linked:
        raise NotApplicable("no job has an official_job_url")
    for job, answer in linked:
        require_https(site, f"the official_job_url of {job_name(job)}", job["official_job_url"], answer.exchange)
    return f"{count(len(linked), 'official_job_url')}, all https"


def _shortcomings(job: JsonObject) -> Iterator[tuple[str, str]]:
    if lacking := [name for name in _RECOMMENDED if job.get(name) in (None, [])]:
        yield f"lacks {', '.join(lacking)}", "every recommended member"
    if (kind := text_at(job, "employmentType")) and kind != kind.lower():
        yield f"has employmentType {show(kind)}", show(kind.lower())


@check(
    "posting-recommended-fields",
    spec=_POSTING,
    level=Level.SHOULD,
    fix="Add what is named, and write employmentType in lower case.",
)
async def posting_recommended_fields(site: Session) -> Outcome:
    """A posting has apply paths, skills, a salary, a lower-case employment type and its official URL."""

    def judge(job: JsonObject, detail: Answer) -> None:
        for seen, expected in _shortcomings(job):
            raise Violation(
                f"{job_name(job)} {seen}, expected {expected}",
                expected=expected,
                observed=seen,
                exchange=detail.exchange,
            )

    return await _each_detail(site, judge, "each with the recommended members")


@check(
    "manual-paths-claim-no-agent",
    spec=cite("apply-paths"),
    fix="Set supports_agent_submission to false on email and external_redirect paths.",
)
async def manual_paths_claim_no_agent(site: Session) -> str:
    """An email or external_redirect path does not claim to take an agent's submission."""
    paths = [
        (path, job, answer)
        for job, answer in await site.all_jobs()
        for path in objects_at(job, "apply_paths")
        if path.get("type") in MANUAL_PATHS
    ]
    if not paths:
        raise NotApplicable("no job has an email or external_redirect path")
    for path, job, answer in paths:
        if path.get("supports_agent_submission") is True:
            raise Violation(
                f"the {path['type']} path of {job_name(job)} has supports_agent_submission true, expected false",
                expected="false",
                observed="true",
                exchange=answer.exchange,
            )
    return f"{count(len(paths), 'manual path')}, none claiming agent submission"


def _places(job: Json) -> int:
    places = dig(job, "jobLocation")
    return len(places) if isinstance(places, list) else int(isinstance(places, dict))


@check(
    "locations-kept", spec=_POSTING, fix="Send every location, as an array, or leave jobLocation out of the summary."
)
async def locations_kept(site: Session) -> Outcome:
    """A job in several places is not cut to one of them.

    Compares each detail with its summary.
    """
    summaries = await site.summaries()

    def judge(job: JsonObject, detail: Answer) -> None:
        listed, detailed = _places(summaries.get(text_at(job, "ojcp_id") or "")), _places(job)
        if min(listed, detailed) == 1 and listed != detailed:
            seen = f"{count(listed, 'location')} in search, but {detailed} in its detail"
            raise Violation(
                f"{job_name(job)} has {seen}, expected every location in both",
                expected="every location in both",
                observed=seen,
                exchange=detail.exchange,
            )

    return await _each_detail(site, judge, "each with its locations in search and detail alike")
