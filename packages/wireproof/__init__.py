"""Wireproof: does a provider keep its protocol, what broke, and whose fault is it?

Names load on first use, so that a command imports only what it needs.
"""

lazy from wireproof.api import run, run_async
lazy from wireproof.baseline import Baseline
lazy from wireproof.cases import Cases, each
lazy from wireproof.checks import Isolation, Spec, check
lazy from wireproof.context import Run
lazy from wireproof.errors import UsageError
lazy from wireproof.liveness import judge_liveness
lazy from wireproof.options import option
lazy from wireproof.outcomes import Concern, NotApplicable, NotTested, Outcome, Passed, Untestable, Violation
lazy from wireproof.probes import gather, probe
lazy from wireproof.proof.modes import Modes, misbehaviour, variant
lazy from wireproof.report import Report, Result
lazy from wireproof.settings import Settings
lazy from wireproof.stored import load_report
lazy from wireproof.suite import Export, Suite
lazy from wireproof.targets import App, Command, InProcess, LocalPath, Url
lazy from wireproof.terms import Allow, EvidenceKind, Level, Owner, Status, Verdict
lazy from wireproof.text import count, show

__version__ = "0.1.0"
__all__ = [
    "Allow",
    "App",
    "Baseline",
    "Cases",
    "Command",
    "Concern",
    "EvidenceKind",
    "Export",
    "InProcess",
    "Isolation",
    "Level",
    "LocalPath",
    "Modes",
    "NotApplicable",
    "NotTested",
    "Outcome",
    "Owner",
    "Passed",
    "Report",
    "Result",
    "Run",
    "Settings",
    "Spec",
    "Status",
    "Suite",
    "Untestable",
    "Url",
    "UsageError",
    "Verdict",
    "Violation",
    "check",
    "count",
    "each",
    "gather",
    "judge_liveness",
    "load_report",
    "misbehaviour",
    "option",
    "probe",
    "run",
    "run_async",
    "show",
    "variant",
]
