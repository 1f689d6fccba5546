"""Timing whole processes, ours and a peer's in turn, so that both meet the same machine."""

import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "7"))

# The kernel counts a parent's memory towards its child's peak, so a small process does the launching.
_LAUNCH = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - began, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""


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
    environment = {**os.environ, "no_proxy": "*", **(env or {})}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    launcher = [sys.executable, "-S", "-c", _LAUNCH, *map(str, command)]
    said = subprocess.run(launcher, env=environment, cwd=cwd, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE).stdout
    seconds, kilobytes, exit_code = map(float, said.split())
    assert exit_code in exits, f"{command} exited with {exit_code:g}"
    return Timing(seconds, kilobytes / 1024)


def timed(
    work,
    command,
    *,
    peer_name="",
    peer=None,
    env=None,
    exits=(0,),
    cwd=None,
    rounds=ROUNDS,
    rest=0,
    requests=None,
    note="",
):
    """The median of several rounds, after one to warm the caches. A peer may exit 1: its verdict is its own.

    rest: seconds before each round, for a provider that limits its rate.
    requests: the list in which a relay collects them, to say how many each side sends.
    """
    ours, theirs = [], []
    for _ in range(rounds + (rounds > 1)):
        time.sleep(rest)
        before = len(requests or ())
        ours.append(once(command, env, exits, cwd))
        between = len(requests or ())
        if peer:
            theirs.append(once(peer, env, (0, 1), cwd))
    if requests:
        note = f"{between - before} requests" + (f" against {len(requests) - between}" if peer else "")
    return Row(work, _median(ours[-rounds:]), peer_name, _median(theirs[-rounds:]) if peer else None, note)


def _median(timings):
    return Timing(statistics.median(one.seconds for one in timings), max(one.megabytes for one in timings))
