"""Running the selected checks against one provider."""

import traceback
from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

import anyio

from wireproof.checks import Check, Isolation, Probe
from wireproof.context import Run
from wireproof.errors import UsageError
from wireproof.files import require_writable
from wireproof.outcomes import Crashed, NotApplicable, NotTested, Outcome, Passed, Untestable
from wireproof.redaction import active_secrets
from wireproof.report import Report
from wireproof.results import ReportBuilder, status_of
from wireproof.scope import Scope
from wireproof.selection import select
from wireproof.settings import Settings
from wireproof.suite import Suite
from wireproof.terms import Status
lazy from wireproof.replay.player import ReplayedRun
lazy from wireproof.replay.recording import load
lazy from wireproof.replay.saving import save

Progress = Callable[[int, int, str], None]


def _run_for(suite: Suite, settings: Settings) -> Run:
    if settings.record:
        require_writable(Path(settings.record))
    if settings.replay:
        return ReplayedRun(suite, settings, load(Path(settings.replay)))
    return Run(suite, settings)


class Runner:
    """Shared and fresh checks run together, then those that run alone, then shutdown, then the watch checks."""

    def __init__(
        self, suite: Suite, settings: Settings, progress: Progress | None = None, *, run: Run | None = None
    ) -> None:
        self.run = run or _run_for(suite, settings)
        self.selection = select(suite, self.run.settings.only, self.run.settings.skip)
        self.checks = [check for check in suite.checks.values() if check.id in self.selection]
        self.outcomes: dict[str, Outcome] = {}
        self._seconds: dict[str, float] = {}
        self._progress = progress
        self._finished = {check.id: anyio.Event() for check in self.checks}
        self._rank = {id: position for position, id in enumerate(suite.checks)}
        self._stop = anyio.CancelScope()
        self._unreachable: Untestable | None = None
        self._cut_short: Outcome | None = None
        self._usage: UsageError | None = None
        self._session: Any = None

    async def report(self) -> Report:
        token = active_secrets.set(self.run.secrets)
        try:
            with Scope(self.run, "session", (-1,)).entered():
                async with self.run.connected():
                    await self._probe()
                    if self._session is not None and not self._unreachable:
                        await self._watch()
        finally:
            active_secrets.reset(token)
        if self._usage:
            raise UsageError(self.run.secrets.redact(str(self._usage)))
        if self.run.settings.record and not self._unreachable:  # an empty recording must not replace a good one
            await save(self.run, self.outcomes, Path(self.run.settings.record))
        stopped = self._unreachable or self._cut_short
        reason = stopped.evidence if stopped and stopped.status is Status.NOT_TESTED else None
        return ReportBuilder(self.run).report(self._reported(stopped), self._seconds, reason)

    async def _probe(self) -> None:
        deadline = self.run.settings.deadline
        probing = [check for check in self.checks if not check.watch]
        self._stop.deadline = anyio.current_time() + deadline
        if all(obstacles := [self.run.obstacle(check) for check in self.checks]):
            self._cut_short = obstacles[0]
            return
        try:
            with self._stop:
                async with AsyncExitStack() as stack:
                    await self.run.serve_target()
                    self._session = await stack.enter_async_context(self.run.suite.session(self.run))
                    async with anyio.create_task_group() as group:
                        for check in probing:
                            if check.isolation is not Isolation.ALONE:
                                group.start_soon(self._judge, check)
                        for check in self.checks:
                            for probe in check.probes:
                                group.start_soon(self._provoke, check, probe)
                    for check in probing:
                        if check.isolation is Isolation.ALONE:
                            await self._judge(check)
        except Exception as error:
            self._cut_short = self._outcome_of(error)
        if self._stop.cancelled_caught and not self._cut_short:
            self._cut_short = NotTested(f"the run reached its overall deadline of {deadline:g} s: raise --deadline")
        await self.run.end_probing()

    async def _watch(self) -> None:
        for check in self.checks:
            if not check.watch:
                self._finished[check.id].set()
        # Those that always run pick up what no other check has claimed, so they go last.
        for check in sorted((check for check in self.checks if check.watch), key=lambda check: check.always):
            with anyio.move_on_after(self.run.settings.timeout):
                await self._judge(check)

    async def _judge(self, check: Check) -> None:
        for need in check.needs:
            await self._finished[need].wait()
        began = anyio.current_time()
        with Scope(self.run, check.id, (1, self._rank[check.id])).entered():
            try:
                answer = self._obstacle(check) or await self._call(check)
                outcome = Passed(answer) if isinstance(answer, str) else answer
            except Exception as error:
                outcome = self._outcome_of(error)
        outcome = self.run.vouched(check, outcome)
        for _, case in [("", outcome), *outcome.cases]:
            if case.status in (Status.FAIL, Status.WARN):
                for exchange in case.exchanges:
                    exchange.is_blamed = True
        self.outcomes[check.id] = outcome
        self._seconds[check.id] = anyio.current_time() - began
        self._finished[check.id].set()
        if self._progress:
            self._progress(len(self.outcomes), len(self.checks), check.id)

    async def _provoke(self, check: Check, probe: Probe) -> None:
        binds = self.run.transport in (check.transports or [self.run.transport])
        if binds and self.run.allows(check.allow) and not self.run.obstacle(check):
            try:
                await probe(self._session)
            except Exception as error:
                if (outcome := self._outcome_of(error)).status is Status.ERROR:
                    self._cut_short = outcome

    async def _call(self, check: Check) -> Outcome | str:
        if check.isolation is Isolation.FRESH:
            async with self._session.fresh() as fresh:
                return await check.judge(fresh)
        return await check.judge(self._session)

    def _obstacle(self, check: Check) -> Outcome | None:
        """Why the check may not run, if there is a reason."""
        if check.transports and self.run.transport not in check.transports:
            return NotApplicable(f"this rule binds only the {' and '.join(check.transports)} transport")
        for need in check.needs:
            before = self.outcomes.get(need, NotTested("it did not finish"))
            status = status_of(self.run.suite.checks[need], before)
            if status is Status.NOT_APPLICABLE:
                return NotApplicable(before.evidence)
            if status is Status.NOT_TESTED:
                return NotTested(before.evidence, owner=before.owner)
            if status in (Status.FAIL, Status.ERROR):
                return NotTested(f"needs {need}, which failed: {before.evidence}")
        self.run.require(check.allow)
        return self.run.obstacle(check)

    def _outcome_of(self, error: BaseException) -> Outcome:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, UsageError):
            self._usage = error
            error = Untestable(str(error))
        if isinstance(error, Untestable):
            self._unreachable = self._unreachable or error
            self._stop.cancel()
        if isinstance(error, Outcome):
            return error
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno}"
        return Crashed(f"Wireproof broke; please report this line: {type(error).__name__}: {error} at {where}")

    def _reported(self, stopped: Outcome | None) -> dict[str, Outcome]:
        reported = {}
        unfinished = stopped or NotTested("the check did not finish in time: raise --timeout")
        for check in self.checks:
            outcome = self.outcomes.get(check.id, unfinished)
            if self._unreachable and outcome.status is Status.NOT_APPLICABLE:
                outcome = self._unreachable  # which of these finished first is chance
            broke = status_of(check, outcome) in (Status.FAIL, Status.ERROR)
            if check.id in self.selection.chosen or (broke and check.id in self.selection.prerequisites):
                reported[check.id] = outcome
        if stopped and stopped.status is Status.ERROR:  # a session that broke while closing must still be heard
            reported[next(iter(reported))] = stopped
        return reported
