"""Server-sent events, read as the HTML standard says."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_LINE_END = re.compile(rb"\r\n|\r|\n")
_BOM = b"\xef\xbb\xbf"


class Event(NamedTuple):
    name: str
    data: bytes
    id: str | None
    retry_ms: int | None


class EventReader:
    def __init__(self) -> None:
        self._partial = bytearray()
        self._fields: list[tuple[bytes, bytes]] = []
        self._after_return = False

    def feed(self, chunk: bytes) -> Iterator[Event]:
        """The events that this piece of the stream completes."""
        if not chunk:
            return
        fresh = chunk.removeprefix(b"\n") if self._after_return else chunk
        self._after_return = chunk.endswith(b"\r")
        *ends, rest = _LINE_END.split(fresh) if b"\r" in fresh else fresh.split(b"\n")
        for end in ends:
            self._partial += end
            line, self._partial = bytes(self._partial).removeprefix(_BOM), bytearray()
            name, _, value = line.partition(b":")
            if name:
                self._fields.append((name, value.removeprefix(b" ")))
            elif not line and self._fields:
                yield self._event()
        self._partial += rest

    def _event(self) -> Event:
        fields, self._fields = self._fields, []
        last = dict(fields)
        retry = last.get(b"retry", b"")
        return Event(
            last.get(b"event", b"").decode(errors="replace") or "message",
            b"\n".join(value for name, value in fields if name == b"data"),
            last.get(b"id", b"").decode(errors="replace") or None,
            int(retry[:9]) if retry.isdigit() else None,
        )
