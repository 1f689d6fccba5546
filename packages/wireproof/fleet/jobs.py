"""One target of a fleet, and what a worker does with it."""

import os
import threading
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import anyio

from wireproof import __version__
from wireproof.cli.signals import run_until_signalled
from wireproof.errors import UsageError
from wireproof.options import values_of
from wireproof.registry import suite_for
from wireproof.report import ProviderInfo, Report, RunRecord, tally
from wireproof.runner import Runner
from wireproof.settings import Settings
from wireproof.suite import Suite
from wireproof.terms import Verdict
from wireproof.text import inert


@dataclass(frozen=True)
class Job:
    """Its settings hold no environment: the worker reads `${NAME}` from its own. `problem` says why it cannot run."""

    name: str
    protocol: str
    settings: Settings
    baseline: Path | None = None
    problem: str | None = None


def check(job: Job) -> Report:
    """The one function that runs on a worker, local or remote."""
    try:
        suite = suite_for(job.protocol)
        withheld = _withheld(suite, job.settings)
        settings = replace(job.settings, environ={n: value for n, value in os.environ.items() if n not in withheld})

        async def run() -> Report:
            return await Runner(suite, settings).report()

        takes_signals = threading.current_thread() is threading.main_thread()
        report = run_until_signalled(run) if takes_signals else anyio.run(run)
    except UsageError as error:
        return untested(job, str(error))
    if withheld and not report.passed:
        note = f"a fleet gives {', '.join(withheld)} only to a target that asks: name it in the target's env, or --env"
        return replace(report, notes=[*report.notes, note])
    return report


def _withheld(suite: Suite, settings: Settings) -> list[str]:
    """A protocol's own variables hold one provider's credentials, which the others must not be sent."""
    options = [str(one) for value in settings.options.values() for one in values_of(value)]
    templates = " ".join([*settings.headers.values(), *settings.env.values(), *options])
    return [name for name in suite.variables if name in os.environ and f"${{{name}}}" not in templates]


def untested(job: Job, reason: str) -> Report:
    """The report of a target whose run never began, or never came back."""
    record = RunRecord(
        wireproof=__version__,
        started=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        duration_ms=0,
        os="",
        arch="",
        transport="",
        provider=ProviderInfo(),
        source_revision=None,
        revisions=[],
        allow=job.settings.allow,
        command="",
    )
    return Report(
        protocol=inert(job.protocol),
        target=job.name,
        verdict=Verdict.UNTESTED,
        reason=inert(reason),
        counts=tally([]),
        run=record,
        results=[],
    )
