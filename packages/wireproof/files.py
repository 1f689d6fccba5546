"""Reading users' files as they save them, and writing them whole or not at all."""

import json
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from wireproof.errors import UsageError

_MaybePath = str | os.PathLike[str] | None


def read_text(path: Path) -> str:
    """UTF-8, or the UTF-16 that Windows tools write, with or without a byte order mark."""
    try:
        data = path.read_bytes()
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 at byte {error.start}: save it as UTF-8") from None


def require_writable(path: Path) -> None:
    """Refuse before the work is done, not after."""
    try:
        os.path.realpath(path, strict=os.path.ALLOW_MISSING)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise UsageError(f"cannot write {path}")


def require_distinct(outputs: Iterable[_MaybePath], others: Iterable[_MaybePath]) -> None:
    """Refuse to write over a file that the same command uses for something else."""
    taken = {os.path.realpath(path) for path in others if path}
    for path in outputs:
        if path and os.path.realpath(path) in taken:
            raise UsageError(f"this command uses {path} for something else: write to another file")


def write_atomically(path: Path, text: str) -> None:
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            path.write_text(text, encoding="utf-8")
            return
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
        try:
            draft.write_text(text, encoding="utf-8", errors="backslashreplace")
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
