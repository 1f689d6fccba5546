"""Writing multipart requests by hand, so that they can be wrong in exactly one way."""

from dataclasses import dataclass

from wireproof.rawjson import Json, encode
lazy from wireproof.wire.http import RequestOptions

_BOUNDARY = "wireproof-part-boundary"
CONTENT_TYPE = f"multipart/form-data; boundary={_BOUNDARY}"


@dataclass(frozen=True)
class File:
    content: bytes = b"\x00\xff\r\n--wireproof\r\n"  # text handling, or careless framing, would change it
    filename: str = "wireproof.bin"
    media_type: str | None = "application/x-wireproof"


def part(name: str, content: bytes, parameters: str = "") -> bytes:
    head = f'--{_BOUNDARY}\r\nContent-Disposition: form-data; name="{name}"{parameters}\r\n\r\n'
    return head.encode() + content + b"\r\n"


def metadata_part(request: Json) -> bytes:
    return part("metadata", encode(request))


def file_part(file: File) -> bytes:
    media_type = f"\r\nContent-Type: {file.media_type}" if file.media_type else ""
    return part("file", file.content, f'; filename="{file.filename}"{media_type}')


def form(*parts: bytes) -> RequestOptions:
    return {"body": b"".join(parts) + f"--{_BOUNDARY}--\r\n".encode(), "headers": {"content-type": CONTENT_TYPE}}


def content(request: Json, file: File | None) -> RequestOptions:
    """A send as clients make it."""
    return form(metadata_part(request), file_part(file)) if file else {"json": request}
