"""Where jobs run. Both places are a `concurrent.futures.Executor`, so one dispatcher drives either."""

import gc
import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from multiprocessing.connection import Connection
from typing import Any

lazy from distributed import Client

from wireproof.errors import UsageError

CORES = os.process_cpu_count() or 1

_RUNS_PER_CORE = 6  # a run against a remote provider mostly waits
_ALLOCATIONS_PER_SWEEP = 200_000  # within a run, which makes little garbage until it ends
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60


@dataclass(frozen=True)
class Pool:
    """slots: how many runs it takes at once. programs: how many of those may start a provider."""

    executor: Executor
    slots: int
    programs: int


@contextmanager
def local_pool(slots: int | None, modules: Iterable[str]) -> Iterator[Pool]:
    """`modules` are imported once, before the workers fork."""
    with _Lanes(list(modules)) as lanes:
        yield Pool(lanes, slots or _RUNS_PER_CORE * CORES, slots or CORES)


@contextmanager
def cluster_pool(slots: int | None, address: str) -> Iterator[Pool]:
    try:
        connect: Any = Client
    except ImportError:
        raise UsageError("--scheduler needs Dask: pip install 'distributed>=2027.1'") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # it logs a traceback for what we report in a line
    try:
        client = connect(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot reach the scheduler: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise UsageError(f"no worker joined the scheduler in {_WORKER_SECONDS} s") from None
        slots = slots or sum(client.nthreads().values()) or 1
        yield Pool(client.get_executor(pure=False), slots, slots)  # each worker's threads bound its programs


class _Lanes(Executor):
    """A pool of one process for each run in flight, so that a process that dies takes only its own target with it."""

    def __init__(self, modules: list[str]) -> None:
        self._context = get_context("forkserver")
        self._context.set_forkserver_preload(modules)
        self._lifeline, self._held_end = self._context.Pipe(duplex=False)
        self._lanes: dict[ProcessPoolExecutor, Future[Any]] = {}

    def submit[Value](self, function: Callable[..., Value], /, *arguments: Any, **keywords: Any) -> Future[Value]:
        call = partial(_then_sweep, partial(function, *arguments, **keywords))
        for lane in [lane for lane, last in self._lanes.items() if last.done()]:
            with suppress(BrokenExecutor):
                self._lanes[lane] = lane.submit(call)
                return self._lanes[lane]
            del self._lanes[lane]
        lane = ProcessPoolExecutor(1, self._context, _follow, (self._lifeline,))
        self._lanes[lane] = lane.submit(call)
        return self._lanes[lane]

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._held_end.close()
        for lane in self._lanes:
            lane.shutdown(wait, cancel_futures=cancel_futures)


def _then_sweep[Value](call: Callable[[], Value]) -> Value:
    """A finished run is one large cycle, and the collector left alone lets dozens of them pile up."""
    try:
        return call()
    finally:
        gc.collect()


def _follow(lifeline: Connection) -> None:
    """End this worker when the fleet ends, however it does, by a signal that lets a run stop what it started."""

    def watch() -> None:
        lifeline.poll(None)
        while True:  # the first signal cancels a run in progress, and a later one ends the idle process
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(0.05)

    gc.freeze()  # searching the imported modules for garbage took an eighth of a run's time, and unshared their pages
    gc.set_threshold(_ALLOCATIONS_PER_SWEEP)
    os.setpgrp()  # Ctrl-C is for the parent to hear
    threading.Thread(target=watch, daemon=True).start()
