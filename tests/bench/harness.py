"""Timing whole processes, ours and a peer's in turn, so that both meet the same machine."""

import os
import statistics
import subprocess
import time
from dataclasses import dataclass

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "7"))


@dataclass
class Timing:
    seconds: float
    megabytes: float


@dataclass
class Row:
    work: str
    ours: Timing
    peer_name: str = ""
    peer: Timing | None = None
    note: str = ""

    def __str__(self):
        peer = f"{self.peer_name}: {self.peer.seconds:.2f} s" if self.peer else ""
        ratio = f"{self.ours.seconds / self.peer.seconds:.2f}" if self.peer else ""
        cells = [self.work, f"{self.ours.seconds:.2f} s", f"{self.ours.megabytes:.0f} MB", peer, ratio, self.note]
        return "| " + " | ".join(cells) + " |"


def once(command, env=None, exits=(0,), cwd=None):
    """Wall time, and the peak memory of the largest process. A command that ends wrongly is not a measurement."""
    environment = {**os.environ, **(env or {})}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    began = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], env=environment, cwd=cwd, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode in exits, f"{command} exited with {process.returncode}"
    return Timing(seconds, usage.ru_maxrss / 1024)


def timed(work, command, *, peer_name="", peer=None, env=None, exits=(0,), cwd=None, rounds=ROUNDS, note=""):
    """The median of several rounds, after one to warm the caches. A peer may exit 1: its verdict is its own."""
    ours, theirs = [], []
    for _ in range(rounds + (rounds > 1)):
        ours.append(once(command, env, exits, cwd))
        if peer:
            theirs.append(once(peer, env, (0, 1), cwd))
    return Row(work, _median(ours[-rounds:]), peer_name, _median(theirs[-rounds:]) if peer else None, note)


def _median(timings):
    return Timing(statistics.median(one.seconds for one in timings), max(one.megabytes for one in timings))
