"""The two transports, answering from a recording."""

from typing import cast

import anyio

from wireproof.replay.recording import StoredExchange, StoredPipe
from wireproof.wire.exchange import Exchange, Exited, Message, NetworkFault, OverLimit, Refused, Silence, WireFailure
from wireproof.wire.http import Http, Response
from wireproof.wire.stdio import Pipe, Wanted
lazy from wireproof.replay.player import ReplayedRun

_FAILURES = {kind.__name__: kind for kind in (Silence, Exited, NetworkFault, OverLimit, Refused)}
_WITHHELD = "the recording leaves out this reply, which may hold secrets: record with --record-output to keep it"


class NotRecorded(WireFailure):
    """An answer is never invented."""


def restore(run: ReplayedRun, stored: StoredExchange, exchange: Exchange) -> WireFailure | None:
    """Give an exchange its recorded reply, and return the failure in which it ended, if any."""
    if pipe := run.pipe_named(stored.pipe):
        exchange.connection = pipe.name
        exchange.meanwhile = [line for line in pipe.slots[slice(*stored.window)] if line]
        if stored.line is not None and 0 <= stored.line < len(pipe.slots):
            exchange.reply = pipe.slots[stored.line]
    elif stored.reply:
        exchange.reply = stored.reply.restore()
    if stored.withheld:
        return NotRecorded(_WITHHELD, exchange)
    exchange.is_complete = stored.complete
    return _FAILURES.get(stored.failure_kind, WireFailure)(stored.failure, exchange) if stored.failure else None


def _unfinished(exchange: Exchange) -> NotRecorded:
    return NotRecorded("the recorded run did not wait for this reply: record the provider again", exchange)


class ReplayedResponse:
    keeps_alive = True

    def __init__(self, exchange: Exchange, failure: WireFailure | None, patience: float) -> None:
        self.status, self.headers = exchange.status, dict(exchange.headers)
        self._unread = exchange.answer.body
        self._exchange = exchange
        self._is_complete, exchange.is_complete = exchange.is_complete, False
        self._failure = failure
        self._patience = patience

    async def read(self) -> bytes | None:
        if self._unread:
            chunk, self._unread = self._unread, b""
            return chunk
        if self._failure:
            raise self._failure
        if self._is_complete:
            return None
        await anyio.sleep(self._patience)  # the caller hung up here when it was recorded, and will again
        raise _unfinished(self._exchange)

    async def close(self) -> None:
        pass


class ReplayedHttp(Http):
    _run: ReplayedRun

    async def pause(self, seconds: float) -> None:
        pass

    async def _send(self, method: str, url: str, exchange: Exchange, seconds: float) -> Response:
        failure = restore(self._run, self._run.recorded(exchange), exchange)
        if exchange.reply is None:
            raise failure or _unfinished(exchange)
        return ReplayedResponse(exchange, failure, seconds / 2)


class ReplayedPipe(Pipe):
    _run: ReplayedRun

    def __init__(self, run: ReplayedRun, stored: StoredPipe) -> None:
        super().__init__(run, stored.name, tuple(stored.rank))
        self.stored = stored
        self.slots = [line.restore() if line else None for line in stored.lines]
        self.lines = [line for line in self.slots if line]
        self.ends_mid_line = stored.ends_mid_line
        self._is_open = True

    @property
    def stderr(self) -> bytes:
        return self.stored.stderr.encode()

    @property
    def is_open(self) -> bool:
        return self._is_open

    async def close_stdin(self) -> None:
        pass

    async def exit_status(self, within: float) -> int | None:
        return cast(int | None, self._run.trace.recall())

    def has_survivors(self) -> bool:
        return bool(self._run.trace.recall())

    async def close(self) -> None:
        self._is_open = False

    async def _converse(self, exchange: Exchange, wanted: Wanted | None, seconds: float | None) -> Exchange:
        await anyio.lowlevel.checkpoint()
        failure = restore(self._run, self._run.recorded(exchange), exchange)
        if wanted:
            for line in [*exchange.meanwhile, *filter(None, [exchange.reply])]:
                wanted(line)  # it may keep count of what it has seen
        if isinstance(failure, Exited | OverLimit):
            self._is_open = False
        if failure or (wanted and exchange.reply is None):
            raise failure or _unfinished(exchange)
        return exchange

    def _already_printed(self, wanted: Wanted, after: Message | None) -> Message | None:
        return None  # every line is here from the start; the recording says which one it was
