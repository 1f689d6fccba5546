"""A progress line on stderr, for terminals only."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from wireproof.text import inert

_BAR = 20


@contextmanager
def progress_line() -> Iterator[Callable[[int, int, str], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return

    def draw(done: int, total: int, label: str) -> None:
        filled = _BAR * done // max(total, 1)
        line = f"[{'#' * filled}{'-' * (_BAR - filled)}] {done}/{total} {inert(label)}"
        print(f"\r\x1b[K{line[: shutil.get_terminal_size().columns - 1]}", end="", file=sys.stderr, flush=True)

    try:
        yield draw
    finally:
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)
