"""Named targets, from `wireproof.toml` or the `[tool.wireproof]` table of `pyproject.toml`."""

import json
import os
import shlex
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from wireproof import stored
from wireproof.errors import UsageError, unknown
from wireproof.files import read_text
from wireproof.options import Option, declared, values_of
from wireproof.settings import Settings, Source
from wireproof.suite import Suite
from wireproof.targets import Command, LocalPath, Target, Url
from wireproof.terms import Allow

FORMAT = "wireproof-config/1"

_OWN_FILE, _PROJECT_FILE = "wireproof.toml", "pyproject.toml"
_MERGED = ("headers", "env", "options")


@dataclass(frozen=True)
class Entry:
    """One table under `targets`, laid over `defaults`."""

    protocol: str | None = None
    url: str | None = None
    command: list[str] | None = None
    path: str | None = None
    start: list[str] | None = None
    baseline: str | None = None
    allow: Allow = Settings.allow
    only: list[str] = field(default_factory=list)
    skip: list[str] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    env: dict[str, str] = field(default_factory=dict, repr=False)
    inherit_env: bool = False
    timeout: float = Settings.timeout
    start_timeout: float = Settings.start_timeout
    deadline: float = Settings.deadline
    strict: bool = False
    seed: int | None = None
    options: dict[str, Any] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class Named:
    """A target of a configuration file. Its files and commands are relative to that file's folder."""

    name: str
    source: Path
    entry: Entry

    @property
    def baseline(self) -> Path | None:
        return self.source.parent / self.entry.baseline if self.entry.baseline else None

    def protocol(self, otherwise: str | None = None) -> str:
        if protocol := self.entry.protocol or otherwise:
            return protocol
        raise UsageError(f'{self.source}: targets.{self.name} needs protocol = "..."')

    def settings(self, suite: Suite) -> Settings:
        """`${NAME}` is left as it is, to be read where the run takes place."""
        shared = {member.name for member in fields(Settings)} & vars(self.entry).keys()
        try:
            settings = Settings(self._target(), **{name: getattr(self.entry, name) for name in shared})
            settings = replace(settings, options=_options(suite, self.entry.options))
        except UsageError as error:
            raise UsageError(f"{self.source}: targets.{self.name}: {error}") from None
        return replace(settings, source=Source(self._arguments(), replace(settings, environ={})))

    def _arguments(self) -> list[str]:
        elsewhere = [] if self.source == _file_in(Path()) else ["--config-file", str(self.source)]
        return ["--target", self.name, *elsewhere]

    def _target(self) -> Target | None:
        entry, folder = self.entry, self.source.parent.absolute()
        cwd = None if folder == Path.cwd() else str(folder)
        if sum(way is not None for way in (entry.url, entry.command, entry.path)) > 1:
            raise UsageError("give only one of url, command and path")
        if entry.start is not None and entry.url is None:
            raise UsageError("start needs the url at which the command will listen")
        if entry.url is not None:
            if "${" in entry.url:
                raise UsageError("a url cannot read a variable: put a secret in headers, or give the URL to `run`")
            return Url(entry.url, start=entry.start or (), cwd=cwd)
        if entry.command is not None:
            return Command(entry.command, cwd)
        return None if entry.path is None else LocalPath(self.source.parent / entry.path)


def named_target(name: str, path: Path | None = None) -> Named:
    """From `path`, or else from the configuration in the current folder."""
    path = path or _file_in(Path())
    if path is None:
        raise UsageError(f"no {_OWN_FILE} or {_PROJECT_FILE} here names the target {name!r}; pass --config-file FILE")
    targets = read_targets(path)
    if name not in targets:
        raise UsageError(f"{path}: {unknown('target', name, targets)}")
    return targets[name]


def nearest_file(start: Path) -> Path:
    """The configuration of the project that holds a file."""
    for folder in start.absolute().parents:
        if path := _file_in(folder):
            return Path(os.path.relpath(path))
    raise UsageError(f"there is no {_OWN_FILE} or {_PROJECT_FILE} beside or above {start}")


def _file_in(folder: Path) -> Path | None:
    return next((folder / name for name in (_OWN_FILE, _PROJECT_FILE) if (folder / name).exists()), None)


def read_targets(path: Path) -> dict[str, Named]:
    try:
        document = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not TOML: {error}") from None
    if path.name == _PROJECT_FILE or "tool" in document:
        document = _table(_table(document.get("tool", {}), path, "tool").get("wireproof", {}), path, "tool.wireproof")
    stored.require_format(document.get("format", FORMAT), FORMAT, path)
    _refuse_unknown(document, ["format", "defaults", "targets"], path, "the top level")
    defaults = _spelt(document.get("defaults", {}), path, "defaults")
    stored.parse(Entry, defaults, path, extra="forbid", at=("defaults",))

    targets = {}
    for name, table in _table(document.get("targets", {}), path, "targets").items():
        own = _spelt(table, path, f"targets.{name}")
        merged = defaults | own | {key: defaults.get(key, {}) | own.get(key, {}) for key in _MERGED}
        targets[name] = Named(name, path, stored.parse(Entry, merged, path, extra="forbid", at=("targets", name)))
    return targets


def _spelt(given: Any, path: Path, place: str) -> dict[str, Any]:
    """A table in the form of `Entry`: a key may have hyphens, and a command or a glob may be one string."""
    keys = [member.name for member in fields(Entry)]
    table = _table(given, path, place)
    _refuse_unknown(table, [*keys, *(key.replace("_", "-") for key in keys)], path, place)
    table = _underscored(table)
    for key, value in table.items():
        if key in _MERGED:
            members = _table(value, path, f"{place}.{key}")
            table[key] = _underscored(members) if key == "options" else {n: _text(v) for n, v in members.items()}
        elif key in ("only", "skip"):
            table[key] = values_of(value)
        elif key in ("command", "start") and isinstance(value, str):
            try:
                table[key] = shlex.split(value)
            except ValueError as error:
                raise UsageError(f"{path}: {place}.{key}: {error}") from None
    return table


def _options(suite: Suite, given: Mapping[str, Any]) -> dict[str, Any]:
    known = declared(suite.options)
    for name in given:
        if name not in known:
            raise unknown(f"{suite.name} option", name, known)
    return {name: _as_typed(name, known[name], value) for name, value in given.items()}


def _as_typed(name: str, option: Option, value: Any) -> Any:
    """The value as the command line would have given it."""
    if option.is_switch:
        if not isinstance(value, bool):
            raise UsageError(f"options.{name} is true or false")
        return value
    return [_text(one) for one in values_of(value)] if option.repeats else _text(value)


def _text(value: Any) -> str:
    return json.dumps(value, default=str) if isinstance(value, bool | dict | list) else str(value)


def _underscored(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key.replace("-", "_"): value for key, value in table.items()}


def _table(value: Any, path: Path, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise UsageError(f"{path}: {place} must be a table")
    return value


def _refuse_unknown(table: Mapping[str, Any], known: list[str], path: Path, place: str) -> None:
    for key in table:
        if key not in known:
            raise UsageError(f"{path}: in {place}, {unknown('key', key, known)}")
