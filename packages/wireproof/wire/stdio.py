"""Line-by-line conversation with a started program."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress

import anyio

from wireproof import limits
from wireproof.scope import Rank, current_scope
from wireproof.wire.deadlines import Deadlines
from wireproof.wire.exchange import MAY_GO_UNANSWERED, Exchange, Exited, Message, OverLimit, Silence, WireFailure
from wireproof.wire.process import CLOSED, Process, describe_exit
lazy from wireproof.context import Run

Wanted = Callable[[Message], bool]

_LAST_WORDS_SECONDS = 0.5  # between a program's exit and the end of its output, or the reverse


class _Waiter:
    def __init__(self, exchange: Exchange, wanted: Wanted) -> None:
        self.exchange = exchange
        self.wanted = wanted
        self.done = anyio.Event()


class Pipe(ABC):
    """One launch of the provider. `lines` holds all that it printed, each without its line feed."""

    def __init__(self, run: Run, name: str, rank: Rank) -> None:
        self.name, self.rank = name, rank
        self.lines: list[Message] = []
        self.ends_mid_line = False
        self.startup_seconds: float | None = None
        self._run = run

    async def ask(
        self, data: bytes, wanted: Wanted, *, tags: Iterable[str] = (), timeout: float | None = None
    ) -> Exchange:
        """Write `data`, line feed included, and wait for the first line that is `wanted` and no earlier asker's.

        Raises Silence, Exited or OverLimit.
        """
        return await self._converse(self._exchange(data, tags), wanted, timeout)

    async def listen(self, wanted: Wanted, *, after: Message | None = None, timeout: float) -> Message | None:
        """The first `wanted` line after a given one (or since launch), printed already or within the timeout."""
        listened = self._exchange(b"", [MAY_GO_UNANSWERED])
        listened.reply = self._already_printed(wanted, after)
        if listened.reply is None:
            with suppress(WireFailure):
                await self._converse(listened, wanted, timeout)
        return listened.reply

    async def tell(self, data: bytes, *, tags: Iterable[str] = ()) -> Exchange:
        """Write `data` and expect nothing back. A program that has ended is noticed by the next `ask`."""
        return await self._converse(self._exchange(data, tags), None, None)

    @property
    @abstractmethod
    def stderr(self) -> bytes: ...

    @property
    @abstractmethod
    def is_open(self) -> bool: ...

    @abstractmethod
    async def close_stdin(self) -> None: ...

    @abstractmethod
    async def exit_status(self, within: float) -> int | None:
        """Wait for the program to end and for the last of its output; None if it is still running."""

    @abstractmethod
    def has_survivors(self) -> bool:
        """Whether a process that the program started still runs."""

    @abstractmethod
    async def close(self) -> None:
        """End the program now. A request that is still waiting is not held against it."""

    @abstractmethod
    async def _converse(self, exchange: Exchange, wanted: Wanted | None, seconds: float | None) -> Exchange: ...

    def _already_printed(self, wanted: Wanted, after: Message | None) -> Message | None:
        return next(filter(wanted, self.lines[self.lines.index(after) + 1 if after else 0 :]), None)

    def _exchange(self, data: bytes, tags: Iterable[str]) -> Exchange:
        return self._run.trace.add(Exchange(Message(data) if data else None, connection=self.name, tags=tags))


class LivePipe(Pipe):
    def __init__(self, run: Run, process: Process, respond: Callable[[Message], bytes | None] | None) -> None:
        super().__init__(run, *current_scope().step())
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

    async def close_stdin(self) -> None:
        with anyio.move_on_after(_LAST_WORDS_SECONDS), suppress(*CLOSED):
            await self._process.stdin.aclose()

    async def exit_status(self, within: float) -> int | None:
        async def wait() -> int | None:
            with anyio.move_on_after(within) as scope:
                status = await self._process.wait()
            if scope.cancelled_caught:
                return None
            await self._ended.wait()
            return status

        return await self._run.trace.observe(wait)

    def has_survivors(self) -> bool:
        return self._run.trace.remember(self._process.has_survivors)

    async def close(self) -> None:
        self._ending = self._ending or (WireFailure, "Wireproof had stopped the provider")
        await self._process.stop()
        with anyio.move_on_after(_LAST_WORDS_SECONDS):
            await self._ended.wait()

    async def _converse(self, exchange: Exchange, wanted: Wanted | None, seconds: float | None) -> Exchange:
        seconds = seconds or self._patience()
        data = exchange.request.body if exchange.request else b""
        if wanted is None:
            with anyio.move_on_after(seconds):
                await self._write(data)
                return exchange
            raise Silence("the provider does not read its stdin", exchange)

        waiter = _Waiter(exchange, wanted)
        start = len(self.lines)
        self._waiters.append(waiter)
        try:
            with self._deadlines.within(seconds):
                if self.is_open:
                    await self._write(data)
                    await waiter.done.wait()
        finally:
            if waiter in self._waiters:
                self._waiters.remove(waiter)
        exchange.window = (start, self.lines.index(exchange.reply, start) if exchange.reply else len(self.lines))
        exchange.meanwhile = self.lines[slice(*exchange.window)]
        if exchange.reply:
            return exchange
        if self._ending:
            raise self._ending[0](self._ending[1], exchange)
        raise Silence(f"no answer within {seconds:.3g} s", exchange)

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
        if self._ending:  # we stopped it, so a line cut short is our doing
            return None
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
