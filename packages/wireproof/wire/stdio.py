"""Line-by-line conversation with a started program."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

import anyio

from wireproof import limits
from wireproof.scope import current_scope
from wireproof.wire.deadlines import Deadlines
from wireproof.wire.exchange import MAY_GO_UNANSWERED, Exchange, Exited, Message, OverLimit, Silence, WireFailure
from wireproof.wire.process import CLOSED, Process, describe_exit

if TYPE_CHECKING:
    from wireproof.context import Run

Wanted = Callable[[Message], bool]

_LAST_WORDS_SECONDS = 0.5  # between a program's exit and the end of its output, or the reverse


class _Waiter:
    def __init__(self, exchange: Exchange, wanted: Wanted) -> None:
        self.exchange = exchange
        self.wanted = wanted
        self.done = anyio.Event()


class Pipe:
    """One launch of the provider. `lines` holds all that it printed, each without its line feed."""

    def __init__(self, run: "Run", process: Process, respond: Callable[[Message], bytes | None] | None) -> None:
        self.name, self.rank = current_scope().step()
        self.lines: list[Message] = []
        self.ends_mid_line = False
        self.startup_seconds: float | None = None
        self._run = run
        self._process = process
        self._respond = respond
        self._launched = anyio.current_time()
        self._waiters: list[_Waiter] = []
        self._writing = anyio.Lock(fast_acquire=True)
        self._deadlines = Deadlines()
        self._ended = anyio.Event()
        self._ending: tuple[type[WireFailure], str] | None = None
        self._reading = anyio.CancelScope()
        run.tasks.start_soon(self._read)
        run.tasks.start_soon(self._notice_exit)

    @property
    def stderr(self) -> bytes:
        return self._process.stderr

    @property
    def is_open(self) -> bool:
        return self._ending is None

    async def ask(
        self, data: bytes, wanted: Wanted, *, tags: Iterable[str] = (), timeout: float | None = None
    ) -> Exchange:
        """Write `data`, line feed included, and wait for the first line that is `wanted` and no earlier asker's.

        Raises Silence, Exited or OverLimit.
        """
        return await self._await_reply(self._exchange(data, tags), wanted, timeout or self._patience())

    async def listen(self, wanted: Wanted, *, after: Message | None = None, timeout: float) -> Message | None:
        """The first `wanted` line after a given one (or since launch), printed already or within the timeout."""
        listened = self._exchange(b"", [MAY_GO_UNANSWERED])
        start = self.lines.index(after) + 1 if after else 0
        listened.reply = next(filter(wanted, self.lines[start:]), None)
        if listened.reply is None:
            with suppress(WireFailure):
                await self._await_reply(listened, wanted, timeout)
        return listened.reply

    async def tell(self, data: bytes, *, tags: Iterable[str] = ()) -> Exchange:
        """Write `data` and expect nothing back. A program that has ended is noticed by the next `ask`."""
        exchange = self._exchange(data, tags)
        with anyio.move_on_after(self._patience()) as scope:
            await self._write(data)
        if scope.cancelled_caught:
            raise Silence("the provider does not read its stdin", exchange)
        return exchange

    async def close_stdin(self) -> None:
        with anyio.move_on_after(_LAST_WORDS_SECONDS), suppress(*CLOSED):
            await self._process.stdin.aclose()

    async def exit_status(self, within: float) -> int | None:
        """Wait for the program to end and for the last of its output; None if it is still running."""
        with anyio.move_on_after(within) as scope:
            status = await self._process.wait()
        if scope.cancelled_caught:
            return None
        await self._ended.wait()
        return status

    def has_survivors(self) -> bool:
        """Whether a process that the program started still runs."""
        return self._process.has_survivors()

    async def close(self) -> None:
        """End the program now. A request that is still waiting is not held against it."""
        self._ending = self._ending or (WireFailure, "Wireproof had stopped the provider")
        await self._process.stop()
        with anyio.move_on_after(_LAST_WORDS_SECONDS):
            await self._ended.wait()

    async def _await_reply(self, exchange: Exchange, wanted: Wanted, seconds: float) -> Exchange:
        waiter = _Waiter(exchange, wanted)
        printed_before = len(self.lines)
        self._waiters.append(waiter)
        try:
            with self._deadlines.within(seconds):
                if self.is_open:
                    await self._write(exchange.request.body if exchange.request else b"")
                    await waiter.done.wait()
        finally:
            if waiter in self._waiters:
                self._waiters.remove(waiter)
        for line in self.lines[printed_before:]:
            if line is exchange.reply:
                return exchange
            exchange.meanwhile.append(line)
        if self._ending:
            raise self._ending[0](self._ending[1], exchange)
        raise Silence(f"no answer within {seconds:.3g} s", exchange)

    def _exchange(self, data: bytes, tags: Iterable[str]) -> Exchange:
        return self._run.trace.add(Exchange(Message(data) if data else None, connection=self.name, tags=tags))

    def _patience(self) -> float:
        settings = self._run.settings
        if self.startup_seconds is not None:
            return settings.timeout
        # Once one launch has answered, nothing remains to be downloaded; but launches compete for the processor.
        known = [pipe.startup_seconds for pipe in self._run.pipes if pipe.startup_seconds is not None]
        if known:
            return min(settings.start_timeout, settings.timeout + len(self._run.pipes) * max(known))
        return settings.start_timeout

    async def _write(self, data: bytes) -> None:
        if data:
            async with self._writing:
                with suppress(*CLOSED):  # the reader learns why, and tells every waiter
                    await self._process.stdin.send(data)

    async def _read(self) -> None:
        with self._reading:
            excess = await self._read_lines()
            if excess:
                self._ending = self._ending or (OverLimit, excess)
                await self._process.stop()
        how = "closed its stdout"
        with anyio.move_on_after(self._run.settings.timeout):
            how = describe_exit(await self._process.wait())
        self._ending = self._ending or (Exited, f"the provider {how}")
        for waiter in self._waiters:
            waiter.done.set()
        self._ended.set()

    async def _notice_exit(self) -> None:
        await self._process.wait()
        await anyio.sleep(_LAST_WORDS_SECONDS)
        self._reading.cancel()  # a grandchild holds stdout open

    async def _read_lines(self) -> str | None:
        """Read to the end of stdout, or to a limit, which is then named."""
        partial = bytearray()
        with suppress(*CLOSED):
            while True:
                chunk = await self._process.stdout.receive(1 << 18)
                if excess := self._run.trace.excess_bytes(len(chunk), len(partial) + len(chunk)):
                    return excess
                *ends, rest = chunk.split(b"\n")
                for end in ends:
                    partial += end
                    line, partial = bytes(partial), bytearray()
                    if excess := self._deliver(line):
                        return excess
                partial += rest
        self.ends_mid_line = bool(partial)
        return self._deliver(bytes(partial)) if partial else None

    def _deliver(self, data: bytes) -> str | None:
        if len(self.lines) >= limits.LINES_PER_PROCESS:
            return f"the provider printed more than Wireproof's limit of {limits.LINES_PER_PROCESS:,} lines"
        if excess := self._run.trace.excess_structure(data):
            return excess
        line = Message(data)
        self.lines.append(line)
        for waiter in self._waiters:
            if waiter.wanted(line):
                waiter.exchange.reply, waiter.exchange.is_complete = line, True
                self._waiters.remove(waiter)
                waiter.done.set()
                self._deadlines.note_answer()
                if self.startup_seconds is None:
                    self.startup_seconds = anyio.current_time() - self._launched
                break
        if self._respond and (response := self._respond(line)):
            self._run.tasks.start_soon(self._write, response)
        return None
