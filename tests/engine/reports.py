"""Reports for the tests of what is done with one."""

import sys
from dataclasses import replace
from functools import cache

import pytest

from wireproof import registry
from wireproof.checks import Citation
from wireproof.proof.trial import run_trial
from wireproof.report import ProviderInfo, Report, Result, RunRecord, tally, verdict_of
from wireproof.terms import Allow, EvidenceKind, Level, Owner, Status

PROTOCOLS = [  # webmcp starts Chromium
    pytest.param(name, marks=[pytest.mark.interop] if name == "webmcp" else []) for name in registry.protocols("modes")
]
PYTEST = [sys.executable, "-m", "pytest", "-p", "no:hypothesispytest"]  # that plugin doubles a short session's cost


def broken_mode(protocol):
    """A mode whose only fault is one failure of the provider's, in a check that the others do not depend on."""
    checks = registry.suite_for(protocol).checks
    needed = {need for check in checks.values() for need in check.needs}
    fitting = [
        mode
        for mode in registry.modes_for(protocol).by_name.values()
        if len(mode.fails) == 1 and not (mode.warns or mode.untested or mode.verdict or mode.process)
        if mode.owner in (Owner.PROVIDER, Owner.CONSUMER) and not needed.intersection(mode.fails)
    ]
    return fitting[len(fitting) // 2]


@cache
def broken_report(protocol):
    mode = broken_mode(protocol)
    return run_trial(protocol, mode.name, mode.transports[0]).report


def result(id, status, **members):
    status = Status(status)
    plain = Result(
        id=id,
        status=status,
        level=Level.MUST,
        owner=Owner.PROVIDER if status in (Status.FAIL, Status.WARN) else None,
        evidence=f"what {id} saw",
        evidence_kind=EvidenceKind.FIXTURE,
        expected=None,
        observed=None,
        cases=[],
        spec=Citation("1", "https://spec.example/#one"),
        rerun=f"wireproof run cgp --only {id}",
        duration_ms=1,
        trace=[],
    )
    return replace(plain, **members)


def report(*results, strict=False, reason=None, **members):
    run = RunRecord("0", "2027-01-01T00:00:00Z", 5, "Linux", "x86", "stdio", ProviderInfo(), None, [], Allow.READ, "")
    plain = Report(
        protocol="cgp",
        target="stdio: provider",
        verdict=verdict_of(results, reason),
        reason=reason,
        counts=tally(results),
        run=replace(run, strict=strict),
        results=list(results),
    )
    return replace(plain, **members)


def saved(path, report):
    path.write_text(report.to_json())
    return str(path)
