"""One run of one of the manifest's commands."""

import signal
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress

import anyio

from wireproof import Run, limits, show
from wireproof.wire.family import living, signal_family
from wireproof.wire.process import CLOSED, Program, describe_exit

KEPT_BYTES = limits.MIB  # of one output, log or request: a run keeps hundreds of them until it ends

_DRAIN_SECONDS = 1.0
_POLL_SECONDS = 0.005  # only a parent is told when a process ends


class Launch:
    def __init__(self, program: Program, patience: float) -> None:
        self.program = program
        self.output = bytearray()
        self.status: int | None = None
        self.killed = ""
        self.ended = anyio.Event()
        self.drained = anyio.Event()
        self._patience = patience
        self._began = anyio.current_time()

    @property
    def age(self) -> float:
        return anyio.current_time() - self._began

    async def drain(self) -> None:
        with suppress(*CLOSED):
            await self.program.stdin.aclose()
            async for chunk in self.program.stdout:
                self.output += chunk
                del self.output[:-KEPT_BYTES]
        self.drained.set()

    async def watch(self, on_end: Callable[[Launch], None] | None) -> None:
        self.status = await self.program.wait()
        if on_end:
            on_end(self)
        self.ended.set()

    def freeze(self) -> None:
        signal_family(self.program.pid, signal.SIGSTOP)

    async def kill(self, why: str) -> None:
        """SIGKILL, unless it has ended. On return its locks are free."""
        if self.status is not None:
            return
        self.killed = self.killed or why
        family = signal_family(self.program.pid, signal.SIGKILL)
        with anyio.move_on_after(self._patience, shield=True):
            await self.program.wait()
            while family and family & living().keys():
                await anyio.sleep(_POLL_SECONDS)


@asynccontextmanager
async def launched(
    run: Run,
    argv: Sequence[str],
    env: Mapping[str, str],
    folder: str | None,
    on_end: Callable[[Launch], None] | None = None,
) -> AsyncIterator[Launch]:
    """Start a command. On leaving the block it has ended, and all its output has been read."""
    program = await run.processes.start(argv, env, run.tasks, folder)
    launch = Launch(program, run.settings.start_timeout)
    run.tasks.start_soon(launch.drain)
    run.tasks.start_soon(launch.watch, on_end)
    try:
        yield launch
    finally:
        await launch.kill("when the scenario had seen enough")
        await program.stop()  # now, for by the end of the run the group's id may be someone else's
    await launch.ended.wait()
    with anyio.move_on_after(_DRAIN_SECONDS):
        await launch.drained.wait()
    await program.release()


async def run_to_end(run: Run, argv: Sequence[str], env: Mapping[str, str], folder: str | None) -> tuple[bytes, str]:
    """What a command printed, and what went wrong with it, if anything did."""
    async with launched(run, argv, env, folder) as launch:
        with anyio.move_on_after(run.settings.start_timeout):
            await launch.ended.wait()
    problem = ""
    if launch.killed:
        problem = f"it did not end within {run.settings.start_timeout:g} s"
    elif len(launch.output) == KEPT_BYTES:
        problem = "it printed 1 MiB or more"
    elif launch.status:
        said = launch.program.stderr.strip().rpartition(b"\n")[2]
        problem = f"it {describe_exit(launch.status)}" + (f", saying {show(said, 200)}" if said else "")
    return bytes(launch.output), problem
