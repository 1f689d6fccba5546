"""Faults in search, and in what it does with a candidate."""

import secrets
from typing import override

from wireproof import misbehaviour
from wireproof_misbehave.ojcp.overlays import (
    EditsAnswers,
    ManyJobs,
    Site,
    patched,
)
from wireproof_providers.mcp.server import (
    Request,
    Tool,
)
from wireproof_providers.ojcp.basis import Agent, Json, Refusal
from wireproof_spec.ojcp.tools import TOOLS
from wireproof_spec.schema import Problem


@misbehaviour("search-fails", trips={"search-jobs-returns-jobs": "search_jobs gave provider_error"})
class SearchFails(Site):
    """Fails every search."""

    @override
    async def search_jobs(self, arguments: Json, agent: Agent | None) -> Json:
        raise Refusal("provider_error", "The index is rebuilding.")


@misbehaviour("no-jobs-array", trips={"search-jobs-returns-jobs": "a result without jobs"})
class NoJobsArray(EditsAnswers):
    """Calls its array `results`."""

    searched = {"jobs": None, "results": []}


@misbehaviour("second-job-lacks-employer", trips={"search-jobs-valid-schema": "result 2…/employer is missing"})
class SecondJobLacksEmployer(Site):
    """Only its first result is sound."""

    @override
    async def search_jobs(self, arguments: Json, agent: Agent | None) -> Json:
        found = await super().search_jobs(arguments, agent)
        return found | {"jobs": found["jobs"][:1] + patched(found["jobs"][1:], {"employer": None})}


@misbehaviour("bad-job-on-second-page", trips={"search-jobs-valid-schema": "result 44…expected a valid date"})
class BadJobOnSecondPage(ManyJobs):
    """Has one timestamp for a date, deep in its results."""

    @override
    def summary(self, posting: Json, arguments: Json, agent: Agent | None) -> Json:
        is_bad = posting["ojcp_id"].endswith("-40")
        return super().summary(posting, arguments, agent) | ({"datePosted": "2026-11-02T09:00:00Z"} if is_bad else {})


@misbehaviour("summary-is-no-posting", warns={"search-jobs-valid-schema": 'as a JobPosting: /urgency is "asap"'})
class SummaryIsNoPosting(EditsAnswers):
    """Gives summaries an urgency that a posting may not have."""

    searched = {"jobs": {"urgency": "asap"}}


@misbehaviour("total-misnamed", trips={"search-envelope-valid": "/total_results is missing"})
class TotalMisnamed(EditsAnswers):
    """Sends `total` for total_results."""

    searched = {"total_results": None, "total": 3}


@misbehaviour("returned-is-the-limit", trips={"search-counts": "returned is 10, expected the number of jobs, 3"})
class ReturnedIsTheLimit(EditsAnswers):
    """Reports the page size as `returned`."""

    searched = {"returned": 10}


@misbehaviour("query-not-echoed", trips={"search-counts": 'query is "engin*"'})
class QueryNotEchoed(EditsAnswers):
    """Echoes its own rewriting of the query."""

    searched = {"query": "engin*"}


@misbehaviour("total-too-low", trips={"search-counts": "total_results is 1, expected at least 3"})
class TotalTooLow(EditsAnswers):
    """Reports fewer matches than it returns."""

    searched = {"total_results": 1}


@misbehaviour("ignores-limit", trips={"search-paging": "limit 1 gave 3 jobs"})
class IgnoresLimit(Site):
    """Always fills a page."""

    @override
    def window(self, pagination: Json) -> tuple[int, int]:
        return super().window(pagination)[0], 10


@misbehaviour("ignores-offset", trips={"search-paging": "offset 1 gave…and offset 0"})
class IgnoresOffset(Site):
    """Always starts from the first job."""

    @override
    def window(self, pagination: Json) -> tuple[int, int]:
        return 0, super().window(pagination)[1]


@misbehaviour("no-largest-page", trips={"search-paging": "limit 51 gave 51 jobs"})
class NoLargestPage(ManyJobs):
    """Returns as many jobs as are asked for."""

    @override
    async def invalid_arguments(self, tool: Tool, problem: Problem, request: Request) -> Json:
        if problem.where == "/pagination/limit":
            return await tool.handler(request.object("arguments"), request)
        return await super().invalid_arguments(tool, problem, request)


@misbehaviour("large-default-page", warns={"search-paging": "no limit gave 25 jobs"})
class LargeDefaultPage(ManyJobs):
    """Returns 25 jobs unless told otherwise."""

    @override
    def window(self, pagination: Json) -> tuple[int, int]:
        return super().window({"limit": 25} | pagination)


@misbehaviour("ids-change", trips={"job-ids-stable": "came back with new ids"})
class IdsChange(Site):
    """Makes new ids for every search."""

    @override
    def summary(self, posting: Json, arguments: Json, agent: Agent | None) -> Json:
        return super().summary(posting, arguments, agent) | {"ojcp_id": f"{posting['ojcp_id']}~{secrets.token_hex(4)}"}

    @override
    async def get_job_detail(self, arguments: Json, agent: Agent | None) -> Json:
        detail = await super().get_job_detail(arguments | {"job_id": arguments["job_id"].partition("~")[0]}, agent)
        return dict(patched(detail, {"job": {"ojcp_id": arguments["job_id"]}}))


@misbehaviour("job-listed-twice", trips={"job-ids-stable": "2 jobs on one page"})
class JobListedTwice(Site):
    """Lists its last job twice."""

    @override
    def search(self, arguments: Json, agent: Agent | None) -> list[Json]:
        found = super().search(arguments, agent)
        return found + found[-1:]


@misbehaviour("refuses-unknown-fields", trips={"unknown-fields-ignored": "an unknown member gave invalid_request"})
class RefusesUnknownFields(Site):
    """Refuses an argument that it does not know."""

    @override
    def search(self, arguments: Json, agent: Agent | None) -> list[Json]:
        if arguments.keys() - TOOLS["search_jobs"].input["properties"].keys():
            raise Refusal("invalid_request", "Unknown argument.")
        return super().search(arguments, agent)


@misbehaviour("refuses-filters", trips={"optional-inputs-accepted": "filters gave invalid_request"})
class RefusesFilters(Site):
    """Refuses `filters`."""

    @override
    def search(self, arguments: Json, agent: Agent | None) -> list[Json]:
        if "filters" in arguments:
            raise Refusal("invalid_request", "Filters are not supported.")
        return super().search(arguments, agent)


@misbehaviour("search-not-cacheable", warns={"search-cache-header": '"no-store", expected max-age=900'})
class SearchNotCacheable(Site):
    """Gives search responses no lifetime."""

    @override
    def cache_control(self, tool: str) -> str:
        return "no-store"


@misbehaviour("scores-unasked", trips={"fit-score-absent-without-candidate-context": "has fit_score 0.0"})
class ScoresUnasked(Site):
    """Scores jobs for nobody."""

    @override
    def fit(self, posting: Json, arguments: Json) -> Json:
        return super().fit(posting, {"candidate_context": {}} | arguments)


@misbehaviour("refuses-candidates", trips={"candidate-context-accepted": "gave invalid_request"})
class RefusesCandidates(Site):
    """Refuses any candidate context."""

    @override
    def search(self, arguments: Json, agent: Agent | None) -> list[Json]:
        if "candidate_context" in arguments:
            raise Refusal("invalid_request", "No profiles, please.")
        return super().search(arguments, agent)


@misbehaviour("scores-in-percent", trips={"fit-score-valid": "/fit_score is 80, expected at most 1"})
class ScoresInPercent(Site):
    """Scores out of 100."""

    @override
    def fit(self, posting: Json, arguments: Json) -> Json:
        fit = super().fit(posting, arguments)
        return fit and fit | {"fit_score": 80}


@misbehaviour("never-scores", warns={"fit-score-given": "lacks fit_score and fit_rationale"})
class NeverScores(Site):
    """Takes a candidate context, and scores nothing."""

    @override
    def fit(self, posting: Json, arguments: Json) -> Json:
        return {}


@misbehaviour(
    "refuses-over-scope", trips={"candidate-context-over-scope-not-rejected": "over-scope name gave invalid_request"}
)
class RefusesOverScope(Site):
    """Refuses a field beyond the consent scope, which it must drop."""

    @override
    def search(self, arguments: Json, agent: Agent | None) -> list[Json]:
        if "name" in arguments.get("candidate_context", ()):
            raise Refusal("invalid_request", "name exceeds the scope.")
        return super().search(arguments, agent)


@misbehaviour("greets-by-name", trips={"candidate-context-over-scope-not-rejected": "repeats the candidate's name"})
class GreetsByName(Site):
    """Uses a name that it had no consent for."""

    @override
    def fit(self, posting: Json, arguments: Json) -> Json:
        fit = super().fit(posting, arguments)
        return fit and fit | {"fit_rationale": f"Suits {arguments['candidate_context'].get('name', 'you')}."}


@misbehaviour("drops-fields-silently", warns={"fields-ignored-warning": "warnings is missing"})
class DropsFieldsSilently(EditsAnswers):
    """Drops an over-scope field without a word."""

    searched = {"warnings": None}
