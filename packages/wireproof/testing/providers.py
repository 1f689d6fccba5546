"""A reference provider in any mode, for the tests of a client."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from anyio.from_thread import start_blocking_portal

from wireproof.errors import UsageError
from wireproof.proof.modes import HONEST
from wireproof.proof.outside import staged_for_outsider
from wireproof.registry import modes_for
from wireproof.targets import Command, LocalPath, Target, Url


@dataclass(frozen=True)
class Served:
    """`url`, `command` or `path` is set, by transport. `env` holds the test credentials that both sides know."""

    target: Target
    env: Mapping[str, str]
    trips: Mapping[str, str]

    @property
    def url(self) -> str | None:
        return self.target.url if isinstance(self.target, Url) else None

    @property
    def command(self) -> list[str] | None:
        return list(self.target.argv) if isinstance(self.target, Command) else None

    @property
    def path(self) -> Path | None:
        return self.target.path if isinstance(self.target, LocalPath) else None


@contextmanager
def serving(protocol: str, mode: str = HONEST, transport: str | None = None) -> Iterator[Served]:
    """Over HTTP where the mode has it. The server has a thread of its own, so the client may block or be async."""
    modes = modes_for(protocol)
    chosen = modes.mode(mode)
    transport = transport or ("http" if "http" in chosen.transports else chosen.transports[0])
    if transport not in chosen.transports:
        raise UsageError(f"{mode} is served on {' and '.join(chosen.transports)} only")
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(staged_for_outsider(protocol, chosen, transport)) as settings,
    ):
        assert settings.target
        yield Served(settings.target, dict(modes.env), chosen.trips)
