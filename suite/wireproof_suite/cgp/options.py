"""What only the provider's operator knows."""

from dataclasses import dataclass
from pathlib import Path

from wireproof import option


def _goal(text: str) -> str:
    if not text.strip():
        raise ValueError("a goal cannot be empty")
    return text


def _root(text: str) -> tuple[Path, Path]:
    """The folder as the provider names it, and where it is on this machine."""
    theirs, _, ours = str(text).rpartition("=")
    if not Path(ours).is_dir():
        raise ValueError(f"no such folder: {ours}")
    return Path(theirs) if theirs else Path(ours).absolute(), Path(ours).resolve()


@dataclass(frozen=True)
class Options:
    query: tuple[str, ...] = option((), "a goal that the provider can answer; repeatable", metavar="GOAL", parse=_goal)
    provenance_root: tuple[tuple[Path, Path], ...] = option(
        (),
        "a folder whose files may be re-hashed; THEIRS is the provider's path for it; repeatable",
        metavar="[THEIRS=]DIR",
        parse=_root,
    )
