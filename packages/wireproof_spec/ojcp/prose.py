"""What the text demands of a document beyond its schema. Each rule is given a document that fits the schema."""

from collections.abc import Iterator
from typing import Any

from wireproof_spec.ojcp.vocabulary import MANUAL_PATHS, over_scope
from wireproof_spec.schema import Problem


def prose_problems(kind: str, document: dict[str, Any]) -> Iterator[Problem]:
    if kind == "job-posting":
        yield from _in_posting(document, "")
    elif kind == "job-detail":
        yield from _in_posting(document["job"], "/job")
        if "audience" in (visibility := document["job"].get("visibility", {})):
            yield Problem("/job/visibility/audience", visibility["audience"], "no audience in a response")
    elif kind == "manifest" and "search_jobs" not in document["tools"]:
        yield Problem("/tools", document["tools"], "search_jobs among them")
    elif kind == "candidate-context":
        for name in over_scope(document):
            yield Problem("/consent_scope", document["consent_scope"], f"a scope that permits {name}")


def _in_posting(posting: dict[str, Any], within: str) -> Iterator[Problem]:
    if posting.get("official_job_url", "https:")[:6].lower() != "https:":
        yield Problem(f"{within}/official_job_url", posting["official_job_url"], "an https URL")
    for index, path in enumerate(posting.get("apply_paths", ())):
        if path["supports_agent_submission"] and path["type"] in MANUAL_PATHS:
            yield Problem(f"{within}/apply_paths/{index}/supports_agent_submission", True, f"false for {path['type']}")
