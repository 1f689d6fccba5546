"""Candidate context: fit scores, consent scopes, and keeping a candidate's values out of replies."""

import json

from wireproof import Level, NotApplicable, NotTested, Violation, check, count, probe, show
from wireproof.rawjson import Json, JsonObject, objects_at, strings_at
from wireproof_spec.ojcp.tools import JOB_SUMMARY
from wireproof_spec.schema import Shape, record
from wireproof_suite.ojcp.answers import Answer, job_name
from wireproof_suite.ojcp.judging import require_served, require_shape
from wireproof_suite.ojcp.search import FIT_MEMBERS
from wireproof_suite.ojcp.session import Session
from wireproof_suite.ojcp.spec import cite

_SEARCH, _CONTEXT = cite("tool-search-jobs"), cite("schema-candidate-context")
_FIT = Shape(record({}, {name: JOB_SUMMARY["properties"][name] for name in FIT_MEMBERS}))
_MARKER = "Wireproof Testperson"
_ACCEPTED = ("candidate-context-accepted",)


def candidate(scope: str = "fit_scoring", **members: Json) -> JsonObject:
    profile = {"skills": ["Python", "SQL"], "experience_years": 5, "current_title": "Engineer"}
    return {"ojcp_candidate_context_version": "0.1", "consent_scope": scope, **profile, **members}


@probe
async def personal_search(site: Session) -> Answer:
    return await site.search(candidate_context=candidate())


@probe
async def over_scope_search(site: Session) -> Answer:
    return await site.search(candidate_context=candidate(name=_MARKER))


@check(
    "fit-score-absent-without-candidate-context",
    spec=_SEARCH,
    fix="Leave out fit_score and fit_rationale unless candidate_context was sent.",
)
async def fit_score_absent(site: Session) -> str:
    """With no candidate there is no fit to score."""
    jobs = await site.all_jobs()
    for job, answer in jobs:
        holder = answer.payload if answer.tool == "get_job_detail" else job
        for name in filter(holder.__contains__, FIT_MEMBERS):
            seen = show(holder[name])
            raise Violation(
                f"{job_name(job)} has {name} {seen}, though no candidate_context was sent",
                expected="absent",
                observed=seen,
                exchange=answer.exchange,
            )
    return f"no score on {count(len(jobs), 'summary or detail', 'summaries and details')}"


@check("candidate-context-accepted", spec=_SEARCH, fix="Accept candidate_context, even if you score nothing.")
async def candidate_context_accepted(site: Session) -> str:
    """A search with a candidate context at the fit_scoring scope is served."""
    require_served("a search with a fit_scoring candidate_context", await personal_search(site))
    return "a fit_scoring context was accepted"


@check("fit-score-valid", spec=_SEARCH, needs=_ACCEPTED, fix="Score from 0.0 to 1.0, and give the rationale as text.")
async def fit_score_valid(site: Session) -> str:
    """A fit score is a number from 0 to 1, in search and in detail."""
    search = await personal_search(site)
    scored = [(job_name(job), job, search) for job in search.jobs]
    if search.job_ids and "get_job_detail" in strings_at(await site.manifest(), "tools"):
        detail = await site.call("get_job_detail", {"job_id": search.job_ids[0], "candidate_context": candidate()})
        scored.append(("the detail", detail.payload, detail))
    scored = [one for one in scored if any(name in one[1] for name in FIT_MEMBERS)]
    if not search.jobs:
        raise NotTested("no job came back for the test candidate: pass --query with a search that finds some")
    if not scored:
        raise NotApplicable("the provider gives no scores: see fit-score-given")
    for name, holder, answer in scored:
        require_shape(name, _FIT, holder, answer.exchange)
    return f"{count(len(scored), 'score')}, each from 0 to 1"


@check(
    "fit-score-given",
    spec=_SEARCH,
    level=Level.SHOULD,
    needs=_ACCEPTED,
    fix="Give each result fit_score and fit_rationale when candidate_context is sent.",
)
async def fit_score_given(site: Session) -> str:
    """With a candidate context, each result has a score and a rationale."""
    await site.first_page()
    search = await personal_search(site)
    if not search.jobs:
        raise NotTested("no job came back for the test candidate", exchange=search.exchange)
    for job in search.jobs:
        if lacking := " and ".join(name for name in FIT_MEMBERS if name not in job):
            raise Violation(
                f"{job_name(job)} lacks {lacking}, though candidate_context was sent",
                expected=lacking,
                observed="absent",
                exchange=search.exchange,
            )
    return f"{count(len(search.jobs), 'result')}, each scored"


def _require_no_echo(subject: str, answer: Answer) -> None:
    if _MARKER in json.dumps(answer.reply.response):
        raise Violation(
            f"{subject} repeats the candidate's name, {show(_MARKER)}, expected at most the field's name",
            expected="at most the field's name",
            observed="its value",
            exchange=answer.exchange,
        )


@check(
    "candidate-context-over-scope-not-rejected",
    spec=_CONTEXT,
    needs=_ACCEPTED,
    fix="Drop a field that is beyond consent_scope, and serve the call.",
)
async def over_scope_not_rejected(site: Session) -> str:
    """A field beyond the consent scope is dropped: the call is served, and the value goes nowhere.

    Sends a made-up name at the fit_scoring scope.
    """
    answer = await over_scope_search(site)
    require_served("a search with an over-scope name", answer)
    _require_no_echo("the answer to a search with an over-scope name", answer)
    return "the search was served, with no trace of the name"


@check(
    "fields-ignored-warning",
    spec=_CONTEXT,
    level=Level.SHOULD,
    needs=_ACCEPTED,
    fix="Add a fields_ignored warning whose `fields` names what you dropped.",
)
async def fields_ignored_warning(site: Session) -> str:
    """A dropped field is named in a fields_ignored warning."""
    answer = await over_scope_search(site)
    warnings = [one for one in objects_at(answer.served(), "warnings") if one.get("code") == "fields_ignored"]
    if not any(field.endswith("name") for warning in warnings for field in strings_at(warning, "fields")):
        seen = show(answer.payload["warnings"]) if "warnings" in answer.payload else "missing"
        raise Violation(
            f'a search with an over-scope name: warnings is {seen}, expected fields_ignored with "name"',
            expected="fields_ignored",
            observed=seen,
            exchange=answer.exchange,
        )
    return "a fields_ignored warning names the dropped field"


@check(
    "errors-hold-no-candidate-data",
    spec=cite("security-verification"),
    fix="Name the field in an error; never quote the arguments.",
)
async def errors_hold_no_candidate_data(site: Session) -> str:
    """An error does not repeat a candidate's values.

    Sends a made-up name in a search that has no query, and as a value of the wrong type.
    """
    (await site.sample()).served()
    context = candidate(name=_MARKER, experience_years=_MARKER)
    answer = await site.call("search_jobs", {"candidate_context": context})
    if not answer.is_refusal:
        raise NotTested("the faulty search was served, so there was no error to read: see bad-input-refused")
    _require_no_echo("the error for a search with a faulty candidate_context", answer)
    return "an error about a call with a candidate's name does not repeat it"
