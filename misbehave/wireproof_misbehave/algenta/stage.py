"""How the proof points a run at a mode."""

from contextlib import AbstractAsyncContextManager
from dataclasses import replace

from wireproof import Settings
from wireproof.proof.modes import Mode
lazy from wireproof.proof.stage import serving


def in_this_process(mode: Mode, transport: str, settings: Settings) -> AbstractAsyncContextManager[Settings]:
    """A consumer's mode needs real time for its adapter's sake, but its engine needs no process of its own."""
    return serving("algenta", replace(mode, process=mode.process and not mode.needs), transport, settings)
