"""Starting a provider's program, and leaving nothing of it behind."""

import os
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Protocol

import anyio
from anyio.abc import ByteReceiveStream, ByteSendStream, TaskGroup

from wireproof import limits
from wireproof.outcomes import NotTested, Untestable
from wireproof.settings import Settings
from wireproof.wire import family

# What real hosts pass on: the search path, home, locale, temporary folder, proxies and certificate authorities.
_INHERITED = frozenset(
    """PATH HOME USER LOGNAME SHELL TERM LANG LANGUAGE TZ TMPDIR TEMP TMP HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY
    SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE NODE_EXTRA_CA_CERTS
    APPDATA LOCALAPPDATA USERPROFILE SYSTEMROOT SYSTEMDRIVE PATHEXT COMSPEC PROGRAMFILES""".split()  # noqa: SIM905
)
_MARKER = "WIREPROOF_RUN"  # finds orphans that left their process group
_GRACE_SECONDS = 1.0
_POLL_SECONDS = 0.02

CLOSED = (anyio.EndOfStream, anyio.ClosedResourceError, anyio.BrokenResourceError, OSError)


def provider_environment(settings: Settings, own_variables: Sequence[str]) -> dict[str, str]:
    inherited = {
        name: value
        for name, value in settings.environ.items()
        if settings.inherit_env or name.upper() in _INHERITED or name.startswith("LC_") or name in own_variables
    }
    return inherited | settings.expanded_env()


class Process(Protocol):
    """A real program, or a provider object on memory streams."""

    stdin: ByteSendStream
    stdout: ByteReceiveStream
    stderr: bytes

    async def wait(self) -> int: ...

    async def stop(self) -> None: ...

    def has_survivors(self) -> bool: ...


class Program:
    """A child process that leads a process group of its own."""

    def __init__(self, child: anyio.abc.Process, tasks: TaskGroup) -> None:
        assert child.stdin and child.stdout and child.stderr
        self._child = child
        self._is_stopped = False
        self.pid = child.pid
        self.stdin = child.stdin
        self.stdout = child.stdout
        self.stderr = b""
        tasks.start_soon(self.keep_tail, child.stderr)

    @property
    def is_running(self) -> bool:
        return self._child.returncode is None

    async def keep_tail(self, stream: ByteReceiveStream) -> None:
        """Drain a stream, so that the program never blocks on it, and keep its end as `stderr`."""
        with suppress(*CLOSED):
            async for chunk in stream:
                self.stderr = (self.stderr + chunk)[-limits.STDERR_BYTES :]

    async def wait(self) -> int:
        # asyncio's wait also waits for the pipes, which a grandchild may hold open.
        while self._child.returncode is None:
            with anyio.move_on_after(_POLL_SECONDS):
                await self._child.wait()
        return self._child.returncode

    def has_survivors(self) -> bool:
        """Whether anything in the group still runs."""
        return self._signal(0) and any(place.group == self.pid for place in family.living().values())

    def kill(self) -> None:
        self._signal(signal.SIGKILL)

    async def stop(self) -> None:
        with anyio.CancelScope(shield=True):
            if not self._is_stopped:  # the group's id may be someone else's by a second call
                self._is_stopped = True
                descendants = self._descendants()  # while they can still be traced to it
                if self._signal(signal.SIGTERM):
                    with anyio.move_on_after(_GRACE_SECONDS):
                        await self.wait()
                    descendants += self._descendants()
                    self.kill()
                family.signal_each(descendants, signal.SIGKILL)
            await self.wait()

    async def release(self) -> None:
        with anyio.move_on_after(_GRACE_SECONDS, shield=True), suppress(*CLOSED):
            await self._child.aclose()

    def _descendants(self) -> list[int]:
        return family.descendants(self.pid) if self.is_running else []

    def _signal(self, number: int) -> bool:
        try:
            os.killpg(self.pid, number)
        except ProcessLookupError, PermissionError:
            return False
        return True


class Processes:
    """Every program that one run started."""

    def __init__(self) -> None:
        self._programs: list[Program] = []
        self._marker = os.urandom(8).hex()
        self.refusal: str | None = None  # why this run may start nothing

    async def start(
        self, argv: Sequence[str], env: Mapping[str, str], tasks: TaskGroup, cwd: str | None = None
    ) -> Program:
        if self.refusal:
            raise NotTested(self.refusal)
        with anyio.CancelScope(shield=True):
            try:
                marked = {**env, _MARKER: self._marker}
                child = await anyio.open_process(list(argv), env=marked, cwd=cwd, start_new_session=True)
            except FileNotFoundError as error:
                hint = "; give the command and its arguments as separate words" if " " in argv[0] else ""
                missing = f"folder: {cwd}" if cwd and error.filename == cwd else f"command: {argv[0]}{hint}"
                raise Untestable(f"no such {missing}") from None
            except (OSError, ValueError) as error:
                raise Untestable(f"cannot start {argv[0]}: {getattr(error, 'strerror', error)}") from None
            self._programs.append(Program(child, tasks))
        return self._programs[-1]

    async def stop_all(self) -> None:
        programs, self._programs = self._programs, []
        if not programs:
            return
        with anyio.CancelScope(shield=True):
            async with anyio.create_task_group() as group:
                for program in programs:
                    group.start_soon(program.stop)
            family.signal_each(family.marked(f"{_MARKER}={self._marker}"), signal.SIGKILL)
            for program in programs:
                await program.release()


def describe_exit(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    return f"was killed by signal {-status}"
