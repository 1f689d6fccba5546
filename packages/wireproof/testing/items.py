"""One pytest item per check, all judged by one run."""

import fcntl
import hashlib
import os
import sys
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest
from anyio.from_thread import start_blocking_portal

from wireproof.api import settings_for
from wireproof.baseline import BaselineFile
from wireproof.errors import UsageError
from wireproof.files import write_atomically
from wireproof.registry import suite_for
from wireproof.report import Report, Result
from wireproof.reporters.terminal import Terminal
from wireproof.reporters.wording import spoken
from wireproof.runner import Runner
from wireproof.selection import select
from wireproof.settings import Settings
from wireproof.suite import Suite
from wireproof.targets import TargetLike, as_target
from wireproof.terms import Status
lazy from wireproof.config import named_target, nearest_file
lazy from wireproof.stored import load_report

_CHECK = "wireproof_check"


class WireproofWarning(UserWarning):
    """A check ended in `warn`."""


def conformance(
    protocol: str | Suite | None = None,
    target: TargetLike | None = None,
    *,
    fixture: str | None = None,
    named: str | None = None,
    config_file: str | os.PathLike[str] | None = None,
    baseline: str | os.PathLike[str] | None = None,
    **choices: Any,
) -> Callable[..., None]:
    """A test function with one item per check. Bind it to a name that starts with `test_`.

    target: as for `wireproof.run`: a URL, a command as a list, `App(asgi_app)` or `InProcess(factory)`.
    fixture: the name of a fixture that gives the target, in its place.
    named: a configured target, in place of both protocol and target.
    config_file: where it is named; by default, the nearest configuration beside or above the test's file.
    choices: as for `wireproof.run`.
    """
    if named:
        test_file = Path(sys._getframe(1).f_code.co_filename)
        configured = named_target(named, Path(config_file) if config_file else nearest_file(test_file))
        suite = suite_for(configured.protocol())
        base = configured.settings(suite)
        target, baseline = target or base.target, baseline or configured.baseline
        own = {name: value for name, value in vars(base).items() if name not in ("target", "options")}
        choices = {**own, **base.options, **choices}
    elif protocol is None:
        raise UsageError("conformance() needs a protocol, or named=")
    else:
        suite = suite_for(protocol) if isinstance(protocol, str) else protocol
    shared = _SharedRun(suite, settings_for(suite, target, **choices), fixture, baseline)

    @pytest.mark.parametrize(_CHECK, shared.ids)
    def test(wireproof_check: str, request: pytest.FixtureRequest) -> None:
        _conclude(shared.report(request), wireproof_check, _selected(request))

    return test


class _SharedRun:
    """Made by the first item that needs it, for the items that pytest selected, and once among xdist's workers."""

    def __init__(
        self, suite: Suite, settings: Settings, fixture: str | None, baseline: str | os.PathLike[str] | None
    ) -> None:
        chosen = select(suite, settings.only, settings.skip).chosen
        self.ids = [id for id in suite.checks if id in chosen]
        self._suite = suite
        self._settings = settings
        self._fixture = fixture
        self._baseline = baseline and Path(baseline).absolute()
        self._outcome: Report | UsageError | None = None

    def report(self, request: pytest.FixtureRequest) -> Report:
        if self._outcome is None:
            try:
                self._outcome = self._among_workers(request) if _is_worker(request) else self._run(request)
            except UsageError as error:
                self._outcome = error
        if isinstance(self._outcome, UsageError):
            pytest.fail(f"wireproof: {self._outcome}", pytrace=False)
        return self._outcome

    def _among_workers(self, request: pytest.FixtureRequest) -> Report:
        folder: Path = request.getfixturevalue("tmp_path_factory").getbasetemp().parent
        test = f"{request.node.parent.nodeid}::{request.node.originalname}"
        path = folder / f"wireproof-{hashlib.sha256(test.encode()).hexdigest()[:16]}.json"
        with path.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not path.exists():
                write_atomically(path, self._run(request).to_json())
        return load_report(path)

    def _run(self, request: pytest.FixtureRequest) -> Report:
        suite, settings, selected = self._suite, self._settings, _selected(request)
        update = request.config.getoption("--wireproof-update-baseline", False)
        baseline = BaselineFile(self._baseline, suite, update=update) if self._baseline else None
        if set(selected) != set(self.ids):
            settings = replace(settings, only=selected)
        if self._fixture:
            settings = replace(settings, target=as_target(request.getfixturevalue(self._fixture), suite.transports))

        async def run() -> Report:
            return await Runner(suite, settings).report()

        with start_blocking_portal() as portal:  # another plugin may keep an event loop running in this thread
            report = portal.call(run)
        return baseline.settle(report) if baseline else report


def _is_worker(request: pytest.FixtureRequest) -> bool:
    return hasattr(request.config, "workerinput")


def _selected(request: pytest.FixtureRequest) -> list[str]:
    items: list[Any] = request.session.items
    return [item.callspec.params[_CHECK] for item in items if getattr(item, "function", None) is request.function]


def _conclude(report: Report, id: str, selected: list[str]) -> None:
    """The items of a run all pass, skip or xfail exactly when `report.passed`."""
    judged = {result.id: result for result in report.results}
    if id not in judged:
        pytest.skip("not tested: the recording was made without this check")
    result, is_last = judged[id], id == [one for one in selected if one in judged][-1]
    broken = [*report.having(Status.ERROR), *report.unexpected]
    if result.status is Status.NOT_TESTED and (why := report.reason or report.cut_short):
        pytest.fail(f"untested: {why}", pytrace=False)
    if result in broken:
        pytest.fail(_explained(report, [result]), pytrace=False)
    if result in report.stale:
        pytest.fail(f"{id} now passes: drop it from the baseline, as --wireproof-update-baseline does", pytrace=False)
    # A prerequisite, or a check that always runs, may have no item of its own.
    unheard = [one for one in broken if one.id not in selected]
    if unheard and (is_last or result.status is Status.NOT_TESTED):
        pytest.fail(_explained(report, unheard), pytrace=False)
    if is_last and report.exit_code == 2:
        pytest.fail(f"untested: {report.reason or report.cut_short}", pytrace=False)

    if known := report.known(result):
        pytest.xfail(f"{known.reason or 'known'}: {result.evidence}")
    if result.status is Status.WARN:
        warnings.warn_explicit(f"{id}: {result.evidence}", WireproofWarning, report.protocol, 0)  # no line is at fault
    elif result.status is Status.FAIL:
        pytest.skip(f"not the provider's fault ({result.owner}): {result.evidence}")
    elif result.status is not Status.PASS:
        pytest.skip(f"{spoken(result.status)}: {result.evidence}")


def _explained(report: Report, results: list[Result]) -> str:
    return "\n".join(line for result in results for line in Terminal(report, coloured=False).finding(result))
