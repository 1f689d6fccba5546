"""Commands that a protocol serves itself."""

from pkgutil import resolve_name
from typing import Any

from wireproof.cli.parser import split_protocol
from wireproof.errors import UsageError
from wireproof.registry import protocols, suite_for


def served_by(protocol: str, command: str) -> Any:
    """What the protocol's suite names for the command."""
    commands = suite_for(protocol).commands
    if command not in commands:
        raise UsageError(f"{protocol} has no `{command}`; it exists for {_offering(command)}")
    return resolve_name(commands[command])


def delegate(command: str, arguments: list[str]) -> int:
    """Hand the arguments after the protocol to its function, which returns the exit code."""
    protocol, rest = split_protocol(command, arguments)
    if protocol is None:
        print(f"usage: wireproof {command} PROTOCOL [--help] ...\n\nPROTOCOL is one of: {_offering(command)}")
        return 0
    return int(served_by(protocol, command)(rest))


def _offering(command: str) -> str:
    return ", ".join(name for name in protocols() if command in suite_for(name).commands)
