"""Reading a multipart request as it arrives, and no further than the limits allow."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from wireproof_providers.agent_post.refusals import Refusal

JSON_BYTES = 13 << 20


@dataclass
class Part:
    name: str = ""
    filename: bytes = b""
    media_type: bytes = b""
    content: bytearray = field(default_factory=bytearray)


class PartReader:
    """Calls `admit` with the parts so far whenever the last of them begins or grows."""

    def __init__(self, admit: Callable[[list[Part]], None]) -> None:
        self._admit = admit
        self._parts: list[Part] = []
        self._headers: dict[bytes, bytes] = {}
        self._name, self._value = bytearray(), bytearray()
        self._is_complete = False

    async def read(self, content_type: str, chunks: AsyncIterator[bytes]) -> list[Part]:
        try:
            parser = MultipartParser(
                parse_options_header(content_type)[1][b"boundary"],
                {
                    "on_header_field": lambda data, start, end: self._name.extend(data[start:end]),
                    "on_header_value": lambda data, start, end: self._value.extend(data[start:end]),
                    "on_header_end": self._end_header,
                    "on_headers_finished": self._begin_part,
                    "on_part_data": self._grow_part,
                    "on_end": self._end,
                },
            )
            async for chunk in chunks:
                parser.write(chunk)
        except KeyError, FormParserError:
            raise Refusal("invalid_multipart") from None
        if not self._is_complete:
            raise Refusal("invalid_multipart")
        return self._parts

    def _end_header(self) -> None:
        self._headers[bytes(self._name).lower()] = bytes(self._value)
        self._name.clear()
        self._value.clear()

    def _begin_part(self) -> None:
        options = parse_options_header(self._headers.get(b"content-disposition"))[1]
        name, media_type = options.get(b"name", b"").decode("latin-1"), self._headers.get(b"content-type", b"")
        self._parts.append(Part(name, options.get(b"filename", b""), media_type))
        self._headers.clear()
        self._admit(self._parts)

    def _grow_part(self, data: bytes, start: int, end: int) -> None:
        self._parts[-1].content += data[start:end]
        self._admit(self._parts)

    def _end(self) -> None:
        self._is_complete = True
