"""Restricted and private jobs: that nobody else sees them, counts them or learns of them."""

from wireproof import Allow, NotApplicable, NotTested, Outcome, Violation, check, count, each, gather, show
from wireproof.rawjson import JsonObject, dig, is_integer, list_at, object_at, strings_at
from wireproof_suite.ojcp.answers import Answer, job_name
from wireproof_suite.ojcp.applying import begin
from wireproof_suite.ojcp.errors import unknown
from wireproof_suite.ojcp.judging import require_alike
from wireproof_suite.ojcp.session import Session
from wireproof_suite.ojcp.spec import cite

_VISIBILITY = cite("search-visibility")
_DEEPEST_OFFSET = 1000  # search engines commonly stop paging here


def _is_gated(job: JsonObject) -> bool:
    return dig(job, "visibility", "tier") in ("restricted", "private")


async def _declares_gating(site: Session) -> bool:
    return "restricted_feed" in [
        *await site.signature_contexts(),
        *strings_at(await site.manifest(), "auth", "optional_scopes"),
    ]


async def _hidden_jobs(site: Session) -> tuple[str, ...]:
    if site.options.hidden_job:
        return site.options.hidden_job
    if await _declares_gating(site):
        raise NotTested("pass --hidden-job with the id of a restricted or private job")
    raise NotApplicable("the manifest declares no restricted feed")


def _require_public(site: Session, caller: str, answer: Answer) -> None:
    for job in answer.jobs:
        if _is_gated(job) or job.get("ojcp_id") in site.options.hidden_job:
            raise Violation(
                f"{answer.tool} showed {caller} the hidden {job_name(job)}",
                expected="public jobs only",
                observed=job_name(job),
                exchange=answer.exchange,
            )


@check("gating-declared", spec=_VISIBILITY, fix="List restricted_feed in auth.agent_signatures.required_for.")
async def gating_declared(site: Session) -> str:
    """A provider that hides any job lists restricted_feed among the contexts that need a signature."""
    if not (site.options.hidden_job or await _declares_gating(site)):
        raise NotApplicable("nothing shows that any job is hidden")
    if "restricted_feed" not in (contexts := await site.signature_contexts()):
        raise Violation(
            f"jobs are gated, but required_for is {show(contexts)}, without restricted_feed",
            expected="restricted_feed",
            observed=show(contexts),
            exchange=await site.discovery(),
        )
    return "required_for lists restricted_feed"


@check(
    "anonymous-sees-public-only",
    spec=_VISIBILITY,
    fix="Filter by visibility on the server, before paging and counting.",
)
async def anonymous_sees_public_only(site: Session) -> str:
    """An unsigned search finds no restricted or private job.

    Reads the results of every --query, so give one that a hidden job would match.
    """
    pages = [*await site.pages(), *await gather(*map(site.plain_search, site.options.query[1:]))]
    for page in pages:
        _require_public(site, "an anonymous caller", page)
    hidden = await _hidden_jobs(site)
    return (
        f"none of {count(len(hidden), 'hidden job')} is among {count(sum(len(page.jobs) for page in pages), 'result')}"
    )


@check(
    "hidden-looks-unknown",
    spec=_VISIBILITY,
    fix="Look a job up among those that the caller may see, so that both cases take the same path.",
)
async def hidden_looks_unknown(site: Session) -> Outcome:
    """Asking for a hidden job is answered exactly as asking for one that does not exist.

    Compares the two refusals of get_job_detail, and with --allow disposable those of begin_application.
    """
    hidden = await _hidden_jobs(site)
    tools = ["get_job_detail", *(["begin_application"] if site.run.allows(Allow.DISPOSABLE) else [])]

    async def judge(tool: str) -> str:
        if tool == "get_job_detail":
            usual = await gather(unknown(site, tool), unknown(site, tool, 2))
            answers = await gather(*(site.call(tool, {"job_id": id}) for id in hidden))
        else:
            usual = await gather(*(begin(site, site.unknown_id(), None) for _ in range(2)))
            answers = await gather(*(begin(site, id, None) for id in hidden))
        for id, answer in zip(hidden, answers, strict=True):
            if not answer.is_refusal and usual[0].is_refusal:
                raise Violation(
                    f"{tool} served the hidden job {show(id)} to an anonymous caller",
                    expected="job_not_found",
                    observed=answer.outcome,
                    exchange=answer.exchange,
                )
            if usual[0].code != "job_not_found":
                raise NotTested(
                    f"{tool} of an unknown job gave {usual[0].outcome}, so there is nothing to compare with"
                )
            require_alike(f"{tool} of the hidden job {show(id)}", answer, usual, "that it exists")
        return "alike"

    return (await each(tools, judge)).conclude("hidden and unknown jobs are refused alike", any_pass=True)


@check(
    "claimed-id-unlocks-nothing",
    spec=_VISIBILITY,
    needs=("anonymous-sees-public-only", "hidden-looks-unknown"),
    fix="Match the audience against a verified agent_id only.",
)
async def claimed_id_unlocks_nothing(site: Session) -> str:
    """An unsigned call that claims an id of the audience is still anonymous."""
    hidden, claimed = await _hidden_jobs(site), site.options.hidden_audience
    if claimed is None:
        raise NotTested("pass --hidden-audience with an agent_id that may see the hidden jobs")
    declaration = site.declaration(claimed)
    details = (site.call("get_job_detail", {"job_id": id, "agent_declaration": declaration}) for id in hidden)
    for answer in await gather(site.search(agent_declaration=declaration), *details):
        _require_public(site, f"an unsigned caller that claimed to be {show(claimed)}", answer)
    return f"claiming to be {show(claimed)} showed no hidden job"


@check(
    "total-counts-visible-jobs",
    spec=_VISIBILITY,
    needs=("search-counts",),
    fix="Count total_results after filtering by visibility.",
)
async def total_counts_visible_jobs(site: Session) -> str:
    """total_results counts only the jobs that the caller can get.

    Asks for the last job that it promises.
    """
    sample = await site.sample()
    total = sample.payload["total_results"]
    if not is_integer(total) or total > _DEEPEST_OFFSET:
        raise NotTested(f"total_results is {show(total)}, too many to reach the last: pass a narrower --query")
    if total > len(sample.payload["jobs"]):
        last = await site.search(pagination={"limit": 1, "offset": total - 1})
        if not list_at(last.served(), "jobs") and last.payload.get("total_results") == total:
            raise Violation(
                f"total_results is {total}, but there is no job at offset {total - 1}",
                expected=f"{total} jobs",
                observed="fewer",
                exchange=last.exchange,
            )
    return f"the last of {count(total, 'promised job')} can be had"


async def _look_as_every_caller(site: Session) -> None:
    await site.all_jobs()
    for signer in site.signers[:1]:
        await site.search(signer)
        await gather(*(site.call("get_job_detail", {"job_id": id}, signer) for id in site.options.hidden_job))


@check(
    "audience-withheld",
    spec=_VISIBILITY,
    watch=True,
    probes=(_look_as_every_caller,),
    fix="Remove visibility.audience from every job that you return.",
)
async def audience_withheld(site: Session) -> str:
    """No response reveals a job's audience, not even to a member of it."""
    jobs = [(job, answer) for answer in site.traffic() for job in answer.jobs]
    if not jobs:
        raise NotTested("no job came back")
    for job, answer in jobs:
        if "audience" in object_at(job, "visibility"):
            seen = show(job["visibility"]["audience"])
            raise Violation(
                f"{answer.tool} reveals the audience of {job_name(job)}: {seen}",
                expected="no audience",
                observed=seen,
                exchange=answer.exchange,
            )
    return f"no audience on {count(len(jobs), 'job')}, {sum(_is_gated(job) for job, _ in jobs)} of them gated"
