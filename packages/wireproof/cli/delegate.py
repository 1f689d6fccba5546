"""Commands that a protocol serves itself."""

from wireproof.cli.parser import split_protocol
from wireproof.registry import command_for, offering


def delegate(command: str, arguments: list[str]) -> int:
    """Hand the arguments after the protocol to its function, which returns the exit code."""
    protocol, rest = split_protocol(command, arguments)
    if protocol is None:
        print(f"usage: wireproof {command} PROTOCOL [--help] ...\n\nPROTOCOL is one of: {', '.join(offering(command))}")
        return 0
    return int(command_for(protocol, command)(rest))
