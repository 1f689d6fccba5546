"""What only the provider's operator knows."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from wireproof import option, rawjson
from wireproof.files import read_text
from wireproof.options import seconds
from wireproof.rawjson import Json, JsonObject
from wireproof.shapes import describe
from wireproof.wire.origins import origin_of
from wireproof_spec.ojcp.tools import TOOLS
from wireproof_spec.schema import Shape
lazy from wireproof_spec.ojcp.keyring import KEYRING, sample_keyring
lazy from wireproof_suite.ojcp.signing import Key

SAMPLE = "sample"

_SUBMITTED = {
    name: TOOLS["submit_application"].input["properties"][name] for name in ("application_data", "candidate_context")
}
_SUBMISSION = Shape({"type": "object", "properties": _SUBMITTED, "additionalProperties": False})


def read_keyring(name: str) -> JsonObject:
    """Its errors quote no value, since one might be a private key."""
    if name == SAMPLE:
        return sample_keyring()
    keyring: JsonObject = rawjson.parse(read_text(Path(name)))
    if problem := KEYRING.first_problem(keyring):
        raise ValueError(f"{name}: {problem.where} should be {problem.expected}")
    for holder in [*keyring["agents"], keyring.get("mandate_issuer"), keyring.get("verifier")]:
        if holder:
            Key(holder["key"])
    return keyring


def _submission(name: str) -> JsonObject:
    submission: JsonObject = rawjson.parse(read_text(Path(name)))
    if problem := _SUBMISSION.first_problem(submission):
        raise ValueError(describe(name, problem).evidence)
    return submission


def _url(text: str) -> str:
    if origin_of(text) is None:
        raise ValueError("give an http or https URL")
    return text


def _count(text: str) -> int:
    if not str(text).isdecimal() or int(text) < 1:
        raise ValueError("give a whole number above 0")
    return int(text)


@dataclass(frozen=True)
class Options:
    query: tuple[str, ...] = option((), "a search that finds jobs; repeatable (default: engineer)", metavar="TEXT")
    max_jobs: int = option(200, "how many search results to page through (default: 200)", metavar="N", parse=_count)
    max_details: int = option(10, "how many of them to fetch in detail (default: 10)", metavar="N", parse=_count)
    mcp_endpoint: str | None = option(None, "use this in place of the manifest's endpoint", metavar="URL", parse=_url)
    test_job: tuple[str, ...] = option(
        (), "a job that may be applied to; repeat it for jobs that need identity verification", metavar="ID"
    )
    mandate_job: str | None = option(None, "a job that may be applied to, and needs a user mandate", metavar="ID")
    hidden_job: tuple[str, ...] = option((), "a restricted or private job; repeatable", metavar="ID")
    hidden_audience: str | None = option(None, "an agent_id that may see the hidden jobs", metavar="AGENT_ID")
    keyring: Mapping[str, Json] | None = option(
        None, f"private keys to sign with; `{SAMPLE}` suits the reference site", metavar="FILE", parse=read_keyring
    )
    consent_token: str | None = option(
        None, "a user_consent_token; ${NAME} reads a variable", metavar="TOKEN", secret=True
    )
    submission: Mapping[str, Json] | None = option(
        None, "application_data and candidate_context that the test job accepts", metavar="FILE", parse=_submission
    )
    wait_for_expiry: float = option(
        0.0, "wait this long at most for a session to expire", metavar="SECONDS", parse=seconds
    )
