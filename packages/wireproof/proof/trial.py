"""One run against one mode, compared with what the mode declares."""

from dataclasses import dataclass

import anyio

from wireproof.outcomes import Site
from wireproof.proof.fast_clock import FastLoop
from wireproof.proof.modes import Mode, evidence_matches
from wireproof.proof.stage import staged
from wireproof.registry import modes_for, suite_for
from wireproof.report import Report
from wireproof.runner import Runner
from wireproof.terms import Status, Verdict


@dataclass(frozen=True)
class Trial:
    protocol: str
    mode: str
    transport: str
    report: Report
    sites: frozenset[Site]  # the lines that built its findings
    problems: list[str]

    def __str__(self) -> str:
        return f"{self.protocol}/{self.mode} on {self.transport}"


def run_trial(protocol: str, name: str, transport: str, *, process: bool = False) -> Trial:
    """`process` goes through the real `serve` command even where the mode does not need it."""
    modes = modes_for(protocol)
    mode = modes.mode(name)

    async def trial() -> Trial:
        async with staged(protocol, mode, transport, process=process) as settings:
            runner = Runner(suite_for(protocol), settings)
            report = await runner.report()
        sites = frozenset(site for outcome in runner.outcomes.values() for site in outcome.sites)
        return Trial(protocol, name, transport, report, sites, discrepancies(mode, report))

    real_time = modes.real_time or mode.process or process
    return anyio.run(trial, backend_options={} if real_time else {"loop_factory": FastLoop})


def discrepancies(mode: Mode, report: Report) -> list[str]:
    """Every way in which a report differs from what the mode declares."""
    declared = {
        id: (status, text)
        for status, texts in ((Status.FAIL, mode.fails), (Status.WARN, mode.warns), (Status.NOT_TESTED, mode.untested))
        for id, text in texts.items()
    }
    problems = [f"{id} is declared, but was not run" for id in declared.keys() - {one.id for one in report.results}]
    for result in report.results:
        got = f"{result.status}: {result.evidence}"
        if result.id not in declared:
            if result.status in (Status.FAIL, Status.WARN, Status.ERROR):
                problems.append(f"{result.id} is not declared, but gave {got}")
            continue
        status, text = declared[result.id]
        if result.status is not status or not evidence_matches(text, result.evidence):
            problems.append(f"{result.id} should give {status} with {text!r}, but gave {got}")
        elif status is Status.FAIL and result.owner is not mode.owner:
            problems.append(f"{result.id} should blame {mode.owner}, but blames {result.owner}")
    if mode.verdict and report.verdict is not mode.verdict:
        problems.append(f"the verdict should be {mode.verdict}, but is {report.verdict}")
    if not mode.verdict and not mode.trips and report.verdict is Verdict.UNTESTED:
        problems.append(f"the run was untested: {report.reason}")
    if not mode.is_honest and not declared:
        problems.append("the mode declares nothing that a run would find")
    return problems
