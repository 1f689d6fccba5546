"""Digests, and the line ranges that a `file` provenance link may name (F5, F17)."""

import hashlib
import re

_RANGE = re.compile(r"L([1-9][0-9]*)(?:-([1-9][0-9]*))?")


def digest(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


def parse_range(text: str) -> tuple[int, int] | None:
    """The first and last line of `L4` or `L4-9`; None for any other spelling, or an end before the start."""
    match = _RANGE.fullmatch(text)
    if match is None:
        return None
    # Twenty digits are past the end of any file, and Python refuses to convert thousands.
    first, last = int(match[1][:20]), int((match[2] or match[1])[:20])
    return (first, last) if first <= last else None


def split_lines(data: bytes) -> list[bytes]:
    """Only a line feed ends a line, and it belongs to that line."""
    return re.findall(rb"[^\n]*\n|[^\n]+", data)


def bytes_in_range(data: bytes, text: str | None) -> bytes | None:
    """What a link's digest covers; None if the range cannot be verified. An end past the last line clamps."""
    if text is None:
        return data
    span, lines = parse_range(text), split_lines(data)
    if span is None or span[0] > len(lines):
        return None
    return b"".join(lines[span[0] - 1 : span[1]])
