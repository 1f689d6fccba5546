"""An event loop on which waiting is nearly free.

The proof runs provider and checker on one loop. When both are waiting, nothing can happen until a timer fires,
so idle time may pass quickly. Busy time is counted in processor seconds, so a loaded machine causes no timeout.
"""

import asyncio
import selectors
import time
from typing import Any

_IDLE_SPEED = 200


class _HurriedSelector(selectors.DefaultSelector):  # type: ignore[misc,valid-type,unused-ignore]
    skipped = 0.0

    def select(self, timeout: float | None = None) -> Any:
        if not timeout:
            return super().select(timeout)
        wait = timeout / _IDLE_SPEED
        events = super().select(wait if wait > 0.0002 else 0)
        if not events:
            self.skipped += timeout
        return events


class FastLoop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        self._hurried = _HurriedSelector()
        self._epoch = time.time() - time.thread_time()
        super().__init__(self._hurried)

    def time(self) -> float:
        return time.thread_time() + self._hurried.skipped

    def wall_time(self) -> float:
        return self._epoch + self.time()
