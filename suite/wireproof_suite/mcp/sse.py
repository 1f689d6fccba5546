"""Server-sent events, read as the HTML standard says."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_LINE_END = re.compile(rb"\r\n|\r|\n")
_FIELDS = (b"event", b"data", b"id", b"retry")
_BOM = b"\xef\xbb\xbf"


class Event(NamedTuple):
    name: str
    data: bytes
    id: str | None
    retry_ms: int | None


class EventReader:
    def __init__(self) -> None:
        self._partial = bytearray()
        self._data = bytearray()
        self._fields: dict[bytes, bytes] = {}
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
            if name in _FIELDS:
                self._fields[name] = value = value.removeprefix(b" ")
                if name == b"data":
                    self._data += value + b"\n"
            elif not line and self._fields:
                yield self._event()
        self._partial += rest

    def _event(self) -> Event:
        last, self._fields = self._fields, {}
        data, self._data = bytes(self._data[:-1]), bytearray()
        retry = last.get(b"retry", b"")
        return Event(
            last.get(b"event", b"").decode(errors="replace") or "message",
            data,
            last.get(b"id", b"").decode(errors="replace") or None,
            int(retry[:9]) if retry.isdigit() else None,
        )
