"""argparse, with mistakes reported in one line."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any, NoReturn, cast

from wireproof.errors import UsageError, unknown
from wireproof.registry import protocols


class Parser(ArgumentParser):
    """`advice` says what a word too many most likely means."""

    def __init__(self, prog: str, description: str | None = None, usage: str | None = None, advice: str = "") -> None:
        super().__init__(prog=prog, description=description, usage=usage, allow_abbrev=False)
        self._advice = advice and f"; {advice}"

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")

    def parse_args(self, args: Sequence[str] | None = None, namespace: Any = None) -> Namespace:  # type: ignore[override]
        parsed, extra = self.parse_known_intermixed_args(args, namespace)
        for word in extra:
            if word.startswith("--"):
                raise unknown("option", word.partition("=")[0], self._option_string_actions)
        if extra:  # a stray word is not quoted, since it is often half of a credential
            letters = [word[:2] for word in extra if word.startswith("-")]
            self.error((f"unknown option {letters[0]!r}" if letters else "too many arguments") + self._advice)
        return cast(Namespace, parsed)


def split_protocol(command: str, arguments: Sequence[str]) -> tuple[str | None, list[str]]:
    """The protocol is read first, since it decides which options exist. None asks for the general help."""
    if arguments and not arguments[0].startswith("-"):
        return arguments[0], list(arguments[1:])
    places = [place for place, word in enumerate(arguments) if word in protocols()]
    if len(places) == 1:  # of two, one is some option's value
        return arguments[places[0]], [*arguments[: places[0]], *arguments[places[0] + 1 :]]
    if "-h" in arguments or "--help" in arguments:
        return None, ["--help"]
    raise UsageError(f"name the protocol first: wireproof {command} PROTOCOL ...; `wireproof list` shows them")
