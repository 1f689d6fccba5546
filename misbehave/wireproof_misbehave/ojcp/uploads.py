"""Faults in resume upload."""

from typing import override

from starlette.requests import Request

from wireproof import misbehaviour
from wireproof_misbehave.ojcp.overlays import SHORT_SESSIONS, TEST_JOB, WAITS, Site, patched
from wireproof_providers.ojcp.basis import Json, Refusal
from wireproof_providers.ojcp.sessions import Application
from wireproof_providers.ojcp.uploads import Resume


@misbehaviour("upload-token-miscoded", trips={"upload-needs-token": 'gave HTTP 400 with "forbidden"'})
class UploadTokenMiscoded(Site):
    """Answers a bad upload token as if it lacked only permission."""

    @override
    def uploader(self, token: str) -> Application:
        try:
            return super().uploader(token)
        except Refusal:
            raise Refusal("forbidden", "No.") from None


@misbehaviour("upload-error-bare", warns={"upload-needs-token": "/message is missing"})
class UploadErrorBare(Site):
    """Refuses a bad upload token with a code, but no message."""

    @override
    def envelope(self, refusal: Refusal) -> Json:
        patch = {"message": None} if refusal.code == "invalid_session_token" else {}
        return dict(patched(super().envelope(refusal), patch))


@misbehaviour("upload-without-expiry", trips={"upload-accepted": "/expires_at is missing"}, needs=TEST_JOB)
class UploadWithoutExpiry(Site):
    """Does not say when a resume's URL dies."""

    @override
    async def upload_resume(self, request: Request) -> Json:
        return dict(patched(await super().upload_resume(request), {"expires_at": None}))


@misbehaviour(
    "trusts-upload-type", trips={"upload-limits-enforced": "only claims to be a PDF gave HTTP 200"}, needs=TEST_JOB
)
class TrustsUploadType(Site):
    """Believes what the agent calls a file."""

    @override
    def sniff(self, content: bytes) -> str:
        return "application/pdf"


@misbehaviour("any-upload-size", trips={"upload-limits-enforced": "a file of over 1 MB gave HTTP 200"}, needs=TEST_JOB)
class AnyUploadSize(Site):
    """Declares a size limit that it does not enforce."""

    @override
    def check_size(self, request: Request) -> None:
        pass


@misbehaviour("any-number-of-uploads", trips={"upload-limits-enforced": "upload 3 of 2 gave HTTP 200"}, needs=TEST_JOB)
class AnyNumberOfUploads(Site):
    """Declares a quota that it does not enforce."""

    @override
    def count_upload(self, application: Application) -> None:
        pass


@misbehaviour("counted-resume-urls", trips={"upload-url-unguessable": "resume URLs can be guessed"}, needs=TEST_JOB)
class CountedResumeUrls(Site):
    """Numbers its resumes."""

    @override
    def new_resume_name(self) -> str:
        return f"{len(self.resumes)}.pdf"


@misbehaviour(
    "resumes-kept-for-ever",
    trips={"upload-url-expires": "still served after its expires_at"},
    needs=(*TEST_JOB, *WAITS),
    serve=SHORT_SESSIONS,
)
class ResumesKeptForEver(Site):
    """Serves a resume after its expiry."""

    @override
    def is_served(self, resume: Resume) -> bool:
        return True
