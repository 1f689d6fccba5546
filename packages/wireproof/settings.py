"""Everything that the user chose for one run."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wireproof.errors import UsageError
from wireproof.targets import Target
from wireproof.terms import Allow

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


@dataclass(frozen=True)
class Source:
    """A named target: the `run` arguments that read it again, and the settings that they give."""

    arguments: Sequence[str]
    settings: Settings


@dataclass(frozen=True)
class Settings:
    """Values in `headers` and `env` may hold `${NAME}`, which is read from `environ` when the run starts."""

    target: Target | None = None
    allow: Allow = Allow.READ
    only: Sequence[str] = ()
    skip: Sequence[str] = ()
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    inherit_env: bool = False
    timeout: float = 10.0
    start_timeout: float = 60.0
    deadline: float = 600.0
    strict: bool = False
    seed: int | None = None
    record: Path | None = None
    record_output: bool = False
    replay: Path | None = None
    options: Mapping[str, Any] = field(default_factory=dict, repr=False)
    source: Source | None = field(default=None, repr=False)
    environ: Mapping[str, str] = field(default_factory=lambda: os.environ, repr=False)

    def __post_init__(self) -> None:
        for name in ("timeout", "start_timeout", "deadline"):
            if not 0 < getattr(self, name) < math.inf:
                raise UsageError(f"--{name.replace('_', '-')} must be a number of seconds above 0")

    def expanded_headers(self) -> dict[str, str]:
        headers = {name: self.expand(value).strip() for name, value in self.headers.items()}
        for name, value in headers.items():
            if not _HEADER_NAME.fullmatch(name):
                raise UsageError("a header's name may hold only letters, digits and hyphens: write 'Name: value'")
            if not (value.isascii() and value.isprintable()):
                raise UsageError(f"the value of the header {name} must be printable ASCII")
        return headers

    def expanded_env(self) -> dict[str, str]:
        return {name: self.expand(value) for name, value in self.env.items()}

    def variable(self, name: str) -> str | None:
        """A variable from `--env`, else from the environment. An empty one counts as unset."""
        return (self.expand(self.env[name]) if name in self.env else self.environ.get(name)) or None

    def expand(self, template: str) -> str:
        def value(match: re.Match[str]) -> str:
            if match[1] not in self.environ:
                raise UsageError(f"the environment variable {match[1]} is not set")
            return self.environ[match[1]]

        return _VARIABLE.sub(value, template)
