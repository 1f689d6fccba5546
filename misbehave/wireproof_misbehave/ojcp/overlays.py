"""Bases for the modes that change one member of what the honest site sends, and the facts that a run may need."""

from typing import Any, ClassVar, override

from starlette.requests import Request as WebRequest
from starlette.responses import Response

from wireproof_providers.ojcp import CareersSite
from wireproof_providers.ojcp.basis import Agent, Json

TEST_JOB = ("--test-job", "harbor.example:platform")
VERIFIED_JOB = (*TEST_JOB, "--test-job", "harbor.example:security")
MANAGED_JOB = (*TEST_JOB, "--test-job", "harbor.example:customs")
HIDDEN_JOB = ("--hidden-job", "harbor.example:director", "--hidden-audience", "test.wireproof.scout")
KEYRING = ("--keyring", "sample")
MANDATE_JOB = ("--mandate-job", "harbor.example:pilot")
SHORT_SESSIONS, WAITS = ("--session-seconds", "12"), ("--wait-for-expiry", "15")


def patched(document: Any, patch: Any) -> Any:
    """A JSON merge patch (None drops a member), where a patch that meets an array applies to each item."""
    if not isinstance(patch, dict):
        return patch
    if isinstance(document, list):
        return [patched(item, patch) for item in document]
    members = dict(document or {}) | {
        name: patched((document or {}).get(name), change) for name, change in patch.items()
    }
    return {name: value for name, value in members.items() if value is not None}


class Site(CareersSite):
    anonymous_rps = 40  # every run of the proof ends in a burst, which this keeps short


class EditsManifest(Site):
    """`edits` come before signing, and `late_edits` after."""

    edits: ClassVar[Json] = {}
    late_edits: ClassVar[Json] = {}
    headers: ClassVar[dict[str, str]] = {}

    @override
    def manifest(self) -> Json:
        return dict(patched(super().manifest(), self.edits))

    @override
    def signed_manifest(self) -> Json:
        return dict(patched(super().signed_manifest(), self.late_edits))

    @override
    async def serve_manifest(self, request: WebRequest) -> Response:
        response = await super().serve_manifest(request)
        response.headers.update(self.headers)
        return response


class EditsAnswers(Site):
    """Each attribute patches one tool's responses."""

    searched: ClassVar[Json] = {}
    detailed: ClassVar[Json] = {}
    described: ClassVar[Json] = {}
    begun: ClassVar[Json] = {}
    submitted: ClassVar[Json] = {}
    polled: ClassVar[Json] = {}

    @override
    async def answer(self, tool: str, arguments: Json, agent: Agent | None) -> Json:
        patches = {
            "search_jobs": self.searched,
            "get_job_detail": self.detailed,
            "get_employer_context": self.described,
            "begin_application": self.begun,
            "submit_application": self.submitted,
            "check_application_status": self.polled,
        }
        return dict(patched(await super().answer(tool, arguments, agent), patches[tool]))


class ManyJobs(Site):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        model = self.postings["harbor.example:data"]
        self.postings |= {(id := f"harbor.example:data-{n}"): model | {"ojcp_id": id} for n in range(55)}
