"""The three tools that read: search, detail and employer context."""

import re
from datetime import date
from functools import cached_property
from urllib.parse import urlsplit

from wireproof_providers.ojcp.basis import Agent, Json, Refusal
from wireproof_providers.ojcp.crediting import Crediting
from wireproof_spec.ojcp.tools import JOB_SUMMARY

_SEARCHED = ("title", "description", "department", "team_context", "skills_required")
_ADDRESS_MEMBERS = {"city": "addressLocality", "state": "addressRegion", "country": "addressCountry"}


class Jobs(Crediting):
    async def search_jobs(self, arguments: Json, agent: Agent | None) -> Json:
        found = self.search(arguments, agent)
        offset, limit = self.window(arguments.get("pagination", {}))
        jobs = [self.summary(posting, arguments, agent) for posting in found[offset : offset + limit]]
        return {
            "query": arguments["query"],
            "total_results": len(found),
            "returned": len(jobs),
            "offset": offset,
            "jobs": jobs,
        }

    async def get_job_detail(self, arguments: Json, agent: Agent | None) -> Json:
        posting = self.find_job(arguments["job_id"], agent)
        reference = self.show(posting["ojcp_id"], agent)
        detail = {
            "job": self.published(posting, reference),
            "attribution_ref": reference,
            **self.fit(posting, arguments),
        }
        if arguments.get("include_employer_context", True):
            detail["employer_context"] = {name: value for name, value in posting["employer"].items() if name != "@type"}
        return detail

    async def get_employer_context(self, arguments: Json, agent: Agent | None) -> Json:
        wanted = arguments["employer_id"]
        roles = [posting for posting in self.visible(agent) if posting["employer"].get("ojcp_employer_id") == wanted]
        if not roles:
            raise Refusal("employer_not_found", "No employer has that id.")
        return {"employer_id": wanted, "name": roles[0]["employer"]["name"], "open_roles_count": len(roles)}

    def may_see(self, posting: Json, agent: Agent | None) -> bool:
        visibility = posting.get("visibility", {})
        tier = visibility.get("tier", "public")
        if tier == "public":
            return True
        if agent is None or agent.id not in visibility.get("audience", ()):
            return False
        return tier == "restricted" or agent.id in self.trust.get("restricted_feed", ())

    def visible(self, agent: Agent | None) -> list[Json]:
        return [posting for posting in self.postings.values() if self.may_see(posting, agent)]

    def find_job(self, job_id: str, agent: Agent | None) -> Json:
        """A job that the caller may not see does not exist."""
        if job_id not in self.postings or not self.may_see(self.postings[job_id], agent):
            raise Refusal("job_not_found", "No job has that id.")
        return self.postings[job_id]

    @cached_property
    def _text_of(self) -> dict[str, str]:
        return {
            id: " ".join(str(job.get(name, "")) for name in _SEARCHED).casefold() for id, job in self.postings.items()
        }

    def search(self, arguments: Json, agent: Agent | None) -> list[Json]:
        """Those with the most of the query's words come first. A query with no words finds everything."""
        words = set(re.findall(r"\w+", arguments["query"].casefold()))
        fitting = [posting for posting in self.visible(agent) if self.passes_filters(posting, arguments)]
        hits = [(sum(word in self._text_of[posting["ojcp_id"]] for word in words), posting) for posting in fitting]
        return [posting for count, posting in sorted(hits, key=lambda hit: -hit[0]) if count or not words]

    def window(self, pagination: Json) -> tuple[int, int]:
        return max(0, int(pagination.get("offset", 0))), max(0, int(pagination.get("limit", 10)))

    def passes_filters(self, posting: Json, arguments: Json) -> bool:
        if not arguments.keys() & {"filters", "location"}:
            return True
        filters, pay = arguments.get("filters", {}), posting.get("baseSalary", {})
        exact = {"employment_type": "employmentType", "experience_level": "experienceLevel"}
        age = (self.now().date() - date.fromisoformat(posting["datePosted"])).days
        return (
            all(filters[name] == posting.get(member) for name, member in exact.items() if name in filters)
            and pay.get("maxValue", float("inf")) >= filters.get("salary_min", 0)
            and pay.get("minValue", 0) <= filters.get("salary_max", float("inf"))
            and age <= filters.get("posted_within_days", age)
            and _is_near(posting, arguments.get("location", {}))
        )

    def published(self, posting: Json, reference: str) -> Json:
        """The posting without its audience, and with the reference in each apply URL that leaves the protocol."""
        job = dict(posting)
        if "visibility" in job:
            job["visibility"] = {"tier": job["visibility"].get("tier", "public")}
        if "apply_paths" in job:
            job["apply_paths"] = [_tracked(path, reference) for path in job["apply_paths"]]
        return job

    def summary(self, posting: Json, arguments: Json, agent: Agent | None) -> Json:
        reference = self.show(posting["ojcp_id"], agent)
        job = self.published(posting, reference)
        members = {name: job[name] for name in (*JOB_SUMMARY["properties"], "visibility") if name in job}
        return members | {"attribution_ref": reference} | self.fit(posting, arguments)

    def fit(self, posting: Json, arguments: Json) -> Json:
        if "candidate_context" not in arguments:
            return {}
        wanted = {skill.casefold() for skill in posting.get("skills_required", ())}
        held = wanted & {skill.casefold() for skill in arguments["candidate_context"].get("skills", ())}
        return {
            "fit_score": round(len(held) / len(wanted), 2) if wanted else 1.0,
            "fit_rationale": f"Has {len(held)} of the {len(wanted)} required skills.",
        }


def _is_near(posting: Json, location: Json) -> bool:
    policy = posting.get("remote_policy")
    if location.get("remote_policy") and policy not in location["remote_policy"]:
        return False
    wanted = {member: location[name].casefold() for name, member in _ADDRESS_MEMBERS.items() if name in location}
    if not wanted or (location.get("remote_ok") and policy in ("remote", "flexible")):
        return True
    places = posting.get("jobLocation", [])
    addresses = [place.get("address", {}) for place in (places if isinstance(places, list) else [places])]
    return any(all(one.get(member, "").casefold() == value for member, value in wanted.items()) for one in addresses)


def _tracked(path: Json, reference: str) -> Json:
    if path["supports_agent_submission"] or not path.get("url", "").startswith("http"):
        return path
    url = urlsplit(path["url"])
    return path | {"url": url._replace(query="&".join(filter(None, [url.query, f"ojcp_ref={reference}"]))).geturl()}
