"""Bringing up a mode for a program other than Wireproof."""

from contextlib import AbstractAsyncContextManager

from wireproof.proof.modes import Mode
from wireproof.proof.stage import staged
from wireproof.settings import Settings


def staged_for_outsider(protocol: str, mode: Mode, transport: str) -> AbstractAsyncContextManager[Settings]:
    """Anyone can reach a loopback port, but memory streams are ours alone: stdio needs the real command."""
    return staged(protocol, mode, transport, process=transport == "stdio")
