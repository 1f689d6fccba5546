"""The proof of one protocol: every mode on every transport, and what they leave unproved."""

import gc
import os
import signal
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

from wireproof.proof.sites import failure_sites
from wireproof.proof.trial import Trial, run_trial
from wireproof.registry import modes_for, suite_for
from wireproof.selection import matching
from wireproof.terms import Status


@dataclass(frozen=True)
class Proof:
    protocol: str
    trials: list[Trial]
    gaps: list[str]  # what no trial showed

    @property
    def problems(self) -> list[str]:
        return [f"{trial}: {problem}" for trial in self.trials for problem in trial.problems] + self.gaps

    @property
    def holds(self) -> bool:
        return not self.problems


def prove(
    protocol: str,
    *,
    modes: Sequence[str] = (),
    jobs: int | None = None,
    progress: Callable[[int, int, str], None] | None = None,
) -> Proof:
    """Run the matrix. With `modes`, globs of names, only those are tried and no gaps are sought."""
    known = modes_for(protocol).by_name
    chosen = matching("mode", modes or ["*"], known)
    plan = [(protocol, name, transport) for name in known if name in chosen for transport in known[name].transports]
    jobs = min(jobs or os.process_cpu_count() or 1, len(plan) // 8)
    trials: list[Trial] = []
    with ProcessPoolExecutor(max(jobs, 1), get_context("spawn"), _prepare_worker) as pool:
        for trial in (pool.map if jobs > 1 else map)(run_trial, *zip(*plan, strict=True)):
            trials.append(trial)
            if progress:
                progress(len(trials), len(plan), str(trial))
    return Proof(protocol, trials, [] if modes else gaps(protocol, trials))


def _prepare_worker() -> None:
    """Ctrl-C reaches every worker. Each ends its trial tidily, and the parent hands out no more."""
    signal.signal(signal.SIGINT, lambda number, frame: None)
    gc.set_threshold(50_000)  # at the default, collecting takes up to a tenth of a trial


def gaps(protocol: str, trials: Sequence[Trial]) -> list[str]:
    suite, modes = suite_for(protocol), modes_for(protocol).by_name
    honest = [trial for trial in trials if modes[trial.mode].is_honest]
    passed = {result.id for trial in honest for result in trial.report.having(Status.PASS)}
    tripped = {id for mode in modes.values() for id in mode.trips}
    reached = {site for trial in trials for site in trial.sites}
    return [
        *(f"{protocol}: {id} passes no honest configuration" for id in suite.checks if id not in passed),
        *(f"{protocol}: no mode trips {id}" for id in suite.checks if id not in tripped),
        *(
            f"{protocol}: no mode reaches the finding at {'/'.join(Path(path).parts[-3:])}:{line}"
            for path, line in sorted(failure_sites(suite) - reached)
        ),
    ]
