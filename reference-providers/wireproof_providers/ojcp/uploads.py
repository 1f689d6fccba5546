"""Resume upload, for agents that cannot host a file themselves."""

import secrets
from dataclasses import dataclass
from functools import cached_property

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from wireproof_providers.ojcp.applications import Applications
from wireproof_providers.ojcp.basis import Json, Refusal
from wireproof_providers.ojcp.sessions import Application
from wireproof_spec.ojcp.encoding import timestamp

MOST_MEGABYTES = 1
MOST_UPLOADS = 2
MAGIC_NUMBERS = {"application/pdf": b"%PDF-", "application/msword": b"\xd0\xcf\x11\xe0"}

_MOST_FILES = 200


@dataclass
class Resume:
    content: bytes
    media_type: str
    expires_at: float


class Uploads(Applications):
    @cached_property
    def resumes(self) -> dict[str, Resume]:
        return {}

    async def upload_resume(self, request: Request) -> Json:
        application = self.uploader(request.headers.get("authorization", "").removeprefix("Bearer "))
        self.check_size(request)
        filename, content = await _resume_part(request)
        resume = Resume(content, self.sniff(content), application.expires_at)
        self.count_upload(application)
        for name in [name for name, kept in self.resumes.items() if not self.is_served(kept)]:
            del self.resumes[name]
        if len(self.resumes) >= _MOST_FILES:
            raise Refusal("provider_error", "There is no room for the file.")
        self.resumes[name := self.new_resume_name()] = resume
        return {
            "resume_url": f"{self.origin}/resumes/{name}",
            "expires_at": timestamp(resume.expires_at),
            "filename": filename,
            "size_bytes": len(content),
            "mime_type": resume.media_type,
        }

    async def download_resume(self, request: Request) -> Response:
        resume = self.resumes.get(request.path_params["name"])
        if resume is None or not self.is_served(resume):
            return Response(status_code=404)
        headers = {
            "cache-control": "no-store",
            "content-disposition": "attachment",
            "x-content-type-options": "nosniff",
        }
        return Response(resume.content, headers=headers, media_type=resume.media_type)

    def is_served(self, resume: Resume) -> bool:
        return self.clock() < resume.expires_at

    def uploader(self, token: str) -> Application:
        for application in self.applications.values():
            if self.holds_token(application, token) and self.find_application(application.id).is_open:
                return application
        raise Refusal("invalid_session_token", "Send the session token of an open application.")

    def check_size(self, request: Request) -> None:
        """The server reads no more than the declared length, so a body without one is refused."""
        if "transfer-encoding" in request.headers:
            raise Refusal("invalid_request", "Send Content-Length.")
        if int(request.headers.get("content-length", 0)) > MOST_MEGABYTES << 20:
            raise Refusal("upload_too_large", f"A resume may have {MOST_MEGABYTES} MB at most.")

    def sniff(self, content: bytes) -> str:
        """By what the file holds, whatever the agent calls it."""
        for media_type, magic in MAGIC_NUMBERS.items():
            if content.startswith(magic):
                return media_type
        raise Refusal("upload_format_rejected", "The file is of no accepted type.")

    def count_upload(self, application: Application) -> None:
        if application.uploads >= MOST_UPLOADS:
            raise Refusal("upload_quota_exceeded", f"An application may have {MOST_UPLOADS} uploads at most.")
        application.uploads += 1

    def new_resume_name(self) -> str:
        return secrets.token_urlsafe(24)


async def _resume_part(request: Request) -> tuple[str, bytes]:
    try:
        async with request.form(max_files=1) as form:
            if isinstance(part := form.get("resume"), UploadFile):
                return part.filename or "resume", await part.read()
    except HTTPException, ValueError:
        pass
    raise Refusal("invalid_request", "Send multipart/form-data with one file, named resume.")
