"""Deadlines that do not blame a provider for the queue that our own concurrency builds."""

from collections.abc import Iterator
from contextlib import contextmanager

import anyio

_MOST_EXTENSIONS = 32


class Deadline:
    """One exchange's deadline, which may span several waits."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._at = anyio.current_time() + seconds
        self._extensions = _MOST_EXTENSIONS
        self._scope: anyio.CancelScope | None = None

    @contextmanager
    def running(self) -> Iterator[anyio.CancelScope]:
        with anyio.CancelScope(deadline=self._at) as self._scope:
            yield self._scope

    def restart(self, now: float) -> None:
        # Moving a timer is costly, so a deadline that is nearly whole is left alone.
        if self._extensions and self._at - now < self.seconds * 0.9:
            self._at, self._extensions = now + self.seconds, self._extensions - 1
            if self._scope:
                self._scope.deadline = self._at


class Deadlines(set[Deadline]):
    """A provider may serve one request at a time, so each answer restarts the clock of the requests behind it."""

    @contextmanager
    def within(self, seconds: float) -> Iterator[anyio.CancelScope]:
        self.add(deadline := Deadline(seconds))
        try:
            with deadline.running() as scope:
                yield scope
        finally:
            self.remove(deadline)

    def note_answer(self) -> None:
        now = anyio.current_time()
        for deadline in self:
            deadline.restart(now)
