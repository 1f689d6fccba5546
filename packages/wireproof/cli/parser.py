"""argparse, with mistakes reported in one line."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any, NoReturn, cast

from wireproof.errors import UsageError, unknown


class Parser(ArgumentParser):
    def __init__(self, prog: str, description: str | None = None, usage: str | None = None) -> None:
        super().__init__(prog=prog, description=description, usage=usage, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")

    def parse_args(self, args: Sequence[str] | None = None, namespace: Any = None) -> Namespace:  # type: ignore[override]
        parsed, extra = self.parse_known_intermixed_args(args, namespace)
        for word in extra:
            if word.startswith("-"):
                raise unknown("option", word.partition("=")[0], self._option_string_actions)
        if extra:
            self.error("too many arguments")  # not quoted: a stray word is often half of a credential
        return cast(Namespace, parsed)


def split_protocol(command: str, arguments: Sequence[str]) -> tuple[str | None, list[str]]:
    """The protocol comes first, since it decides which options exist. None asks for the general help."""
    if arguments and not arguments[0].startswith("-"):
        return arguments[0], list(arguments[1:])
    if "-h" in arguments or "--help" in arguments:
        return None, ["--help"]
    raise UsageError(f"name the protocol first: wireproof {command} PROTOCOL ...; `wireproof list` shows them")
