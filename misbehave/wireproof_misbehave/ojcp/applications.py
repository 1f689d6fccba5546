"""Faults in beginning, submitting and polling."""

import secrets
from typing import override

from wireproof import misbehaviour
from wireproof_misbehave.ojcp.overlays import (
    KEYRING,
    SHORT_SESSIONS,
    TEST_JOB,
    WAITS,
    EditsAnswers,
    EditsManifest,
    Site,
)
from wireproof_providers.ojcp.basis import Agent, Json, Refusal
from wireproof_providers.ojcp.sessions import Application


@misbehaviour("begin-fails", trips={"begin-application-returns-session": "gave provider_error"}, needs=TEST_JOB)
class BeginFails(Site):
    """Fails every begin."""

    @override
    async def begin_application(self, arguments: Json, agent: Agent | None) -> Json:
        raise Refusal("provider_error", "The ATS is away.")


@misbehaviour(
    "no-session-token", trips={"begin-application-returns-session": "session_token is missing"}, needs=TEST_JOB
)
class NoSessionToken(EditsAnswers):
    """Opens an application that cannot be submitted."""

    begun = {"session_token": None}


@misbehaviour("begin-without-path", trips={"begin-response-valid": "/apply_path is missing"}, needs=TEST_JOB)
class BeginWithoutPath(EditsAnswers):
    """Leaves out apply_path."""

    begun = {"apply_path": None}


@misbehaviour("born-expired", trips={"session-expiry-ahead": "in the past"}, needs=TEST_JOB)
class BornExpired(EditsAnswers):
    """Gives a new session an expiry in the past."""

    begun = {"expires_at": "2026-01-01T00:00:00Z"}


@misbehaviour("status-without-time", trips={"application-status-valid": "/updated_at is missing"}, needs=TEST_JOB)
class StatusWithoutTime(EditsAnswers):
    """Leaves out updated_at."""

    polled = {"updated_at": None}


@misbehaviour("submitted-too-soon", trips={"application-status-valid": 'after begin is "submitted"'}, needs=TEST_JOB)
class SubmittedTooSoon(EditsAnswers):
    """Reports an application as submitted once it is begun."""

    polled = {"status": "submitted"}


@misbehaviour(
    "polling-unlimited", warns={"fast-polling-throttled": "a second poll at once gave a result"}, needs=TEST_JOB
)
class PollingUnlimited(Site):
    """Lets an agent poll as fast as it likes."""

    @override
    def limit_polling(self, application: Application) -> None:
        pass


@misbehaviour("anonymous-applications", warns={"declaration-required": "was served"}, needs=TEST_JOB)
class AnonymousApplications(Site):
    """Opens applications for agents that do not say who they are."""

    @override
    def require_declaration(self, arguments: Json) -> None:
        pass


@misbehaviour("short-tokens", trips={"session-token-strength": "32 characters, which hold 128 bits"}, needs=TEST_JOB)
class ShortTokens(Site):
    """Makes tokens of 128 bits."""

    @override
    def new_session_token(self) -> str:
        return secrets.token_hex(16)


@misbehaviour("constant-token", trips={"session-token-strength": "session tokens can be guessed"}, needs=TEST_JOB)
class ConstantToken(EditsManifest):
    """Gives every session the same token."""

    edits = {"resume_upload": None}

    @override
    def new_session_token(self) -> str:
        return "session" * 8


@misbehaviour(
    "counted-applications",
    trips={"application-ids-unpredictable": 'application ids can be guessed…"app-0'},
    needs=TEST_JOB,
)
class CountedApplications(Site):
    """Numbers its applications."""

    @override
    def new_application_id(self) -> str:
        return f"app-{len(self.applications):08}"


@misbehaviour("submit-without-id", trips={"submit-accepted": "/application_id is missing"}, needs=TEST_JOB)
class SubmitWithoutId(EditsAnswers):
    """Leaves application_id out of the submit response."""

    submitted = {"application_id": None}


@misbehaviour(
    "submission-forgotten", trips={"status-follows-submit": 'after submit is "pending_submission"'}, needs=TEST_JOB
)
class SubmissionForgotten(Site):
    """Says submitted, and keeps the application open."""

    @override
    def accept(self, application: Application, arguments: Json) -> None:
        pass


@misbehaviour("any-token", trips={"wrong-token-refused": "a made-up token gave a result"}, needs=TEST_JOB)
class AnyToken(Site):
    """Never looks at the session token."""

    @override
    def check_token(self, application: Application, token: str) -> None:
        pass


@misbehaviour(
    "any-live-token", trips={"wrong-token-refused": "another application's token gave a result"}, needs=TEST_JOB
)
class AnyLiveToken(Site):
    """Takes the token of any application."""

    @override
    def check_token(self, application: Application, token: str) -> None:
        if not any(self.holds_token(other, token) for other in self.applications.values()):
            super().check_token(application, token)


@misbehaviour(
    "answers-unchecked", trips={"screening-answers-validated": 'bad answers gave status "submitted"'}, needs=TEST_JOB
)
class AnswersUnchecked(Site):
    """Takes any answers, or none."""

    @override
    def screening_errors(self, application: Application, data: Json) -> list[Json]:
        return []


@misbehaviour("submit-needs-eeo", trips={"eeo-optional": 'for want of "eeo"'}, needs=TEST_JOB)
class SubmitNeedsEeo(Site):
    """Refuses an application that has no EEO data."""

    @override
    def screening_errors(self, application: Application, data: Json) -> list[Json]:
        if "eeo" not in data:
            raise Refusal("missing_required_field", "eeo is required.")
        return super().screening_errors(application, data)


@misbehaviour(
    "any-signer-submits",
    warns={"session-tied-to-signer": "by a second agent was accepted"},
    needs=(*TEST_JOB, *KEYRING),
)
class AnySignerSubmits(Site):
    """Lets one verified agent submit another's application."""

    @override
    def check_signer(self, application: Application, agent: Agent | None) -> None:
        pass


@misbehaviour(
    "sessions-never-expire",
    trips={"expired-stays-expired": "after expires_at was accepted"},
    needs=(*TEST_JOB, *WAITS),
    serve=SHORT_SESSIONS,
)
class SessionsNeverExpire(Site):
    """Names an expiry, and ignores it."""

    @override
    def expire_if_due(self, application: Application) -> None:
        pass
