"""What a prompt cannot enforce: one turn at a time, a hard deadline, and no process left behind."""

import fcntl
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

TIMED_OUT = 124


def lock(path: str, *, wait: bool = False) -> bool:
    """Hold a lock until the process ends. The kernel drops it then, however that comes, so none is ever stale."""
    try:
        fcntl.flock(os.open(path, os.O_CREAT | os.O_RDWR, 0o600), fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        return False
    return True


def start(work: Callable[[], int], seconds: float) -> int:
    """Do the work in a child that leads a new process group, and which the kernel ends after `seconds`."""
    if child := os.fork():
        return child
    status = 1
    try:
        os.setpgid(0, 0)
        signal.setitimer(signal.ITIMER_REAL, seconds)
        status = work()
    except Exception:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(status)


def wait(child: int) -> int:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that the caller still sweeps
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return TIMED_OUT if status == -signal.SIGALRM else abs(status)


def sweep(group: int) -> None:
    """End whatever the turn started, even if it ignores SIGTERM."""
    with suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)
