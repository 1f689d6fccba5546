"""Receiving the body of a request, which is the only time that one waits."""

import re
from collections.abc import AsyncIterator

from wireproof_providers.agent_post.admin_routes import AdminRoutes
from wireproof_providers.agent_post.calls import Call
from wireproof_providers.agent_post.refusals import Refusal
from wireproof_providers.agent_post.sending import Upload
from wireproof_providers.agent_post.uploads import JSON_BYTES, Part, PartReader

_TOKEN = rb"[\w!#$%&'*+.^`|~-]+"
_MEDIA_TYPE = re.compile(rb"%s/%s[ \t]*(;[\t -~]*)?" % (_TOKEN, _TOKEN))


class Bodies(AdminRoutes):
    uploads_in_flight = 0

    async def receive_json(self, call: Call, chunks: AsyncIterator[bytes]) -> None:
        body = bytearray()
        async for chunk in chunks:
            body += chunk
            if len(body) > JSON_BYTES:
                raise Refusal("request_too_large")
        call.body = bytes(body)

    def upload_slots(self) -> int:
        """Each upload reserves room for a file of the largest size."""
        return min(self.settings.concurrent_uploads, self.settings.temporary_upload_bytes // self.settings.file_bytes)

    async def receive_multipart(self, call: Call, chunks: AsyncIterator[bytes]) -> None:
        if self.uploads_in_flight >= self.upload_slots():
            raise Refusal("upload_capacity")
        self.uploads_in_flight += 1
        try:
            parts = await PartReader(self.admit_part).read(call.headers["content-type"], chunks)
        finally:
            self.uploads_in_flight -= 1
        self.take_parts(call, parts)

    def admit_part(self, parts: list[Part]) -> None:
        *earlier, part = parts
        is_repeated = any(other.name == part.name for other in earlier)
        if part.name == "file":
            if is_repeated:
                raise Refusal("multiple_files")
            self.admit_file(part)
        elif part.name != "metadata" or is_repeated:
            raise Refusal("invalid_multipart")
        elif len(part.content) > JSON_BYTES:
            raise Refusal("request_too_large")

    def admit_file(self, part: Part) -> None:
        if len(part.filename) > 255 or len(part.media_type) > 255 or re.search(rb"[\r\n]", part.filename):
            raise Refusal("invalid_file_metadata")
        if part.media_type and not _MEDIA_TYPE.fullmatch(part.media_type):
            raise Refusal("invalid_media_type")
        if len(part.content) > self.settings.file_bytes:
            raise self.over_limit("file_too_large", self.settings.file_bytes)

    def take_parts(self, call: Call, parts: list[Part]) -> None:
        by_name = {part.name: part for part in parts}
        if "metadata" not in by_name:
            raise Refusal("missing_metadata")
        call.body = bytes(by_name["metadata"].content)
        if file := by_name.get("file"):
            filename = file.filename.decode(errors="replace").rpartition("/")[2]
            call.file = Upload(filename, file.media_type.decode() or "application/octet-stream", bytes(file.content))
