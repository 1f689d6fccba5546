"""Signalling a turn as a whole. Launchers such as `timeout` move the real runtime into a group of its own."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path


def signal_family(leader: int, number: int) -> set[int]:
    """Signal the group that we started and its descendants, parents first, so that none sees its child die."""
    family = descendants(leader, living())
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)
    for pid in family:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)
    return set(family)


def descendants(leader: int, parent_of: dict[int, int]) -> list[int]:
    family = [leader]
    for parent in family:
        family += [pid for pid, its_parent in parent_of.items() if its_parent == parent and pid not in family]
    return family[1:]


def living() -> dict[int, int]:
    """The parent of each process that has not ended."""
    rows = from_proc() if sys.platform == "linux" else from_ps()
    return {int(pid): int(parent) for pid, state, parent in rows if not state.startswith(b"Z")}


def from_proc() -> list[list[bytes]]:
    rows = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            rows.append([pid.encode(), *Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[:2]])
    return [row for row in rows if len(row) == 3]


def from_ps() -> list[list[bytes]]:
    listed = subprocess.run(["ps", "-A", "-o", "pid=", "-o", "stat=", "-o", "ppid="], capture_output=True, check=True)
    return [line.split() for line in listed.stdout.splitlines()]
