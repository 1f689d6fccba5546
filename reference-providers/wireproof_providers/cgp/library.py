"""A folder of text files, cut into passages that can be cited by line."""

import os
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from wireproof_spec.cgp.ranges import split_lines

DIMENSIONS = 64
KINDS = ("doc", "fact", "snippet")

_PROSE = (".md", ".markdown", ".txt", ".rst")
_LARGEST_FILE = 1 << 20
_LONGEST_PASSAGE = 60  # lines
_LINK = re.compile(r"\[([^\]\n]*\S[^\]\n]*)\]\(([^):#\s\0]+)\)")
_FRONT_MATTER = re.compile(rb"(?:\xef\xbb\xbf)?---\r?\n(.*?\n)---\r?\n", re.DOTALL)


def words(text: str) -> set[str]:
    return set(re.findall(r"\w{3,}", text.casefold()))


@dataclass(frozen=True)
class Passage:
    id: str
    kind: str
    title: str
    text: str
    uri: str
    lines: tuple[int, int]
    valid_from: str | None = None
    valid_to: str | None = None
    links: dict[str, str] = field(default_factory=dict)  # target URI to label

    @cached_property
    def words(self) -> set[str]:
        return words(f"{self.id} {self.text}")

    @cached_property
    def buckets(self) -> set[int]:
        """Where its embedding is not zero: each word is hashed to one of the dimensions."""
        return {zlib.crc32(word.encode()) % DIMENSIONS for word in self.words}


class Library:
    """Reads a file again only when it has changed. Hidden files, links and binary files are never served."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise ValueError(f"no such folder: {folder}")
        self.folder = folder.resolve()
        self._read: dict[tuple[str, int, int], list[Passage]] = {}

    def passages(self) -> list[Passage]:
        self._read = {key: self._read.get(key) or self._cut(Path(key[0])) for key in self._files(str(self.folder))}
        return [passage for passages in self._read.values() for passage in passages]

    def _files(self, folder: str) -> Iterator[tuple[str, int, int]]:
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            if entry.name.startswith(".") or entry.is_symlink():
                continue
            if entry.is_dir():
                yield from self._files(entry.path)
            elif entry.is_file() and (stat := entry.stat()).st_size <= _LARGEST_FILE:
                yield entry.path, stat.st_mtime_ns, stat.st_size

    def _cut(self, path: Path) -> list[Passage]:
        try:
            data = path.read_bytes()
            lines = [line.decode() for line in split_lines(data)]
        except OSError, UnicodeDecodeError:
            return []
        name, is_prose = path.relative_to(self.folder).as_posix(), path.suffix.lower() in _PROSE
        facts, skipped = _front_matter(data)
        headings = [at for at, line in enumerate(lines) if is_prose and at > skipped and re.match(r"#+ ", line)]
        sections = pairwise([skipped, *headings, len(lines)])
        starts = [at for start, end in sections for at in range(start, end, _LONGEST_PASSAGE)]
        passages = []
        for number, (start, end) in enumerate(pairwise([*starts, len(lines)]), 1):
            text = "".join(lines[start:end])
            heading = re.match(r"\ufeff?#+ +(\S.*)", text) if is_prose else None
            if text.strip() and b"\0" not in data:
                passage = Passage(
                    id=f"{name}#{number}",
                    kind=facts["kind"] if facts.get("kind") in KINDS else "doc" if is_prose else "snippet",
                    title=heading[1].strip() if heading else name,
                    text=text,
                    uri=path.as_uri(),
                    lines=(start + 1, end),
                    valid_from=_timestamp(facts.get("valid_from", "")),
                    valid_to=_timestamp(facts.get("valid_to", "")),
                    links={(path.parent / to).resolve().as_uri(): label for label, to in _LINK.findall(text)},
                )
                passages.append(passage)
        return passages


def _front_matter(data: bytes) -> tuple[dict[str, str], int]:
    """The `name: value` lines between two `---` at the top, and how many lines they take."""
    match = _FRONT_MATTER.match(data)
    if match is None:
        return {}, 0
    pairs = (line.partition(":") for line in match[1].decode().splitlines())
    return {name.strip(): value.strip(" \"'") for name, _, value in pairs}, match[0].count(b"\n")


def _timestamp(text: str) -> str | None:
    """A date or time as the protocol writes it, in UTC; None if it is neither."""
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        return None
    return (moment.astimezone(UTC) if moment.tzinfo else moment).replace(tzinfo=None).isoformat() + "Z"
