"""A fleet's targets, from a configuration, a client's own configuration or a list of URLs."""

import os
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from wireproof.cli.run_options import settings_from
from wireproof.errors import UsageError
from wireproof.files import read_text
from wireproof.fleet.jobs import Job
from wireproof.options import declared, values_of
from wireproof.redaction import Secrets
from wireproof.registry import command_for, offering, protocols, suite_for
from wireproof.settings import Settings
from wireproof.suite import Suite
from wireproof.targets import Command, Url
from wireproof.text import clip, inert
lazy from wireproof.config import read_targets

_CLIENT_CONFIGURATION = "targets"  # a registered command: a function of a path, which gives settings by name
_NO_CALLS = "no_calls"  # the option of a suite that can leave a provider's tools alone
_CALL = "call"  # and the one by which a target spells out a call that it wants
_NAME_CHARS = 200


@dataclass(frozen=True)
class _Listed:
    name: str
    protocol: str
    settings: Callable[[Suite], Settings]
    baseline: Path | None = None


def read_jobs(path: Path, given: Namespace) -> list[Job]:
    """A fault in the file is a usage error; a fault in one target is that target's alone."""
    text = read_text(path).lstrip()
    if path.suffix.lower() == ".toml":
        listed = _configured(path, given.protocol)
    elif path.suffix.lower() in (".json", ".jsonc") or text.startswith("{"):
        listed = _from_client(path, given.protocol)
    else:
        listed = _from_lines(path, given.protocol)
    jobs: list[Job] = []
    seen: Counter[str] = Counter()
    for one in listed:
        name = _shown(one.name)
        seen[name] += 1  # two URLs may differ only in a secret
        jobs.append(_job(replace(one, name=name if seen[name] == 1 else f"{name} ({seen[name]})"), given))
    if not jobs:
        raise UsageError(f"{path} names no target")
    return jobs


def _configured(path: Path, protocol: str | None) -> Iterator[_Listed]:
    for name, named in read_targets(path).items():
        yield _Listed(name, named.protocol(protocol), named.settings, named.baseline)


def _from_client(path: Path, protocol: str | None) -> Iterator[_Listed]:
    reader = next((name for name in offering(_CLIENT_CONFIGURATION) if protocol in (None, name)), None)
    if reader is None:
        raise UsageError(f"{protocol or 'no protocol here'} has no client configuration: give a .toml file or a list")
    targets: Mapping[str, Settings] = command_for(reader, _CLIENT_CONFIGURATION)(path)
    for name, settings in targets.items():
        yield _Listed(name, reader, partial(_as_it_is, settings))


def _from_lines(path: Path, protocol: str | None) -> Iterator[_Listed]:
    seen = set()
    for number, line in enumerate(read_text(path).splitlines(), 1):
        words = f" {line.expandtabs()}".partition(" #")[0].split()
        if not words or tuple(words) in seen:
            continue
        seen.add(tuple(words))
        own = words.pop(0) if len(words) > 1 and words[0] in protocols() else protocol
        if own is None:
            raise UsageError(f"{path}, line {number}: pass --protocol NAME, or write the protocol before the URL")
        url = " ".join(words)
        # What is not a URL may be anything, a pasted credential included.
        yield _Listed(url if "://" in url and len(words) == 1 else f"line {number}", own, partial(_at_url, url))


def _as_it_is(settings: Settings, suite: Suite) -> Settings:
    return settings


def _at_url(url: str, suite: Suite) -> Settings:
    if "://" not in url or " " in url:
        raise UsageError("a line holds one http:// or https:// URL, alone or after a protocol from `wireproof list`")
    return Settings(Url(url))


def _shown(name: str) -> str:
    secrets = Secrets()
    secrets.add_url(name)
    return clip(inert(secrets.redact(name)), _NAME_CHARS)


def _job(listed: _Listed, given: Namespace) -> Job:
    job = Job(listed.name, listed.protocol, Settings(environ={}), listed.baseline)
    try:
        suite = suite_for(listed.protocol)
        own = listed.settings(suite)
    except UsageError as error:
        return replace(job, problem=str(error))
    settings = replace(settings_from(suite, given, own), environ={})
    if _NO_CALLS in declared(suite.options) and not given.call_tools and not settings.options.get(_CALL):
        settings = replace(settings, options={_NO_CALLS: True, **settings.options})
    if given.scheduler and _spells_a_secret(suite, settings):
        return replace(
            job, problem="its secret would travel through the scheduler: write ${NAME}, and set it on workers"
        )
    return replace(job, settings=settings)


def _spells_a_secret(suite: Suite, settings: Settings) -> bool:
    """Whether the settings hold a credential itself, and not the name of a variable."""
    if settings.source and _spells_a_secret(suite, settings.source.settings):  # it travels even if overridden
        return True
    for name, option in declared(suite.options).items():
        if option.secret and any("${" not in str(one) for one in values_of(settings.options.get(name) or ())):
            return True
    words = [
        f"{name}={value}" for name, value in [*settings.headers.items(), *settings.env.items()] if "${" not in value
    ]
    match settings.target:
        case Command(argv):
            words += argv
        case Url(url, start):
            words += [url, *start]
    secrets = Secrets()
    secrets.add_arguments(words)
    secrets.add_environment(os.environ, suite.variables)  # a client's configuration may put one in a URL or argument
    return any(secrets.redact(word) != word for word in words)
