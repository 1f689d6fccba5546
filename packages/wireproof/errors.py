"""Mistakes in how Wireproof was called."""

from collections.abc import Iterable
lazy from difflib import get_close_matches


class UsageError(Exception):
    """The user asked for something impossible. The message is one line that says how to mend it."""


def unknown(kind: str, name: str, known: Iterable[str]) -> UsageError:
    """An error for a misspelt name, with the nearest valid one."""
    names = sorted(map(str, known))
    anagrams = [one for one in names if sorted(one) == sorted(name.lower())]  # difflib is poor at swapped letters
    if nearest := anagrams or get_close_matches(name, names, n=1, cutoff=0.5):
        return UsageError(f"unknown {kind} {name!r}; did you mean {nearest[0]!r}?")
    listed = ", ".join(names[:12]) + (", …" if len(names) > 12 else "")
    return UsageError(f"unknown {kind} {name!r}; " + (f"choose from {listed}" if names else "there are none"))
