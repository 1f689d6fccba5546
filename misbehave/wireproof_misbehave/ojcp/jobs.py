"""Faults in a job's detail, and its employer's."""

from typing import override

from wireproof import misbehaviour
from wireproof_misbehave.ojcp.overlays import EditsAnswers, Site
from wireproof_providers.ojcp.basis import Agent, Json, Refusal


@misbehaviour("detail-is-text", trips={"get-job-detail-returns-job": 'gave job as "nope"'})
class DetailIsText(EditsAnswers):
    """Answers with a string where the job should be."""

    detailed = {"job": "nope"}


@misbehaviour(
    "detail-of-another-job",
    trips={"get-job-detail-returns-job": '"harbor.example:marine" gave job "harbor.example:platform"'},
)
class DetailOfAnotherJob(Site):
    """Answers with its first job, whichever was asked for."""

    @override
    async def get_job_detail(self, arguments: Json, agent: Agent | None) -> Json:
        self.find_job(arguments["job_id"], agent)
        return await super().get_job_detail(arguments | {"job_id": next(iter(self.postings))}, agent)


@misbehaviour("listed-jobs-not-found", trips={"get-job-detail-returns-job": "gave job_not_found"})
class ListedJobsNotFound(Site):
    """Finds none of the jobs that it lists."""

    @override
    async def get_job_detail(self, arguments: Json, agent: Agent | None) -> Json:
        raise Refusal("job_not_found", "No job has that id.")


@misbehaviour("salary-as-text", trips={"job-detail-valid": '/job/baseSalary/minValue is "competitive"'})
class SalaryAsText(EditsAnswers):
    """Writes an unknown salary as text."""

    detailed = {"job": {"baseSalary": {"minValue": "competitive"}}}


@misbehaviour("no-employer-context", trips={"detail-employer-context": "has no employer_context"})
class NoEmployerContext(EditsAnswers):
    """Never includes employer_context."""

    detailed = {"employer_context": None}


@misbehaviour("employer-without-name", trips={"employer-context-valid": "/name is missing"})
class EmployerWithoutName(EditsAnswers):
    """Leaves the name out of an employer's context."""

    described = {"name": None}


@misbehaviour("official-url-on-http", trips={"official-job-url-https": 'is "http://harbor.example/jobs"'})
class OfficialUrlOnHttp(EditsAnswers):
    """Gives a plain HTTP official_job_url."""

    detailed = {"job": {"official_job_url": "http://harbor.example/jobs"}}


@misbehaviour("no-salary", warns={"posting-recommended-fields": "lacks baseSalary"})
class NoSalary(EditsAnswers):
    """Publishes no salaries."""

    detailed = {"job": {"baseSalary": None}}


@misbehaviour("upper-case-employment-type", warns={"posting-recommended-fields": 'employmentType "FULL_TIME"'})
class UpperCaseEmploymentType(EditsAnswers):
    """Keeps schema.org's spelling of employmentType."""

    detailed = {"job": {"employmentType": "FULL_TIME"}}


@misbehaviour("redirect-claims-agents", trips={"manual-paths-claim-no-agent": "the external_redirect path"})
class RedirectClaimsAgents(EditsAnswers):
    """Says that an agent can submit through a redirect."""

    searched = {"jobs": {"apply_paths": {"supports_agent_submission": True}}}


@misbehaviour("first-location-only", trips={"locations-kept": "1 location in search, but 2"})
class FirstLocationOnly(Site):
    """Cuts a summary to the job's first location."""

    @override
    def summary(self, posting: Json, arguments: Json, agent: Agent | None) -> Json:
        job = super().summary(posting, arguments, agent)
        return job | {"jobLocation": job["jobLocation"][0]} if isinstance(job["jobLocation"], list) else job


@misbehaviour("requires-gender", trips={"eeo-optional": 'requires "gender"'})
class RequiresGender(EditsAnswers):
    """Lists gender among the required fields."""

    detailed = {"job": {"apply_paths": {"required_fields": ["resume", "gender"]}}}
