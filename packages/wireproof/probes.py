"""Sharing one answer among checks, and asking several things at once."""

from collections.abc import Awaitable, Callable, Coroutine
from functools import wraps
from itertools import count
from typing import Any, cast

import anyio

from wireproof.scope import Scope, current_scope

_definition_order = count()


class Memo:
    """The result of a call that is made once, however many wait for it."""

    def __init__(self) -> None:
        self.done = anyio.Event()
        self.value: Any = None
        self.error: Exception | None = None

    async def fill(self, scope: Scope, call: Callable[[], Awaitable[Any]]) -> None:
        with scope.entered():
            try:
                self.value = await call()
            except Exception as error:
                self.error = error
        self.done.set()

    async def result(self) -> Any:
        if not self.done.is_set():
            await self.done.wait()
        if self.error:
            raise self.error
        return self.value


def probe[**Arguments, Value](
    function: Callable[Arguments, Awaitable[Value]],
) -> Callable[Arguments, Coroutine[Any, Any, Value]]:
    """Run an async function once per run and arguments; every caller gets its value or its exception.

    Arguments are told apart by `repr`, so a session that has several instances must give each its own.
    A probe fetches and never judges: a finding raised here would be repeated by every check that calls it.
    """
    order = next(_definition_order)

    @wraps(function)
    async def memoised(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
        run = current_scope().run
        spelled = ", ".join([*map(_spell, args), *(f"{name}={_spell(value)}" for name, value in kwargs.items())])
        name = f"{function.__module__}.{function.__qualname__}({spelled})"
        if name not in run.memos:
            run.memos[name] = memo = Memo()
            # In a task of its own, so that one caller's cancellation does not starve the others.
            run.tasks.start_soon(memo.fill, Scope(run, name, (0, order, spelled)), lambda: function(*args, **kwargs))
        return cast(Value, await run.memos[name].result())

    return memoised


def _spell(argument: object) -> str:
    has_own_repr = type(argument).__repr__ is not object.__repr__
    return repr(argument) if has_own_repr else type(argument).__name__


async def gather[Value](*calls: Awaitable[Value]) -> list[Value]:
    """Await the calls concurrently. All finish; then the first exception in argument order is raised."""
    parent = current_scope()
    memos = [Memo() for _ in calls]
    async with anyio.create_task_group() as group:
        for memo, call in zip(memos, calls, strict=True):
            group.start_soon(memo.fill, Scope(parent.run, *parent.step()), cast(Any, lambda call=call: call))
    return [await memo.result() for memo in memos]
