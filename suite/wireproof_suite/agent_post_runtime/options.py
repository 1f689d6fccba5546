"""How hard a run may load this machine."""

from dataclasses import dataclass

from wireproof import option


def _positive(text: str) -> int:
    if not str(text).isdecimal() or int(text) < 1:
        raise ValueError(f"give a whole number above 0, not {text!r}")
    return int(text)


@dataclass(frozen=True)
class Options:
    parallel: int = option(4, "how many turns may run at once (default: 4)", metavar="N", parse=_positive)
