"""Saving a recording that is known to replay truthfully."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import anyio

from wireproof.context import Run
from wireproof.errors import UsageError
from wireproof.files import write_atomically
from wireproof.outcomes import Outcome
from wireproof.proof.fast_clock import FastLoop
from wireproof.replay.player import ReplayedRun
from wireproof.replay.recorder import Recorder
from wireproof.replay.recording import Recording
from wireproof.runner import Runner
from wireproof.settings import Settings


async def save(run: Run, outcomes: Mapping[str, Outcome], path: Path) -> None:
    """Replay it first: a check whose status has changed judged something that the recording leaves out."""
    recording = Recorder(run).recording()
    again = await anyio.to_thread.run_sync(_rehearse, run, recording)
    changed = [id for id, live in outcomes.items() if id in again and again[id].status is not live.status]
    write_atomically(path, replace(recording, unreplayable=sorted(changed)).to_json())


def _rehearse(run: Run, recording: Recording) -> Mapping[str, Outcome]:
    async def replay() -> Mapping[str, Outcome]:
        runner = Runner(run.suite, Settings(), run=ReplayedRun(run.suite, Settings(), recording))
        await runner.report()
        return runner.outcomes

    try:
        return anyio.run(replay, backend_options={"loop_factory": FastLoop})
    except UsageError:  # a replay will say the same; the live run's report must not be lost to it
        return {}
