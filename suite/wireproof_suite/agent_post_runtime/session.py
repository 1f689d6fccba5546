"""The rig: the manifest, and what all the scenarios of one run share."""

import os
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

from wireproof import Command, LocalPath, Run, Untestable, UsageError
from wireproof_suite.agent_post_runtime.history import History
from wireproof_suite.agent_post_runtime.launch import run_to_end
from wireproof_suite.agent_post_runtime.manifest import Manifest, parse_manifest

# With --inherit-env these would lead a runtime to its real account or its real state.
_PERSONAL = ("AGENT_POST_", "XDG_")


class Rig:
    def __init__(self, run: Run, manifest: Manifest, folder: str | None) -> None:
        self.run = run
        self.manifest = manifest
        self.folder = folder
        self.env = _impersonal_env(run)
        self.slots = anyio.Semaphore(run.options.parallel)
        self.histories: dict[str, History] = {}
        self.has_seen_an_end = False
        self.always_hangs = False


def _impersonal_env(run: Run) -> dict[str, str]:
    chosen = run.settings.env
    return {name: value for name, value in run.provider_env.items() if name in chosen or not name.startswith(_PERSONAL)}


@asynccontextmanager
async def open_session(run: Run) -> AsyncIterator[Rig]:
    manifest, folder = await _read_manifest(run)
    program = manifest.turn[0]
    place = os.path.join(folder or "", program) if os.sep in program else program
    if "\0" in place or not shutil.which(place, path=run.provider_env.get("PATH")):
        raise Untestable(f'no such command: {program}; give "turn" the command and its arguments as separate words')
    for command in (manifest.turn, manifest.status, manifest.approve, manifest.transcript):
        run.secrets.add_arguments(command or ())
    run.provider_name, run.provider_version = manifest.name, manifest.version
    run.details["profiles"] = list(manifest.profiles)
    yield Rig(run, manifest, folder)


async def _read_manifest(run: Run) -> tuple[Manifest, str | None]:
    """The manifest, and the folder in which its commands run."""
    match run.target:
        case LocalPath(path):
            try:
                return parse_manifest(path.read_bytes(), str(path)), str(path.absolute().parent)
            except OSError as error:
                raise UsageError(f"cannot read the manifest {path}: {error.strerror}") from None
        case Command(argv, folder):
            printed, problem = await run_to_end(run, argv, _impersonal_env(run) | {"WIREPROOF_MANIFEST": "1"}, folder)
            if problem:
                raise Untestable(f"the command should print its manifest when WIREPROOF_MANIFEST is set, but {problem}")
            return parse_manifest(printed, "the manifest that the command printed"), folder
    raise UsageError("agent-post-runtime needs a manifest file, or a command that prints one")
