"""How many HTTP requests wait for a provider at once, and how long we wait for one that has stopped answering."""

from collections.abc import Iterator
from contextlib import contextmanager

import anyio

from wireproof.wire.deadlines import Deadline, Deadlines
from wireproof.wire.exchange import MAY_GO_UNANSWERED, Exchange, Silence, WireFailure

_FIRST_REQUESTS = 4  # at once: a small server has a short listen queue
_REMOTE_REQUESTS = 6  # as many as a browser sends
_LOOPBACK_REQUESTS = 16
_SILENCES_BEFORE_HASTE = 2  # in a row


class Pace:
    def __init__(self) -> None:
        self.turns = anyio.CapacityLimiter(_FIRST_REQUESTS)
        self.deadlines = Deadlines()
        self._silences_in_a_row = 0
        self._last_silence = self._last_answer = float("-inf")
        self._slowest_answer = 0.0

    def widen(self, *, is_loopback: bool) -> None:
        """For a server that keeps its connections open, and so has no queue to overflow."""
        self.turns.total_tokens = _LOOPBACK_REQUESTS if is_loopback else _REMOTE_REQUESTS

    async def turn(self, exchange: Exchange, seconds: float, *, burst: bool) -> Turn:
        queued = anyio.current_time()
        if not burst:
            await self.turns.acquire_on_behalf_of(exchange)
        turn = Turn(self, exchange, seconds, self._patience(seconds), is_held=not burst)
        # Every turn went to a request that timed out; without this, each one in the queue would cost a timeout too.
        if self._last_silence > max(queued, self._last_answer + seconds / 2):
            turn.end(answered=False)
            raise WireFailure("not sent: the provider has stopped answering", exchange)
        return turn

    def note_answer(self, took: float) -> None:
        self._last_answer, self._silences_in_a_row = anyio.current_time(), 0
        self._slowest_answer = max(self._slowest_answer, took)
        self.deadlines.note_answer()

    def note_silence(self) -> None:
        self._last_silence = anyio.current_time()
        self._silences_in_a_row += 1

    def _patience(self, seconds: float) -> float:
        """Less while the provider seems dead. Requests are still sent, since some of them tidy up."""
        if self._silences_in_a_row < _SILENCES_BEFORE_HASTE:
            return seconds
        return min(seconds, max(seconds / 10, 3 * self._slowest_answer))


class Turn:
    """One exchange's place in the queue, and its deadline."""

    def __init__(self, pace: Pace, exchange: Exchange, seconds: float, patience: float, *, is_held: bool) -> None:
        self._pace = pace
        self._exchange = exchange
        self._is_hasty = patience < seconds
        self._is_held = is_held
        self._began = anyio.current_time()
        self._deadline = Deadline(patience)
        pace.deadlines.add(self._deadline)

    @contextmanager
    def waiting(self, missing: str) -> Iterator[None]:
        """Raises Silence, saying what is `missing`, if the block outlasts the deadline."""
        with self._deadline.running() as scope:
            yield
        if scope.cancelled_caught and self._is_hasty:
            raise WireFailure("not waited for: the provider has stopped answering", self._exchange)
        if scope.cancelled_caught:
            if MAY_GO_UNANSWERED not in self._exchange.tags:
                self._pace.note_silence()
            raise Silence(f"{missing} within {self._deadline.seconds:.3g} s", self._exchange)

    def release(self) -> None:
        """Let the next request go."""
        if self._is_held:
            self._is_held = False
            self._pace.turns.release_on_behalf_of(self._exchange)

    def end(self, *, answered: bool) -> None:
        self.release()
        self._pace.deadlines.discard(self._deadline)
        if answered:
            self._pace.note_answer(anyio.current_time() - self._began)
