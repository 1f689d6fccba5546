"""Deadlines that do not blame a provider for the queue that our own concurrency builds."""

from collections.abc import Iterator
from contextlib import contextmanager

import anyio

_MOST_EXTENSIONS = 32


class Deadlines:
    """A provider may serve one request at a time, so each answer restarts the clock of the requests behind it."""

    def __init__(self) -> None:
        self._waiting: dict[anyio.CancelScope, tuple[float, int]] = {}

    @contextmanager
    def within(self, seconds: float) -> Iterator[anyio.CancelScope]:
        with anyio.move_on_after(seconds) as scope:
            self._waiting[scope] = (seconds, _MOST_EXTENSIONS)
            try:
                yield scope
            finally:
                del self._waiting[scope]

    def note_answer(self) -> None:
        now = anyio.current_time()
        for scope, (seconds, extensions) in self._waiting.items():
            # Moving a timer is costly, so a deadline that is nearly whole is left alone.
            if extensions and scope.deadline - now < seconds * 0.9:
                scope.deadline = now + seconds
                self._waiting[scope] = (seconds, extensions - 1)
