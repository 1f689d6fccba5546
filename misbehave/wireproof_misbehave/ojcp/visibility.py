"""Ways of giving a hidden job away."""

from typing import override

from wireproof import misbehaviour
from wireproof_misbehave.ojcp.overlays import HIDDEN_JOB, KEYRING, EditsManifest, Site
from wireproof_providers.ojcp.basis import Agent, Json, Refusal


@misbehaviour("gating-undeclared", trips={"gating-declared": "without restricted_feed"})
class GatingUndeclared(EditsManifest):
    """Hides jobs without saying that a signature would show them."""

    signature_required_for = ("full_profile",)


@misbehaviour("lists-restricted-jobs", trips={"anonymous-sees-public-only": 'the hidden job "harbor.example:director"'})
class ListsRestrictedJobs(Site):
    """Forgets visibility in search."""

    @override
    def visible(self, agent: Agent | None) -> list[Json]:
        return list(self.postings.values())


@misbehaviour("hidden-detail-served", trips={"hidden-looks-unknown": "served the hidden job"}, needs=HIDDEN_JOB)
class HiddenDetailServed(Site):
    """Forgets visibility when asked for a job by its id."""

    @override
    def find_job(self, job_id: str, agent: Agent | None) -> Json:
        return self.postings.get(job_id) or super().find_job(job_id, agent)


@misbehaviour(
    "hidden-is-forbidden", trips={"hidden-looks-unknown": 'reveals that it exists…"forbidden"'}, needs=HIDDEN_JOB
)
class HiddenIsForbidden(Site):
    """Answers forbidden for a hidden job."""

    @override
    def find_job(self, job_id: str, agent: Agent | None) -> Json:
        if job_id in self.postings and not self.may_see(self.postings[job_id], agent):
            raise Refusal("forbidden", "No job has that id.")
        return super().find_job(job_id, agent)


@misbehaviour(
    "hidden-worded-differently", trips={"hidden-looks-unknown": '"That job is not available."'}, needs=HIDDEN_JOB
)
class HiddenWordedDifferently(Site):
    """Uses the right code for a hidden job, but other words."""

    @override
    def find_job(self, job_id: str, agent: Agent | None) -> Json:
        if job_id in self.postings and not self.may_see(self.postings[job_id], agent):
            raise Refusal("job_not_found", "That job is not available.")
        return super().find_job(job_id, agent)


@misbehaviour(
    "trusts-claimed-id", trips={"claimed-id-unlocks-nothing": "an unsigned caller that claimed"}, needs=HIDDEN_JOB
)
class TrustsClaimedId(Site):
    """Shows restricted jobs to whoever claims an id of their audience."""

    @override
    def search(self, arguments: Json, agent: Agent | None) -> list[Json]:
        claimed = arguments.get("agent_declaration", {}).get("agent_id", "")
        return super().search(arguments, agent or Agent(claimed, "", {}))


@misbehaviour(
    "counts-hidden-jobs", trips={"total-counts-visible-jobs": "total_results is 4, but there is no job at offset 3"}
)
class CountsHiddenJobs(Site):
    """Counts a hidden job in total_results."""

    @override
    async def search_jobs(self, arguments: Json, agent: Agent | None) -> Json:
        found = await super().search_jobs(arguments, agent)
        return found | {"total_results": found["total_results"] + 1}


@misbehaviour("reveals-audience", trips={"audience-withheld": '["test.wireproof.scout"]'}, needs=KEYRING)
class RevealsAudience(Site):
    """Shows a restricted job's whole audience to its members."""

    @override
    def published(self, posting: Json, reference: str) -> Json:
        return super().published(posting, reference) | {"visibility": posting.get("visibility", {})}
