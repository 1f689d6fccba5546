"""What a run is pointed at."""

import os
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import urlsplit

from wireproof.errors import UsageError


@dataclass(frozen=True)
class Command:
    """A program that Wireproof starts and speaks to on stdio."""

    argv: Sequence[str]
    cwd: str | None = None
    transport: ClassVar[str] = "stdio"

    def __post_init__(self) -> None:
        if not self.argv:
            raise UsageError("give the provider's command after --")

    def __str__(self) -> str:
        return f"stdio: {shlex.join(self.argv)}"


@dataclass(frozen=True)
class Url:
    """An HTTP provider. `start` is a command that serves it, run in `cwd`; a `fixture` is served in this process."""

    url: str
    start: Sequence[str] = ()
    fixture: bool = False
    cwd: str | None = None
    transport: ClassVar[str] = "http"

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url)
            usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
        except ValueError:
            usable = False
        if not usable or not self.url.isprintable() or " " in self.url:
            raise UsageError("the target is not an http:// or https:// URL; to start a program, put it after --")

    def __str__(self) -> str:
        return f"http: {self.url}"


@dataclass(frozen=True)
class InProcess:
    """A provider object with `serve_stdio`, on memory streams. `factory` is called for each launch."""

    factory: Callable[[], Any]
    transport: ClassVar[str] = "stdio"

    def __str__(self) -> str:
        return f"in-process: {getattr(self.factory, '__name__', 'provider')}"


@dataclass(frozen=True)
class App:
    """An ASGI application, served on a loopback port for the length of the run."""

    app: Any
    path: str = ""
    transport: ClassVar[str] = "http"

    def __str__(self) -> str:
        return f"in-process: {type(self.app).__name__}{self.path}"


@dataclass(frozen=True)
class LocalPath:
    """A file or folder, for the protocols whose subject is one."""

    path: Path
    transport: ClassVar[str] = "path"

    def __str__(self) -> str:
        return f"path: {self.path}"


Target = Command | Url | InProcess | App | LocalPath
TargetLike = Target | str | os.PathLike[str] | Sequence[str]


def as_target(given: TargetLike, transports: Sequence[str]) -> Target:
    """A string is a URL (or a path, where the suite takes one), and a list of strings is a command."""
    if isinstance(given, Target):
        return given
    if isinstance(given, os.PathLike) or (isinstance(given, str) and "path" in transports and "://" not in given):
        return LocalPath(Path(given))
    return Url(given) if isinstance(given, str) else Command(tuple(map(str, given)))
