"""Taking servers from the configuration of an MCP client: `mcpServers` JSON, or VS Code's `mcp.json`."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from wireproof import Command, Settings, Url, UsageError, rawjson
from wireproof.errors import unknown
from wireproof.rawjson import Json, JsonObject, object_at, objects_at, text_at
from wireproof.settings import Source

_USUAL_PLACES = (".mcp.json", ".vscode/mcp.json", ".cursor/mcp.json")
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*|/\*.*?\*/)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*+[\]}}])")
_REFERENCE = re.compile(r"\$\{([^{}]+)\}")
_ASSIGNMENT = re.compile(r"^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(.*?)[ \t]*$", re.MULTILINE)


def targets(path: str | os.PathLike[str]) -> dict[str, Settings]:
    """The settings of each server that is not disabled.

    If one needs a variable that is not set, running it fails with a UsageError, and the others are unaffected.
    """
    configuration = _Configuration(Path(path), os.environ)
    names = [name for name, entry in configuration.entries.items() if object_at(entry).get("disabled") is not True]
    found = {}
    for name in names:
        try:
            settings = configuration.settings(name)
            source = Source(["--client-config", str(path), "--server", name], replace(settings, environ={}))
            found[name] = replace(settings, source=source)
        except UsageError:
            found[name] = Settings(options={"client_config": str(path), "server": name})
    return found


def prepare(settings: Settings) -> Settings:
    """Fill in the server that --client-config and --server name. --header and --env win over the file."""
    options = settings.options
    if options.get("no_calls") and options.get("call"):
        raise UsageError("--call and --no-calls contradict each other")
    path, name = options.get("client_config"), options.get("server")
    if not path and not name:
        return settings
    if settings.target:
        raise UsageError("give a URL, a command after --, or a server from a client configuration: only one")
    path = path or next((place for place in _USUAL_PLACES if Path(place).is_file()), None)
    if not path:
        raise UsageError(f"--server needs --client-config FILE: this folder has none of {', '.join(_USUAL_PLACES)}")
    configuration = _Configuration(Path(path), settings.environ)
    if not name and len(configuration.entries) > 1:
        raise UsageError(f"{path} has several servers: choose with --server from {', '.join(configuration.entries)}")
    found = configuration.settings(name or next(iter(configuration.entries)))
    overridden = {header.lower() for header in settings.headers}
    headers = {header: value for header, value in found.headers.items() if header.lower() not in overridden}
    env = {**found.env, **settings.env}
    return replace(settings, target=found.target, headers={**headers, **settings.headers}, env=env)


def _read(path: Path) -> str:
    try:
        data = path.read_bytes()
        return data.decode(json.detect_encoding(data)).replace("\r\n", "\n").replace("\r", "\n")
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise UsageError(f"{path} is not UTF-8 text") from None


def _parse(path: Path) -> Json:
    """JSON that may have comments and trailing commas. They are blanked, so that an error keeps its position."""
    text = _read(path)
    for ignorable in (_COMMENT, _TRAILING_COMMA):
        text = ignorable.sub(lambda match: re.sub(r"[^\n]", " ", match[1]) if match[1] else match[0], text)
    try:
        return rawjson.parse(text)
    except ValueError as error:
        raise UsageError(f"{path} is not JSON: {error}") from None


class _Configuration:
    def __init__(self, path: Path, environ: Mapping[str, str]) -> None:
        document = _parse(path)
        document = object_at(document, "mcp") or document  # VS Code's settings.json
        self.path = path
        self.entries = object_at(document, "mcpServers") or object_at(document, "servers")
        if not self.entries:
            raise UsageError(f'{path} has no server under "mcpServers" or "servers"')
        self._environ = environ
        self._defaults = {str(one.get("id")): text_at(one, "default") for one in objects_at(document, "inputs")}
        folder = path.absolute().parent
        self._is_in_workspace = folder.name in (".vscode", ".cursor")
        self._workspace = folder.parent if self._is_in_workspace else folder

    def settings(self, name: str) -> Settings:
        if name not in self.entries:
            raise unknown("server", name, self.entries)
        try:
            return self._settings(object_at(self.entries, name))
        except UsageError as error:
            raise UsageError(f"{self.path}: server {name!r}: {error}") from None

    def _settings(self, entry: JsonObject) -> Settings:
        if url := text_at(entry, "url") or text_at(entry, "serverUrl") or text_at(entry, "httpUrl"):
            headers = {name: self._expand(value, later=True) for name, value in _texts(entry, "headers").items()}
            return Settings(Url(self._expand(url)), headers=headers)
        command, arguments = text_at(entry, "command"), entry.get("args") or []
        if not command:
            raise UsageError('it has neither a "command" nor a "url"')
        if not isinstance(arguments, list) or not all(isinstance(word, str | int | float) for word in arguments):
            raise UsageError('"args" must be a list of strings')
        env = self._env_file(entry) | {
            name: self._expand(value, later=True) for name, value in _texts(entry, "env").items()
        }
        folder = text_at(entry, "cwd")
        cwd = self._workspace / os.path.expanduser(self._expand(folder or ""))
        argv = [self._expand(str(word)) for word in [command, *arguments]]
        in_project = folder or self._is_in_workspace or self.path.name == ".mcp.json"
        return Settings(Command(argv, str(cwd) if in_project else None), env=env)

    def _env_file(self, entry: JsonObject) -> dict[str, str]:
        named = text_at(entry, "envFile")
        assignments = _ASSIGNMENT.findall(_read(self._workspace / self._expand(named))) if named else []
        return {
            name: value[1:-1] if value[:1] in "'\"" and value[:1] == value[-1:] else value.partition(" #")[0]
            for name, value in assignments
        }

    def _expand(self, text: str, *, later: bool = False) -> str:
        """`later` leaves a variable as `${NAME}`, which the run fills in, so that a rerun line can name it."""
        places = {"workspaceFolder": str(self._workspace), "workspaceFolderBasename": self._workspace.name}
        places |= {"userHome": str(Path.home()), "pathSeparator": os.sep, "/": os.sep}

        def value(match: re.Match[str]) -> str:
            if match[1] in places:
                return places[match[1]]
            if match[1].startswith("input:"):
                id = match[1].removeprefix("input:")
                variable, default = re.sub(r"\W", "_", id).upper(), self._defaults.get(id)
            else:
                named, has_default, given = match[1].removeprefix("env:").partition(":-")
                variable, default = named, given if has_default else None
            if not re.fullmatch(r"\w+", variable):
                raise UsageError(f"Wireproof cannot fill in {match[0]}")
            found = self._environ.get(variable) or default
            if found is None and variable not in self._environ:
                raise UsageError(f"{match[0]} needs the environment variable {variable}, which is not set")
            if not later or not self._environ.get(variable):
                return found or ""
            return f"${{{variable}}}"

        return _REFERENCE.sub(value, text)


def _texts(entry: JsonObject, member: str) -> dict[str, str]:
    given = entry.get(member) or {}
    if not isinstance(given, dict) or any(isinstance(value, dict | list) for value in given.values()):
        raise UsageError(f'"{member}" must map names to strings')
    return {
        name: value if isinstance(value, str) else json.dumps(value)
        for name, value in given.items()
        if value is not None
    }
