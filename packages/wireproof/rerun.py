"""The command line that repeats a run, with no secret in it."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from wireproof.options import as_arguments, flag
from wireproof.redaction import Secrets
from wireproof.settings import Settings, Source
from wireproof.suite import Suite
from wireproof.targets import Command, LocalPath, Url

_ONLY_VARIABLES = re.compile(r"(\w+ )?\$\{\w+\}")


class Rerun:
    def __init__(self, suite: Suite, settings: Settings, secrets: Secrets) -> None:
        def spell(words: Iterable[str]) -> list[str]:
            return [shlex.quote(secrets.redact(word)) for word in words]

        self._protocol = suite.name
        source = settings.source or Source((), Settings())
        changes = [*_options(suite, settings, source.settings), *_target(settings, source.settings)]
        self._rest = spell([*source.arguments, *changes])

    def line(self, only: Sequence[str] = (), skip: Sequence[str] = ()) -> str:
        selection = [f"--only {shlex.quote(glob)}" for glob in only] + [f"--skip {shlex.quote(glob)}" for glob in skip]
        return " ".join(["wireproof run", self._protocol, *selection, *self._rest])


def _options(suite: Suite, settings: Settings, defaults: Settings) -> Iterator[str]:
    if settings.allow is not defaults.allow:
        yield from ("--allow", settings.allow)
    for name in ("timeout", "start_timeout", "deadline"):
        if getattr(settings, name) != getattr(defaults, name):
            yield from (flag(name), f"{getattr(settings, name):g}")
    for name in ("inherit_env", "strict"):
        if getattr(settings, name) and not getattr(defaults, name):
            yield flag(name)
    for name, value in _changed(settings.headers, defaults.headers).items():
        variable = re.sub(r"\W", "_", name).upper()
        yield from ("--header", f"{name}: " + (value if _ONLY_VARIABLES.fullmatch(value) else f"${{{variable}}}"))
    for name, value in _changed(settings.env, defaults.env).items():
        is_renamed = _ONLY_VARIABLES.fullmatch(value) and value != f"${{{name}}}"
        yield from ("--env", f"{name}={value}" if is_renamed else name)
    yield from as_arguments(suite.options, _changed(settings.options, defaults.options))


def _changed(given: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in given.items() if name not in defaults or defaults[name] != value}


def _within(cwd: str | None, argv: Sequence[str]) -> Sequence[str]:
    return argv if cwd is None or os.path.abspath(cwd) == os.getcwd() else ["env", "-C", str(cwd), *argv]


def _target(settings: Settings, defaults: Settings) -> Iterator[str]:
    if settings.replay:
        yield from ("--replay", str(settings.replay))
    if settings.target == defaults.target:
        return
    match settings.target:
        case Command(argv, cwd):
            yield from ("--", *_within(cwd, argv))
        case Url(url, start, cwd=cwd):
            yield from ("--start", shlex.join(_within(cwd, start)), url) if start else (url,)
        case LocalPath(path):
            yield str(path)
