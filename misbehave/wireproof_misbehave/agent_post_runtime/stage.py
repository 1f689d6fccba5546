"""How the proof points a run at a mode."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
lazy from pathlib import Path
lazy from tempfile import TemporaryDirectory

lazy from wireproof import Command, LocalPath, Settings
lazy from wireproof.proof.modes import Mode
lazy from wireproof.proof.stage import serve_command


@asynccontextmanager
async def from_manifest_file(mode: Mode, transport: str, settings: Settings) -> AsyncIterator[Settings]:
    """Write the manifest that `wireproof serve` would print, which saves a process."""
    if mode.process:
        yield replace(settings, target=Command(serve_command("agent-post-runtime", mode)))
        return
    with TemporaryDirectory() as folder:
        manifest = Path(folder, "manifest.json")
        manifest.write_text(json.dumps(mode.provider({}).manifest()))
        yield replace(settings, target=LocalPath(manifest))
