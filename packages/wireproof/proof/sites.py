"""Finding every place where a suite can fail or warn."""

import ast
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from wireproof.outcomes import Concern, Site, Violation
from wireproof.suite import Suite

_FINDINGS = (Violation.__name__, Concern.__name__)


def failure_sites(suite: Suite) -> set[Site]:
    """The lines that build a finding, in the whole of each package that holds the suite's checks."""
    return {site for path in _sources(suite) for site in _sites_in(path, (*_FINDINGS, *suite.finders))}


def _sources(suite: Suite) -> set[Path]:
    sources: set[Path] = set()
    for topic in suite.topics:
        if topic.__package__:
            sources.update(*(Path(folder).rglob("*.py") for folder in import_module(topic.__package__).__path__))
        elif topic.__file__:
            sources.add(Path(topic.__file__))
    return sources


def _sites_in(path: Path, builders: tuple[str, ...]) -> Iterator[Site]:
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Call) and getattr(node.func, "id", getattr(node.func, "attr", "")) in builders:
            yield str(path), node.lineno
