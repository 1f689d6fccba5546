"""Wireproof: does a provider keep its protocol, what broke, and whose fault is it?

Names load on first use, so that a command imports only what it needs.
"""

from importlib import import_module

__version__ = "0.1.0"

TYPE_CHECKING = False  # importing typing would double the time of `wireproof --version`
if TYPE_CHECKING:
    from wireproof.api import run as run
    from wireproof.api import run_async as run_async
    from wireproof.baseline import Baseline as Baseline
    from wireproof.cases import Cases as Cases
    from wireproof.cases import each as each
    from wireproof.checks import Isolation as Isolation
    from wireproof.checks import Spec as Spec
    from wireproof.checks import check as check
    from wireproof.context import Run as Run
    from wireproof.errors import UsageError as UsageError
    from wireproof.liveness import judge_liveness as judge_liveness
    from wireproof.options import option as option
    from wireproof.outcomes import Concern as Concern
    from wireproof.outcomes import NotApplicable as NotApplicable
    from wireproof.outcomes import NotTested as NotTested
    from wireproof.outcomes import Outcome as Outcome
    from wireproof.outcomes import Passed as Passed
    from wireproof.outcomes import Untestable as Untestable
    from wireproof.outcomes import Violation as Violation
    from wireproof.probes import gather as gather
    from wireproof.probes import probe as probe
    from wireproof.proof.modes import Modes as Modes
    from wireproof.proof.modes import misbehaviour as misbehaviour
    from wireproof.proof.modes import variant as variant
    from wireproof.report import Report as Report
    from wireproof.report import Result as Result
    from wireproof.settings import Settings as Settings
    from wireproof.stored import load_report as load_report
    from wireproof.suite import Export as Export
    from wireproof.suite import Suite as Suite
    from wireproof.targets import App as App
    from wireproof.targets import Command as Command
    from wireproof.targets import InProcess as InProcess
    from wireproof.targets import LocalPath as LocalPath
    from wireproof.targets import Url as Url
    from wireproof.terms import Allow as Allow
    from wireproof.terms import EvidenceKind as EvidenceKind
    from wireproof.terms import Level as Level
    from wireproof.terms import Owner as Owner
    from wireproof.terms import Status as Status
    from wireproof.terms import Verdict as Verdict
    from wireproof.text import count as count
    from wireproof.text import show as show

_EXPORTS = {
    "api": "run run_async",
    "baseline": "Baseline",
    "cases": "Cases each",
    "checks": "Isolation Spec check",
    "context": "Run",
    "errors": "UsageError",
    "liveness": "judge_liveness",
    "options": "option",
    "outcomes": "Concern NotApplicable NotTested Outcome Passed Untestable Violation",
    "probes": "gather probe",
    "proof.modes": "Modes misbehaviour variant",
    "report": "Report Result",
    "settings": "Settings",
    "stored": "load_report",
    "suite": "Export Suite",
    "targets": "App Command InProcess LocalPath Url",
    "terms": "Allow EvidenceKind Level Owner Status Verdict",
    "text": "count show",
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name):
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'wireproof' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"wireproof.{_MODULE_OF[name]}"), name)
        return globals()[name]
