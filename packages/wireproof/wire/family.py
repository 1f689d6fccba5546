"""Finding a program's descendants. Launchers such as `timeout` move the real program into a group of its own."""

import os
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Place(NamedTuple):
    parent: int
    group: int


def signal_family(leader: int, number: int) -> set[int]:
    """Signal the group that we started and its descendants, parents first, so that none sees its child die."""
    family = descendants(leader)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)
    signal_each(family, number)
    return set(family)


def signal_each(pids: Iterable[int], number: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def descendants(leader: int) -> list[int]:
    family, places = [leader], living()
    for parent in family:
        family += [pid for pid, place in places.items() if place.parent == parent and pid not in family]
    return family[1:]


def marked(variable: str) -> list[int]:
    """Those that inherited `NAME=value`, wherever they have gone. Only Linux can tell."""
    found = []
    for pid in _pids() if sys.platform == "linux" else ():
        with suppress(OSError):
            if variable.encode() in Path(f"/proc/{pid}/environ").read_bytes():
                found.append(int(pid))
    return found


def living() -> dict[int, Place]:
    """Each process that has not ended. An orphan that nobody reaps has, though it can still be signalled."""
    rows = from_proc() if sys.platform == "linux" else from_ps()
    return {int(pid): Place(int(parent), int(group)) for pid, state, parent, group in rows if state[:1] != b"Z"}


def from_proc() -> list[list[bytes]]:
    rows = []
    for pid in _pids():
        with suppress(OSError):
            rows.append([pid.encode(), *Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[:3]])
    return [row for row in rows if len(row) == 4]


def from_ps() -> list[list[bytes]]:
    columns = ["-o", "pid=", "-o", "stat=", "-o", "ppid=", "-o", "pgid="]
    listed = subprocess.run(["ps", "-A", *columns], capture_output=True, check=True)
    return [line.split() for line in listed.stdout.splitlines()]


def _pids() -> Iterable[str]:
    return filter(str.isdigit, os.listdir("/proc"))
