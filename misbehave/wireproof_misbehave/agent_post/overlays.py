"""Bases that several modes share."""

from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import override

import anyio

from wireproof_providers.agent_post import AgentPost
from wireproof_providers.agent_post.calls import Call
from wireproof_providers.agent_post.store import Row


class Racy(AgentPost):
    """Reads before a pause and acts after it, as a server without a transaction does."""

    stale: list[Row]  # what `look` found for the request being answered

    def look(self, call: Call) -> list[Row]:
        raise NotImplementedError

    @override
    async def receive_json(self, call: Call, chunks: AsyncIterator[bytes]) -> None:
        await super().receive_json(call, chunks)
        stale = self.look(call)
        await anyio.sleep(0.05 if stale else 0)
        self.stale = stale


class Unbounded(AgentPost):
    """Lends its steps other settings."""

    @contextmanager
    def assuming(self, **changes: int) -> Iterator[None]:
        real, self.settings = self.settings, self.settings.model_copy(update=changes)
        try:
            yield
        finally:
            self.settings = real
