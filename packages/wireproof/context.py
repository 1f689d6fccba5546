"""What a session is given: the target, the user's choices, and the only ways to reach the outside."""

import logging
import os
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cached_property
from random import Random
from typing import Any

import anyio
from anyio.abc import TaskGroup

from wireproof import clock, limits, options
from wireproof.checks import Check
from wireproof.errors import UsageError
from wireproof.outcomes import NotTested, Outcome
from wireproof.probes import Memo
from wireproof.redaction import Secrets
from wireproof.scope import current_scope
from wireproof.settings import Settings
from wireproof.suite import Suite
from wireproof.targets import App, Command, InProcess, LocalPath, Target, Url
from wireproof.terms import Allow
from wireproof.text import inert
from wireproof.wire.exchange import Exchange, Message
from wireproof.wire.process import Process, Processes, provider_environment
from wireproof.wire.stdio import LivePipe, Pipe
from wireproof.wire.trace import Trace
lazy from wireproof.hosting import HttpServer
lazy from wireproof.wire.http import Http
lazy from wireproof.wire.memory import MemoryProcess
lazy from wireproof.wire.started import StartedServer

_HOW_TO_NAME = {"http": "a URL", "stdio": "a command after --", "path": "a file or folder"}


class Run:
    """One run of one suite. The session fills in the attributes that describe the provider."""

    tasks: TaskGroup

    def __init__(self, suite: Suite, given: Settings) -> None:
        self.suite = suite
        self.given = given
        self.settings = self._prepared(given)
        self.options = options.build(suite.options, self.settings.options, self.settings.expand)
        self.target = _usable_target(suite, self.settings)
        self.transport = self.target.transport
        self.label = str(self.target)
        self.is_fixture = isinstance(self.target, InProcess | App) or getattr(self.target, "fixture", False)
        self.headers = self.settings.expanded_headers()
        self.provider_env = provider_environment(self.settings, suite.variables)
        self.secrets = self._given_secrets()
        self.seed = self.settings.seed if self.settings.seed is not None else int.from_bytes(os.urandom(6))
        self.started = clock.now()
        self.trace = Trace()
        self.processes = Processes()
        self.pipes: list[Pipe] = []
        self.memos: dict[str, Memo] = {}
        self.resources = AsyncExitStack()
        self.server: StartedServer | None = None

        self.provider_name: str | None = None
        self.provider_version: str | None = None
        self.source_revision: str | None = None
        self.revisions: list[str] = []
        self.notes: list[str] = []
        self.details: dict[str, Any] = {}

    @property
    def url(self) -> str:
        """The URL that the user named."""
        if not isinstance(self.target, Url):
            raise TypeError(f"{self.target} has no URL")
        return self.target.url

    @property
    def started_provider(self) -> bool:
        """Whether the provider runs as the user, on this machine, because Wireproof started it."""
        return self.is_fixture or self.server is not None or isinstance(self.target, Command)

    @cached_property
    def http(self) -> Http:
        http = Http(self)
        self.resources.push_async_callback(http.close)
        return http

    async def launch(self, respond: Callable[[Message], bytes | None] | None = None) -> Pipe:
        """Start the stdio provider. `respond` sees each line that it prints, and may return bytes to write back."""
        process: Process
        if isinstance(self.target, InProcess):
            process = MemoryProcess(self.target.factory, self.tasks)
        elif isinstance(self.target, Command):
            process = await self.processes.start(self.target.argv, self.provider_env, self.tasks, self.target.cwd)
        else:
            raise TypeError(f"{self.target} cannot be launched")
        pipe = LivePipe(self, process, respond)
        self.pipes.append(pipe)
        self.pipes.sort(key=lambda one: one.rank)
        return pipe

    def announce(self, text: str) -> None:
        """Say on stderr why the run is about to be quiet for a while."""
        if not self.is_fixture:
            logging.getLogger("wireproof").warning("%swireproof: %s", "\r" if sys.stderr.isatty() else "", inert(text))

    def allows(self, level: Allow) -> bool:
        return self.settings.allow.covers(level)

    def require(self, level: Allow) -> None:
        if not self.allows(level):
            raise NotTested(f"needs --allow {level}")

    @property
    def random(self) -> Random:
        """Seeded for the calling check or probe, so that a recording can be judged again."""
        return current_scope().random

    def token(self, digits: int = 12) -> str:
        """Random hex digits for an id, a nonce or a label."""
        return f"{self.random.getrandbits(digits * 4):0{digits}x}"

    def now(self) -> float:
        """Seconds since the epoch. A replay gives the recorded value."""
        return self.trace.remember(clock.now)

    def elapsed(self) -> float:
        return clock.now() - self.started

    async def observe[Value](self, look: Callable[[], Awaitable[Value]]) -> Value:
        """A fact from outside the wire, such as a file's digest, as JSON. A replay gives the recorded value."""
        return await self.trace.observe(look)

    def stderr_near(self, exchanges: Sequence[Exchange]) -> bytes:
        """The last stderr of the process that an exchange was with, or else of the first one started."""
        cited = {exchange.connection for exchange in exchanges}
        pipes = [pipe for pipe in self.pipes if pipe.name in cited] or self.pipes
        if pipes:
            return pipes[0].stderr
        return self.server.stderr if self.server else b""

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        """Hold the run's background tasks, and leave no process or socket behind however it ends."""
        async with anyio.create_task_group() as self.tasks:
            try:
                yield
            finally:
                with anyio.CancelScope(shield=True):
                    await self.stop_processes()
                    await self.resources.aclose()
                self.tasks.cancel_scope.cancel()

    async def serve_target(self) -> None:
        """Bring up an HTTP target that is ours to run."""
        if isinstance(self.target, App):
            server = HttpServer()
            self.resources.push_async_callback(server.stop)
            await server.start(self.target.app)
            self.target = Url(server.origin + self.target.path, fixture=True)
        elif isinstance(self.target, Url) and self.target.start:
            self.server = StartedServer(self, self.target)
            await self.server.start()

    async def stop_processes(self) -> None:
        with anyio.CancelScope(shield=True):
            async with anyio.create_task_group() as group:
                for pipe in self.pipes:
                    group.start_soon(pipe.close)
            await self.processes.stop_all()

    def stderr_lines(self, tail: bytes) -> list[str]:
        """The last whole lines, redacted. A line that the tail cuts may begin with half a secret."""
        lines = self.secrets.redact(tail.decode(errors="backslashreplace")).splitlines()
        return [line for line in lines[len(tail) >= limits.STDERR_BYTES :] if line.strip()][-limits.STDERR_LINES :]

    # A replay overrides the next four.

    def obstacle(self, check: Check) -> Outcome | None:
        """Why this kind of run cannot give the check a verdict, if there is a reason."""
        return None

    async def end_probing(self) -> None:
        await self.stop_processes()

    def vouched(self, check: Check, outcome: Outcome) -> Outcome:
        return outcome

    def _prepared(self, given: Settings) -> Settings:
        return self.suite.prepare(given) if self.suite.prepare else given

    def _given_secrets(self) -> Secrets:
        secrets = Secrets()
        for name, value in [*self.headers.items(), *self.settings.expanded_env().items()]:
            secrets.add_named(name, value)
        secrets.add_environment(self.provider_env, self.suite.variables)
        for name, spec in options.declared(self.suite.options).items():
            if spec.secret:
                for value in options.values_of(self.settings.options.get(name)):
                    secrets.add(self.settings.expand(value) if isinstance(value, str) else value)
        if isinstance(self.target, Url):
            secrets.add_url(self.target.url)
            secrets.add_arguments(self.target.start)
        elif isinstance(self.target, Command):
            secrets.add_arguments(self.target.argv)
        return secrets


def _usable_target(suite: Suite, settings: Settings) -> Target:
    target = settings.target
    if target is None or target.transport not in suite.transports:
        ways = [how for transport, how in _HOW_TO_NAME.items() if transport in suite.transports]
        raise UsageError(f"{suite.name} needs a target: {' or '.join(ways)}")
    if isinstance(target, LocalPath) and not target.path.exists():
        raise UsageError(f"no such file or folder: {target.path}")
    if not settings.allow.covers(suite.allow):
        raise UsageError(f"the {suite.name} checks create labelled test records: pass --allow {suite.allow}")
    return target
