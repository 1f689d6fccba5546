"""Who is speaking: a check, a probe, or a branch of one.

Each has its own numbering and randomness, so that what it sends does not depend on how tasks were scheduled.
That is what keeps evidence in one order and lets a recording be judged again.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from random import Random

lazy from wireproof.context import Run

Rank = tuple[int | str, ...]


class Scope:
    def __init__(self, run: Run, name: str, rank: Rank) -> None:
        self.run = run
        self.name = name
        self.rank = rank
        self._steps = 0

    @cached_property
    def random(self) -> Random:
        return Random(f"{self.run.seed}/{self.run.secrets.redact(self.name)}".encode(errors="replace"))

    def step(self) -> tuple[str, Rank]:
        """The name and rank of the next thing that this scope does."""
        self._steps += 1
        return f"{self.name}/{self._steps}", (*self.rank, self._steps)

    @contextmanager
    def entered(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[Scope] = ContextVar("wireproof_scope")


def current_scope() -> Scope:
    return _current.get()
