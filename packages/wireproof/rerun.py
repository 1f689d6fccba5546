"""The command line that repeats a run, with no secret in it."""

import re
import shlex
from collections.abc import Iterator, Sequence

from wireproof.options import as_arguments, flag
from wireproof.redaction import Secrets
from wireproof.settings import Settings
from wireproof.suite import Suite
from wireproof.targets import Command, LocalPath, Url

_ONLY_VARIABLES = re.compile(r"(\w+ )?\$\{\w+\}")


class Rerun:
    def __init__(self, suite: Suite, settings: Settings, secrets: Secrets) -> None:
        def spell(words: Iterator[str]) -> list[str]:
            return [shlex.quote(secrets.redact(word)) for word in words]

        self._protocol = suite.name
        self._rest = spell(_options(suite, settings)) + spell(_target(settings))

    def line(self, only: Sequence[str] = (), skip: Sequence[str] = ()) -> str:
        selection = [f"--only {shlex.quote(glob)}" for glob in only] + [f"--skip {shlex.quote(glob)}" for glob in skip]
        return " ".join(["wireproof run", self._protocol, *selection, *self._rest])


def _options(suite: Suite, settings: Settings) -> Iterator[str]:
    defaults = Settings()
    if settings.allow is not defaults.allow:
        yield from ("--allow", settings.allow)
    for name in ("timeout", "start_timeout", "deadline"):
        if getattr(settings, name) != getattr(defaults, name):
            yield from (flag(name), f"{getattr(settings, name):g}")
    for name in ("inherit_env", "strict"):
        if getattr(settings, name):
            yield flag(name)
    for name, value in settings.headers.items():
        variable = re.sub(r"\W", "_", name).upper()
        yield from ("--header", f"{name}: " + (value if _ONLY_VARIABLES.fullmatch(value) else f"${{{variable}}}"))
    for name, value in settings.env.items():
        is_renamed = _ONLY_VARIABLES.fullmatch(value) and value != f"${{{name}}}"
        yield from ("--env", f"{name}={value}" if is_renamed else name)
    yield from as_arguments(suite.options, settings.options)


def _target(settings: Settings) -> Iterator[str]:
    if settings.replay:
        yield from ("--replay", str(settings.replay))
    match settings.target:
        case Command(argv):
            yield from ("--", *argv)
        case Url(url, start):
            yield from ("--start", shlex.join(start), url) if start else (url,)
        case LocalPath(path):
            yield str(path)
