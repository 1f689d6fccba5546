"""search_jobs: its envelope, its jobs, paging and inputs."""

from collections import Counter
from collections.abc import Iterator

from wireproof import Cases, Concern, Level, NotTested, Outcome, Untestable, Violation, check, count, each, gather, show
from wireproof.rawjson import JsonObject, is_integer, list_at
from wireproof.shapes import describe
from wireproof_spec.ojcp.tools import JOB_SUMMARY
from wireproof_spec.ojcp.validation import SHAPES
from wireproof_spec.schema import Shape
from wireproof_suite.ojcp.answers import Answer, job_name
from wireproof_suite.ojcp.judging import require_served, require_shape
from wireproof_suite.ojcp.manifest import require_max_age
from wireproof_suite.ojcp.session import PAGE_LIMIT, Session
from wireproof_suite.ojcp.spec import cite

FIT_MEMBERS = ("fit_score", "fit_rationale")

_SEARCH = cite("tool-search-jobs")
_SUMMARY = Shape(JOB_SUMMARY)
_DEFAULT_LIMIT = 10


@check(
    "search-jobs-returns-jobs",
    spec=_SEARCH,
    core=True,
    needs=("mcp-endpoint-reachable",),
    fix="Answer with a JSON object that has a `jobs` array, as structuredContent and as text.",
)
async def search_jobs_returns_jobs(site: Session) -> str:
    """A search with only a query is answered with an array of jobs.

    Asks for --query, or "engineer"; if nothing is found, some broader searches follow.
    """
    first = await site.first_search()
    if first.code == "unauthorized" or (first.reply.needs_credentials and first.code != "agent_signature_missing"):
        raise Untestable(f"search_jobs gave {first.outcome}: pass a credential with --header", exchange=first.exchange)
    require_served("search_jobs", first)
    if not isinstance(first.payload.get("jobs"), list):
        seen = f"jobs as {show(first.payload['jobs'])}" if "jobs" in first.payload else f"{first.outcome} without jobs"
        raise Violation(
            f"search_jobs gave {seen}, expected an array",
            expected="an array of jobs",
            observed=seen,
            exchange=first.exchange,
        )
    sample = await site.sample()
    return f"{count(len(sample.payload['jobs']), 'job')} returned for {show(sample.arguments['query'])}"


@check(
    "search-jobs-valid-schema",
    spec=_SEARCH,
    fix="Give each job ojcp_id, title, employer and datePosted, and keep to the schema's types.",
)
async def search_jobs_valid_schema(site: Session) -> Outcome:
    """Every job in the results is a valid summary. One that is not a valid JobPosting as well draws a warning.

    Pages through the results, up to --max-jobs.
    """
    cases = Cases()
    for page in await site.pages():
        for job in list_at(page.payload, "jobs"):
            name = f"result {len(cases.outcomes) + 1}, {job_name(job)}"
            with cases.of(name):
                require_shape(name, _SUMMARY, job, page.exchange, but=FIT_MEMBERS)
                if problem := SHAPES["job-posting"].first_problem(job):
                    evidence, expected, observed = describe(f"{name}, as a JobPosting", problem)
                    raise Concern(evidence, expected=expected, observed=observed, exchange=page.exchange)
    return cases.conclude(f"{count(len(cases.outcomes), 'job')}, all valid")


@check(
    "search-envelope-valid",
    spec=_SEARCH,
    fix="Send ojcp_version, query, total_results, returned and offset beside jobs.",
)
async def search_envelope_valid(site: Session) -> str:
    """A search response has its version, the query and the three counts."""
    sample = await site.sample()
    require_shape("the search response", SHAPES["search-jobs"], sample.served() | {"jobs": []}, sample.exchange)
    return "ojcp_version, query, total_results, returned and offset are there"


def _miscounts(page: Answer) -> Iterator[tuple[str, str]]:
    body, jobs = page.payload, len(list_at(page.payload, "jobs"))
    if isinstance(body.get("query"), str) and body["query"] != page.arguments["query"]:
        yield "query", f"the request's, {show(page.arguments['query'])}"
    if is_integer(body.get("returned")) and body["returned"] != jobs:
        yield "returned", f"the number of jobs, {jobs}"
    reached = page.arguments.get("pagination", {}).get("offset", 0) + jobs
    if is_integer(body.get("total_results")) and body["total_results"] < reached:
        yield "total_results", f"at least {reached}"


@check(
    "search-counts",
    spec=_SEARCH,
    needs=("search-envelope-valid",),
    fix="Echo the query; count this page in `returned`, and every match in total_results.",
)
async def search_counts(site: Session) -> str:
    """A search response echoes the query, and its counts agree with its jobs."""
    pages = await site.pages()
    for page in pages:
        for member, expected in _miscounts(page):
            seen = show(page.payload[member])
            raise Violation(
                f"in a search response, {member} is {seen}, expected {expected}",
                expected=expected,
                observed=seen,
                exchange=page.exchange,
            )
    return f"the query and the counts are right on {count(len(pages), 'page')}"


def _require_at_most(limit: int, page: Answer) -> None:
    if (jobs := len(list_at(page.payload, "jobs"))) > limit:
        asked = page.arguments["pagination"]["limit"]
        raise Violation(
            f"a search with pagination.limit {asked} gave {jobs} jobs, expected at most {limit}",
            expected=f"at most {limit}",
            observed=str(jobs),
            exchange=page.exchange,
        )


@check(
    "search-paging",
    spec=_SEARCH,
    fix="Skip pagination.offset jobs, return at most pagination.limit (10 unless given, never over 50), and echo "
    "the offset.",
)
async def search_paging(site: Session) -> str:
    """`limit` and `offset` are honoured, and a page has 50 jobs at most.

    Asks for one job at offsets 0 and 1; if there are more than 50, for 51, which may be refused or cut.
    """
    sample = await site.first_page()
    total = sample.payload.get("total_results")
    if len(sample.jobs) < 2 and not (is_integer(total) and total > 1):
        raise NotTested("paging needs two jobs: pass --query with a search that finds more")
    windows = [{"limit": 1, "offset": 0}, {"limit": 1, "offset": 1}]
    windows += [{"limit": PAGE_LIMIT + 1}] if is_integer(total) and total > PAGE_LIMIT else []
    first, second, *oversized = await gather(*(site.search(pagination=window) for window in windows))
    for page in (first, second):
        require_served("a search with pagination", page)
        _require_at_most(1, page)
    echoed = second.payload.get("offset")
    if (first.job_ids and first.job_ids == second.job_ids) or (is_integer(echoed) and echoed != 1):
        seen = f"{show(second.job_ids)} and offset {show(echoed)}"
        raise Violation(
            f"a search with pagination.offset 1 gave {seen}, after {show(first.job_ids)} at offset 0, "
            "expected the next job and offset 1",
            expected="the next job, and offset 1",
            observed=seen,
            exchange=[first.exchange, second.exchange],
        )
    for page in oversized:
        _require_at_most(PAGE_LIMIT, page)
    if len(sample.jobs) > _DEFAULT_LIMIT:
        raise Concern(
            f"a search with no limit gave {len(sample.jobs)} jobs, where the default is 10",
            expected="at most 10",
            observed=str(len(sample.jobs)),
            exchange=sample.exchange,
        )
    return "limit 1 gave one job, and offset 1 the next"


@check(
    "job-ids-stable",
    spec=cite("schema-job-posting"),
    fix="Derive ojcp_id from the posting's own key, as {provider_domain}:{internal_id}.",
)
async def job_ids_stable(site: Session) -> str:
    """Each job has an id of its own, which stays the same.

    Repeats the search. Its order and even its jobs may change, but the same titles must bring the same ids.
    """
    await site.summaries()
    for page in await site.pages():
        for id, times in Counter(page.job_ids).items():
            if times > 1:
                raise Violation(
                    f"{times} jobs on one page have the ojcp_id {show(id)}",
                    expected="unique ids",
                    observed=show(id),
                    exchange=page.exchange,
                )
    before, after = await site.sample(), await site.search()
    if set(before.job_ids) & set(after.job_ids):
        return f"{count(len(before.job_ids), 'id')}, unique, and the same when asked again"
    titles = [sorted(str(job.get("title")) for job in answer.jobs) for answer in (before, after)]
    if titles[0] != titles[1] or not (before.job_ids and after.job_ids):
        raise NotTested("the same search found other jobs the second time", exchange=after.exchange)
    was, now = show(before.job_ids[0]), show(after.job_ids[0])
    raise Violation(
        f"the same jobs came back with new ids: {was} became {now}",
        expected=was,
        observed=now,
        exchange=[before.exchange, after.exchange],
    )


async def _accepted(site: Session, inputs: dict[str, JsonObject]) -> Cases:
    async def judge(name: str) -> str:
        require_served(f"a search with {name}", await site.search(None, **inputs[name]))
        return "accepted"

    return await each(inputs, judge)


@check(
    "unknown-fields-ignored",
    spec=cite("conformance-extensibility"),
    fix="Ignore members that you do not know, at every depth.",
)
async def unknown_fields_ignored(site: Session) -> Outcome:
    """Members that the provider does not know are ignored."""
    inputs: dict[str, JsonObject] = {
        "an unknown member": {"x_wireproof": 1},
        "an unknown member in pagination": {"pagination": {"x_wireproof": 1}},
    }
    return (await _accepted(site, inputs)).conclude("unknown members are ignored, at the top and nested")


@check(
    "optional-inputs-accepted",
    spec=_SEARCH,
    fix="Accept location, filters and agent_declaration, even if you do not use them.",
)
async def optional_inputs_accepted(site: Session) -> Outcome:
    """The optional inputs of search_jobs are accepted. What they match is not defined, and not judged."""
    inputs = {
        "location": {"city": "Chicago", "state": "IL", "country": "US", "remote_ok": True, "radius_miles": 25},
        "filters": {
            "employment_type": "full_time",
            "experience_level": "mid",
            "salary_min": 1,
            "posted_within_days": 30,
        },
        "agent_declaration": site.declaration(),
    }
    cases = await _accepted(site, {name: {name: value} for name, value in inputs.items()})
    return cases.conclude("location, filters and agent_declaration are accepted")


@check(
    "search-cache-header",
    spec=cite("security-data-freshness"),
    level=Level.SHOULD,
    fix="Send Cache-Control: max-age=900 on search responses.",
)
async def search_cache_header(site: Session) -> str:
    """A search response says how long it may be kept: 15 minutes at most."""
    sample = await site.sample()
    sample.served()
    return require_max_age("a search response", sample.exchange, 900)
