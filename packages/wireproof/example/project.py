"""The project around the copied provider: a way to run it, its dependencies, and its conformance test."""

import json
import re
from importlib.metadata import packages_distributions
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from wireproof.cli.run_options import parse_settings
from wireproof.errors import UsageError
from wireproof.example.sources import Sources
from wireproof.hosting import offered_keywords, transports_of
from wireproof.registry import modes_for, protocols, provider_for, suite_for
from wireproof.settings import Settings
from wireproof.suite import Suite
from wireproof.terms import Allow

_KEYWORDS = {"env": "env=os.environ", "clock": "clock=time.time", "origin": "origin=origin"}


def project_files(protocol: str) -> dict[Path, bytes]:
    suite, provider = suite_for(protocol), provider_for(protocol)
    package = re.sub(r"\W", "_", protocol) + "_provider"
    sources = Sources(provider.__module__, package)
    transports = transports_of(provider)
    modes = modes_for(protocol) if protocol in protocols("modes") else None
    tested = [
        one for one in transports if one in suite.transports and one in ((modes and modes.transports) or transports)
    ]
    env = dict(modes.env) if modes else {}
    libraries = sources.libraries | {"anyio" if one == "stdio" else "uvicorn" for one in transports}
    named = offered_keywords(provider)

    values: dict[str, Any] = {
        "protocol": protocol,
        "title": suite.title,
        "package": package,
        "project": package.replace("_", "-"),
        "module": sources.renamed(provider.__module__),
        "source": sources.renamed(provider.__module__).replace(".", "/") + ".py",
        "provider": provider.__name__,
        "keywords": "".join(f"{_KEYWORDS[name]}, " for name in _KEYWORDS if name in named),
        "dependencies": "".join(f'  "{name}",\n' for name in _distributions(libraries)),
        "env": _literal(env),
        "exports": "".join(f"export {name}={json.dumps(value)}\n" for name, value in env.items()),
        "choices": _literal(_choices(suite, modes.needs if modes else ())),
    }
    switches = {*transports, *(f"test-{one}" for one in tested), *named, "credentials" if env else "no-credentials"}
    switches |= {"only-" + transports[0]} if len(transports) == 1 else {"both"}
    switches |= {"arguments"} if hasattr(provider, "add_arguments") else set()
    written = {
        f"{package}/__main__.py": "main.py",
        "tests/test_conformance.py": "test.py",
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
    }
    return sources.files | {Path(path): _filled(name, values, switches).encode() for path, name in written.items()}


def write_project(protocol: str, folder: Path) -> dict[Path, bytes]:
    """Nothing is written unless every file is new."""
    contents = project_files(protocol)
    for path in contents:
        taken = [one for one in path.parents if (folder / one).is_file()] + [path] * _exists(folder / path)
        if taken:
            raise UsageError(f"{folder / taken[0]} already exists: choose a new or empty folder")
    try:
        for path, content in contents.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            with (folder / path).open("xb") as file:
                file.write(content)
    except OSError as error:
        raise UsageError(f"cannot write {error.filename}: {error.strerror}") from None
    return contents


def _exists(path: Path) -> bool:
    return path.is_symlink() or path.exists()


def _choices(suite: Suite, needs: tuple[str, ...]) -> dict[str, Any]:
    """The keywords of `conformance` that mean what the proof's own arguments do. The provider is a throwaway."""
    settings, plain = parse_settings(suite, needs), vars(Settings())
    changed = {name: value for name, value in vars(settings).items() if value != plain[name] and name != "options"}
    return {**changed, "allow": str(Allow.DISPOSABLE), **settings.options}


def _distributions(libraries: set[str]) -> list[str]:
    known = packages_distributions()
    # The engine is on no registry, so it is never a dependency by name.
    return sorted({known.get(name, [name])[0] for name in libraries - {"wireproof"}}, key=str.lower)


def _literal(value: dict[str, Any]) -> str:
    return repr(value).replace("'", '"') if '"' not in repr(value) and "\\" not in repr(value) else repr(value)


def _filled(name: str, values: dict[str, Any], switches: set[str]) -> str:
    """In a template, `@if SWITCH...` keeps the lines up to `@end` only if one of the switches is on."""
    text = files("wireproof.example").joinpath("templates", f"{name}.txt").read_text(encoding="utf-8")

    def chosen(block: re.Match[str]) -> str:
        return block[2] if switches.intersection(block[1].split()) else ""

    return Template(re.sub(r"^@if (.+)\n((?:.*\n)*?)@end\n", chosen, text, flags=re.M)).substitute(values)
