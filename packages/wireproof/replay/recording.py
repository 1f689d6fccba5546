"""The stored form of a run's traffic."""

import base64
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

lazy from pydantic import TypeAdapter, ValidationError

from wireproof.errors import UsageError
from wireproof.terms import Allow
from wireproof.text import show
from wireproof.wire.exchange import Message

FORMAT = "wireproof-recording/1"


@dataclass(frozen=True)
class StoredMessage:
    """A body that is not UTF-8 is kept in `base64`."""

    text: str = ""
    base64: str = ""
    start: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    status: int = 0

    def __post_init__(self) -> None:
        self.restore()  # so that a damaged one is refused when the file is read

    def restore(self) -> Message:
        return Message(base64.b64decode(self.base64) or self.text.encode(), self.start, self.headers, self.status)


@dataclass(frozen=True)
class StoredExchange:
    """On stdio the reply is a line of its pipe, and `window` is the span of lines printed while it was awaited."""

    name: str
    rank: list[int | str]
    request: StoredMessage | None = None
    reply: StoredMessage | None = None
    pipe: str = ""
    line: int | None = None
    window: tuple[int, int] = (0, 0)
    tags: list[str] = field(default_factory=list)
    complete: bool = False
    withheld: bool = False
    blamed: bool = False
    failure_kind: str = ""
    failure: str = ""


@dataclass(frozen=True)
class StoredPipe:
    """A withheld line is null."""

    name: str
    rank: list[int | str]
    lines: list[StoredMessage | None] = field(default_factory=list)
    ends_mid_line: bool = False
    stderr: str = ""


@dataclass(frozen=True, kw_only=True)
class Recording:
    format: Literal["wireproof-recording/1"]
    wireproof: str
    protocol: str
    target: str
    transport: str
    url: str = ""
    started_provider: bool = False
    seed: int
    allow: Allow
    only: list[str] = field(default_factory=list)
    skip: list[str] = field(default_factory=list)
    timeout: float
    headers: dict[str, str] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    unreplayable: list[str] = field(default_factory=list)  # checks that judge what was redacted or withheld
    observations: dict[str, Any] = field(default_factory=dict)
    pipes: list[StoredPipe] = field(default_factory=list)
    exchanges: list[StoredExchange] = field(default_factory=list)

    def to_json(self) -> str:
        return json.dumps(self, default=_without_defaults, indent=1) + "\n"


def _without_defaults(stored: Any) -> dict[str, Any]:
    fields = type(stored).__dataclass_fields__
    return {name: value for name, value in vars(stored).items() if value != fields[name].default and value != {}}


def load(path: Path) -> Recording:
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not a recording: {error}") from None
    found = document.get("format") if isinstance(document, dict) else None
    if found != FORMAT:
        raise UsageError(
            f"{path} has the format {show(found, 60)}; this Wireproof replays {FORMAT}, which --record writes"
        )
    try:
        return TypeAdapter(Recording).validate_python(document)
    except ValidationError as error:
        problem = error.errors()[0]
        raise UsageError(f"{path} is damaged at /{'/'.join(map(str, problem['loc']))}: {problem['msg']}") from None
