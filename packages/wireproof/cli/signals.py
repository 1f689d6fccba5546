"""Ending on Ctrl-C or SIGTERM by way of cancellation, so that every clean-up runs."""

import signal
from collections.abc import Awaitable, Callable

import anyio


def run_until_signalled[Value](work: Callable[[], Awaitable[Value]]) -> Value:
    """Run `work` on a new event loop. A signal cancels it, waits for it to tidy up, and raises KeyboardInterrupt."""
    finished: list[Value] = []
    failed: list[Exception] = []

    async def supervise() -> None:
        with anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, signal.SIGHUP) as signals:
            async with anyio.create_task_group() as group:

                async def cancel_on_signal() -> None:
                    await anext(signals)
                    group.cancel_scope.cancel()

                group.start_soon(cancel_on_signal)
                try:
                    value = await work()
                    if not group.cancel_scope.cancel_called:
                        finished.append(value)
                except Exception as error:
                    failed.append(error)
                group.cancel_scope.cancel()

    anyio.run(supervise)
    if failed:
        raise failed[0]
    if not finished:
        raise KeyboardInterrupt
    return finished[0]
