"""Turning outcomes into a report. Every string passes through here, and leaves redacted and inert."""

import platform
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from wireproof import __version__, limits
from wireproof.checks import Check
from wireproof.context import Run
from wireproof.outcomes import Outcome
from wireproof.report import Case, ProviderInfo, Report, Result, RunRecord, TraceEntry, tally, verdict_of
from wireproof.reporters.marks import offending_spans
from wireproof.rerun import Rerun
from wireproof.terms import WORST_FIRST, EvidenceKind, Level, Owner, Status, Verdict
from wireproof.text import clip, inert
from wireproof.wire.exchange import OPAQUE, Exchange, Message

_FINDINGS = (Status.FAIL, Status.WARN)


def status_of(check: Check, outcome: Outcome) -> Status:
    """Only a MUST can fail."""
    return Status.WARN if outcome.status is Status.FAIL and check.level is not Level.MUST else outcome.status


def _around_the_fault(body: str, outcome: Outcome) -> str:
    """A long body without its middle, where the offending value would otherwise fall beyond the cut."""
    spans = offending_spans(body, outcome.observed, outcome.expected, outcome.evidence)
    if not spans or spans[0][0] < limits.TRACE_CHARS // 2:
        return body
    return f"{body[: limits.TRACE_CHARS // 8]} … {body[spans[0][0] - limits.TRACE_CHARS // 4 :]}"


class ReportBuilder:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.rerun = Rerun(run.suite, run.given, run.secrets)

    def report(self, outcomes: Mapping[str, Outcome], seconds: Mapping[str, float], reason: str | None) -> Report:
        run = self.run
        results = [self.result(run.suite.checks[id], outcome, seconds.get(id, 0)) for id, outcome in outcomes.items()]
        cut_short = self.data(reason)
        reason = reason or next((one.evidence for one in results if one.core and one.status is Status.NOT_TESTED), None)
        verdict = verdict_of(results, reason)
        return Report(
            protocol=run.suite.name,
            target=self.text(run.label),
            verdict=verdict,
            reason=self.text(reason) if reason and verdict is Verdict.UNTESTED else None,
            cut_short=cut_short,
            counts=tally(results),
            run=RunRecord(
                wireproof=__version__,
                started=datetime.fromtimestamp(run.started, UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
                duration_ms=round(run.elapsed() * 1000),
                os=platform.system(),
                arch=platform.machine(),
                transport=run.transport,
                provider=ProviderInfo(self.data(run.provider_name), self.data(run.provider_version)),
                source_revision=self.data(run.source_revision),
                revisions=self.data(run.revisions),
                allow=run.settings.allow,
                command=inert(self.rerun.line(run.settings.only, run.settings.skip)),
                strict=run.settings.strict,
                seed=run.seed,
            ),
            results=results,
            notes=self.data(run.notes),
            details=self.data(run.details),
        )

    def result(self, check: Check, outcome: Outcome, seconds: float) -> Result:
        status = status_of(check, outcome)
        is_finding = status in _FINDINGS
        exchanges = outcome.exchanges[-limits.TRACE_EXCHANGES :] if status is not Status.PASS else []
        return Result(
            id=check.id,
            status=status,
            level=check.level,
            owner=outcome.owner or (Owner.HARNESS if status is Status.ERROR else None),
            evidence=self.text(outcome.evidence),
            evidence_kind=self.evidence_kind(outcome.kind or check.kind),
            expected=self.data(outcome.expected),
            observed=self.data(outcome.observed),
            cases=self.cases(check, outcome),
            spec=check.spec,
            rerun=inert(self.rerun.line([check.id])),
            duration_ms=round(seconds * 1000),
            trace=[self.trace_entry(exchange, outcome) for exchange in exchanges],
            rule=check.rule,
            fix=check.fix if is_finding else None,
            group=check.group,
            core=check.core,
            stderr=self.stderr(exchanges) if is_finding else [],
            details=self.data(outcome.details),
        )

    def evidence_kind(self, claimed: EvidenceKind | None) -> EvidenceKind:
        if self.run.is_fixture and claimed is not EvidenceKind.STATIC:
            return EvidenceKind.FIXTURE
        return claimed or EvidenceKind.PROTOCOL

    def cases(self, check: Check, outcome: Outcome) -> list[Case]:
        cases = outcome.cases
        if len(cases) > limits.CASES:
            cases = sorted(cases, key=lambda case: WORST_FIRST.index(case[1].status))[: limits.CASES]
        return [Case(self.text(name), status_of(check, case), self.text(case.evidence)) for name, case in cases]

    def trace_entry(self, exchange: Exchange, outcome: Outcome) -> TraceEntry:
        return TraceEntry(
            request=self.message(exchange.request, withheld=False),
            reply=self.message(exchange.reply, withheld=OPAQUE in exchange.tags, outcome=outcome),
            failure=self.data(exchange.failure),
        )

    def message(self, message: Message | None, *, withheld: bool, outcome: Outcome | None = None) -> str | None:
        if message is None:
            return None
        body = message.body[: limits.MIB].decode(errors="backslashreplace").rstrip("\n")
        if withheld and body:
            body = f"({len(message.body)} bytes withheld: they may hold secrets)"
        elif outcome and outcome.observed and len(body) > limits.TRACE_CHARS // 2:
            body = _around_the_fault(self.run.secrets.redact(body), outcome)
        headers = "; ".join(f"{name}: {value}" for name, value in message.telling_headers())
        parts = [message.start, f"[{headers}]" if headers else "", body]
        return self.text(" ".join(filter(None, parts)), limits.TRACE_CHARS)

    def stderr(self, exchanges: list[Exchange]) -> list[str]:
        return [self.text(line, 300) for line in self.run.stderr_lines(self.run.stderr_near(exchanges))]

    def text(self, text: str, limit: int = limits.EVIDENCE_CHARS) -> str:
        return clip(inert(self.run.secrets.redact(text[: 4 * limit])), limit)

    def data(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, Mapping):
            return {self.text(str(name)): self.data(member) for name, member in value.items()}
        if isinstance(value, list | tuple):
            return [self.data(item) for item in value]
        return value
