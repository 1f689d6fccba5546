"""Sites that are lawful but unusual. None may trip anything."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, override

from joserfc.jwk import RSAKey

from wireproof import variant
from wireproof_misbehave.ojcp.overlays import (
    HIDDEN_JOB,
    KEYRING,
    MANAGED_JOB,
    MANDATE_JOB,
    SHORT_SESSIONS,
    TEST_JOB,
    VERIFIED_JOB,
    WAITS,
    EditsAnswers,
    EditsManifest,
    ManyJobs,
    Site,
)
from wireproof_providers.mcp.server import (
    HttpCall,
    HttpRefusal,
    Request,
    Tool,
    text_result,
)
from wireproof_providers.ojcp.basis import Agent, Json, Refusal
from wireproof_spec.mcp.names import MODERN


@variant("every-fact-given", needs=(*VERIFIED_JOB, *MANAGED_JOB[2:], *MANDATE_JOB, *HIDDEN_JOB, *KEYRING))
class EveryFactGiven(Site):
    """The honest site, run with all that its operator knows."""


@variant("short-sessions", needs=(*TEST_JOB, *WAITS), serve=SHORT_SESSIONS)
class ShortSessions(Site):
    """Lets sessions expire within seconds."""


@variant("event-streams", needs=TEST_JOB)
class EventStreams(Site):
    """Keeps MCP sessions, and answers every request with an event stream."""

    keeps_sessions = True

    @override
    async def deliver(self, call: HttpCall, reply: Json | list[Json] | None) -> None:
        if reply and call.status == 200:
            await call.open_stream()
        await super().deliver(call, reply)


@variant("text-only-results")
class TextOnlyResults(Site):
    """Speaks only MCP 2025-03-26, and sends its JSON as text alone."""

    revisions = ("2025-03-26",)

    @override
    async def run_tool(self, arguments: Json, request: Request) -> Json:
        return text_result(json.dumps((await super().run_tool(arguments, request))["structuredContent"]))


@variant("modern-mcp-only")
class ModernMcpOnly(Site):
    """Speaks only the MCP revision that has no handshake."""

    revisions = (MODERN,)


@variant("first-draft", needs=TEST_JOB)
class FirstDraft(EditsManifest):
    """Declares 0.1, and has no signature, attribution, upload or agent identity."""

    ojcp_version = "0.1"
    signature_required_for = ()
    edits = {"attribution": None, "resume_upload": None, "auth": {"agent_signatures": None, "optional_scopes": None}}
    late_edits = {"signature": None}


@variant("unknown-members")
class UnknownMembers(EditsAnswers, EditsManifest):
    """Adds members, and a namespaced tool, of its own."""

    edits = {"x_region": "eu"}
    searched = {"took_ms": 3, "jobs": {"x_rank": 1}}
    detailed = {"job": {"x_shift": "days"}}

    @override
    def tools(self, request: Request) -> Sequence[Tool]:
        return [*super().tools(request), replace(self._tools[0], name="harbor:find_ships")]


@variant("no-engineers")
class NoEngineers(Site):
    """Has no job that the default query finds."""

    @override
    def search(self, arguments: Json, agent: Agent | None) -> list[Json]:
        return [] if "engineer" in arguments["query"] else super().search(arguments, agent)


@variant("small-pages")
class SmallPages(ManyJobs):
    """Has many jobs, and cuts every page to 20."""

    @override
    def window(self, pagination: Json) -> tuple[int, int]:
        offset, limit = super().window(pagination)
        return offset, min(limit, 20)


@variant("strict-rate-limit")
class StrictRateLimit(Site):
    """Allows five calls a second."""

    anonymous_rps = 5


@variant("traced-errors", needs=HIDDEN_JOB)
class TracedErrors(Site):
    """Puts the id asked for, and a trace id, in each error."""

    @override
    def envelope(self, refusal: Refusal) -> Json:
        return super().envelope(refusal) | {"details": {"trace": secrets.token_hex(8)}}

    @override
    def find_job(self, job_id: str, agent: Agent | None) -> Json:
        try:
            return super().find_job(job_id, agent)
        except Refusal as refusal:
            raise Refusal(refusal.code, f"No job {job_id}.") from None


@variant("key-required", needs=("--header", "X-Api-Key: harbor-sample-key"))
class KeyRequired(EditsManifest):
    """Serves only callers that have its API key."""

    edits = {"auth": {"required": True}, "rate_limits": {"authenticated_rps": 40}}

    @override
    async def admit(self, call: HttpCall) -> None:
        if call.headers.get("x-api-key") != "harbor-sample-key":
            raise HttpRefusal(401)
        await super().admit(call)


@variant("signed-applications-only", needs=(*TEST_JOB, *KEYRING))
class SignedApplicationsOnly(Site):
    """Takes applications, and personal data, from verified agents only."""

    signature_required_for = ("restricted_feed", "application_prefill", "begin_application", "submit_application")


@variant("rsa-signature")
class RsaSignature(Site):
    """Signs its manifest with RS256."""

    @cached_property
    def signing_key(self) -> Any:
        return RSAKey.generate_key(2048, {"alg": "RS256"}, auto_kid=True)
