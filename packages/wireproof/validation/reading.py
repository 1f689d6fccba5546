"""The documents in a file: one JSON value, an array of them, or JSON Lines. Only one is held at a time."""

import io
import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO, NamedTuple, NoReturn, TextIO

from wireproof.rawjson import Json

LINE_SUFFIXES = (".jsonl", ".ndjson")

_CHUNK = 1 << 18
_LONGEST_TOKEN = 16  # a value that ends or breaks this near the end of the buffer may only have been cut
_BLANK = re.compile(r"[ \t\r\n]*")
_UP_TO_CONSTANT = re.compile(r'(?:[^"NI]++|"(?:[^"\\]++|\\.)*+")*+')


class Document(NamedTuple):
    """`pointer` is its place in the file's array, if it is in one."""

    line: int
    value: Json
    pointer: str = ""


class Broken(NamedTuple):
    line: int
    column: int
    reason: str


class _NotJsonNumber(ValueError):
    pass


def _refuse_constant(name: str) -> NoReturn:
    raise _NotJsonNumber(f"JSON has no {name}")


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)


def documents(source: BinaryIO, *, lines: bool = False) -> Iterator[Document | Broken]:
    """Without `lines`, a file is JSON Lines if its first line is a whole object. A broken line spoils only itself."""
    buffered = io.BufferedReader(source, _CHUNK)  # type: ignore[type-var]
    text = io.TextIOWrapper(buffered, json.detect_encoding(buffered.peek(4)[:4]), errors="surrogateescape")
    line = 1
    try:
        for item in _by_first_line(text, lines):
            line = item.line
            yield item
    except UnicodeDecodeError as error:
        yield Broken(line, 1, f"The text from here on is not {error.encoding}")


def _by_first_line(text: TextIO, lines: bool) -> Iterator[Document | Broken]:
    head = ""
    while not head.strip() and (more := text.readline(_CHUNK)):
        head += more
    if head.lstrip().startswith("[") and not (lines and isinstance(_whole(head, 1), Document)):
        return _Array(head, text).items()
    if not head.endswith("\n"):
        head += text.readline()
    if lines or isinstance(_whole(head, 1), Document):
        return _lines(chain(io.StringIO(head), text))
    return iter([_whole(head + text.read(), 1)])


def _lines(lines: Iterator[str]) -> Iterator[Document | Broken]:
    return (_whole(line.rstrip("\n"), number) for number, line in enumerate(lines, 1) if not line.isspace())


def _whole(text: str, line: int) -> Document | Broken:
    start = _after_blank(text, 0)
    try:
        value, end = _value(text, start)
        _require_end(text, end)
    except json.JSONDecodeError as error:
        return Broken(line + error.lineno - 1, error.colno, _reason(error))
    return Document(line + text.count("\n", 0, start), value)


def _value(text: str, start: int) -> tuple[Json, int]:
    """The value that begins at `start`, and where it ends. Whatever is wrong becomes an error with a position."""
    try:
        value, end = _DECODER.raw_decode(text, start)
        if not text.isascii():
            text[start:end].encode()
    except json.JSONDecodeError:
        raise
    except UnicodeEncodeError as error:
        at = start + error.start
        raise json.JSONDecodeError(f"Byte 0x{ord(text[at]) & 0xFF:02x} is not UTF-8", text, at) from None
    except _NotJsonNumber as error:
        raise json.JSONDecodeError(str(error), text, _end_of(_UP_TO_CONSTANT, text, start)) from None
    except ValueError, RecursionError:
        raise json.JSONDecodeError("A number too long, or nesting too deep, to read", text, start) from None
    return value, end


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start


def _after_blank(text: str, start: int) -> int:
    return _end_of(_BLANK, text, start)


def _require_end(text: str, end: int) -> None:
    if end < len(text) and (after := _after_blank(text, end)) < len(text):
        raise json.JSONDecodeError("More text follows the document", text, after)


def _reason(error: json.JSONDecodeError) -> str:
    return error.msg.removesuffix(" at").removesuffix(" starting")


class _Array:
    """A top-level array, read through a window that holds at least one whole item."""

    def __init__(self, head: str, rest: TextIO) -> None:
        self._text = head
        self._rest = rest
        self._at = 0
        self._line = 1  # of `_at`
        self._columns_dropped = 0

    def items(self) -> Iterator[Document | Broken]:
        try:
            self._take("[")
            index = 0
            while self._peek() != "]":
                if index:
                    self._take(",")
                    self._peek()
                yield Document(self._line, self._item(), f"/{index}")
                index += 1
            self._take("]")
            self._peek()
            _require_end(self._text, self._at)
        except json.JSONDecodeError as error:
            column = error.colno + (self._columns_dropped if error.lineno == 1 else 0)
            yield Broken(self._line + self._text.count("\n", self._at, error.pos), column, _reason(error))

    def _item(self) -> Json:
        while True:
            try:
                value, end = _value(self._text, self._at)
            except json.JSONDecodeError as error:
                may_be_cut = error.msg.startswith("Unterminated") or self._is_near_end(error.pos)
                if not (may_be_cut and self._read_on()):
                    raise
            else:
                if not (self._is_near_end(end) and self._read_on()):
                    self._move_to(end)
                    return value

    def _peek(self) -> str:
        """The next character that is not blank; none at the end of the file."""
        while True:
            self._move_to(_after_blank(self._text, self._at))
            if self._at < len(self._text) or not self._read_on():
                return self._text[self._at : self._at + 1]

    def _take(self, character: str) -> None:
        if self._peek() != character:
            raise json.JSONDecodeError(f"Expecting {character!r} delimiter", self._text, self._at)
        self._at += 1

    def _move_to(self, position: int) -> None:
        if self._text.find("\n", self._at, position) >= 0:  # far quicker than counting
            self._line += self._text.count("\n", self._at, position)
        self._at = position

    def _is_near_end(self, position: int) -> bool:
        return len(self._text) - position < _LONGEST_TOKEN

    def _read_on(self) -> bool:
        more = self._rest.read(max(_CHUNK, len(self._text) - self._at))
        if more:
            newline = self._text.rfind("\n", 0, self._at)
            self._columns_dropped = self._at - newline - 1 + (self._columns_dropped if newline < 0 else 0)
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)
