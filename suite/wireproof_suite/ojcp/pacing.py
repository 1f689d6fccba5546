"""Keeping within a provider's declared rate limits."""

from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

from wireproof import NotTested, Run
from wireproof.rawjson import Json, dig, is_number

_NO_LIMIT = 10_000
_LONGEST_REST = 10  # seconds; a slower run would not end within its deadline


def declared_limit(manifest: Json, name: str) -> float | None:
    limit = dig(manifest, "rate_limits", name)
    return min(limit, _NO_LIMIT) if is_number(limit) and limit > 0 else None


class Pace:
    """A request holds one of `rps` turns until a second after its reply, so no delay on the way can bunch them up."""

    def __init__(self, run: Run, manifest: Json) -> None:
        rps = declared_limit(manifest, "anonymous_rps") or declared_limit(manifest, "authenticated_rps")
        turns = max(1, int(rps or _NO_LIMIT))
        self._run = run
        self._rest = max(1.0, 1 / rps) if rps else 0.0
        self._free_at = deque([0.0] * (turns - 1) + [anyio.current_time() + self._rest])  # the manifest took one
        at_once = min(turns, int(declared_limit(manifest, "burst_limit") or turns))
        self._at_once = anyio.Semaphore(max(1, at_once), fast_acquire=True)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        if self._rest > _LONGEST_REST:
            raise NotTested(
                f"the declared rate allows a request only every {self._rest:.3g} s: test a system with a higher one"
            )
        async with self._at_once:
            wait = self._free_at.popleft() - anyio.current_time()
            try:
                if wait > 0:
                    await self._run.http.pause(wait)
                yield
            finally:
                self._free_at.append(anyio.current_time() + self._rest)
