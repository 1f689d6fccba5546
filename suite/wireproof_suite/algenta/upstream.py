"""Upstream's twelve scenarios, and the two files that it keeps of a run."""

import json
from collections import Counter
from typing import NamedTuple

from wireproof import Report, Status, UsageError, Verdict
from wireproof.rawjson import Json, JsonObject


class Scenario(NamedTuple):
    number: int
    key: str
    title: str
    need: str = "needs_infra"  # what is said to be missing when it is blocked, unless its check knows better

    @property
    def id(self) -> str:
        return self.key.replace("_", "-")


SCENARIOS = (
    Scenario(1, "read_only_recommendation", "Successful read-only recommendation"),
    Scenario(2, "execution_denied_by_policy", "Execution denied by policy (409 named gate)"),
    Scenario(3, "execution_paused_for_approval", "Execution paused for approval", "needs_capability"),
    Scenario(4, "approval_granted_then_execute", "Approval granted, execution resumed"),
    Scenario(5, "approval_rejected", "Approval rejected"),
    Scenario(6, "duplicate_execution_prevented", "Duplicate execution prevented"),
    Scenario(7, "reused_challenge_rejected", "Expired / reused approval rejected"),
    Scenario(8, "modified_plan_hash_rejected", "Modified plan_hash rejected"),
    Scenario(9, "upstream_timeout_typed_retryable", "Upstream timeout surfaces as a typed retryable error"),
    Scenario(10, "execution_receipt_versioned", "Successful execution receipt (versioned envelope)"),
    Scenario(11, "audit_export_hash_verifies", "Audit export whose X-Content-SHA256 verifies"),
    Scenario(12, "replay_is_deterministic", "Replay produces the same deterministic result"),
)
_OUTCOMES = {Status.PASS: "PASS", Status.WARN: "PASS", Status.FAIL: "FAIL", Status.ERROR: "FAIL"}


def recorded(detail: str, /, **evidence: Json) -> JsonObject:
    """The `details` of a scenario's outcome: what upstream's runner would have written of it."""
    return {"detail": detail, "evidence": evidence}


def render_evidence(report: Report) -> str:
    rows = _rows(report)
    engine = report.details.get("engine", report.target)
    return _text({"engine": engine, "adapter": "direct", **_totals(rows), "total": len(rows), "results": rows})


def render_expected(report: Report) -> str:
    if report.verdict is Verdict.UNTESTED:  # it would replace a real record with an empty one
        raise UsageError(f"no expected outcomes were written, because nothing was observed: {report.reason}")
    rows, run = _rows(report), report.run
    provenance = {
        "engine_config": None,
        "engine_git_sha": run.source_revision,
        "engine_version": run.provider.version,
        "how_to_reproduce": run.command,
        "note": "Generated from a live run. Run it again instead of editing this file.",
        "recorded_from": f"{report.target}, by Wireproof {run.wireproof}",
    }
    return _text(
        {
            "_provenance": provenance,
            "expected_outcomes": {row["key"]: {"outcome": row["outcome"], "status": row["status"]} for row in rows},
            "named_error_codes": {row["key"]: row["evidence"]["code"] for row in rows if "code" in row["evidence"]},
            "totals": _totals(rows),
        }
    )


def _rows(report: Report) -> list[JsonObject]:
    return [{"number": one.number, "key": one.key, "title": one.title, **_row(report, one)} for one in SCENARIOS]


def _row(report: Report, scenario: Scenario) -> JsonObject:
    result = next((one for one in report.results if one.id == scenario.id), None)
    if result is None:
        return {"outcome": "BLOCKED", "status": scenario.need, "detail": "not selected", "evidence": {}}
    # Upstream fails what it cannot reach, so an untested run never looks clean.
    outcome = _OUTCOMES.get(result.status, "FAIL" if report.verdict is Verdict.UNTESTED else "BLOCKED")
    return {
        "outcome": outcome,
        "status": result.details.get("need", scenario.need) if outcome == "BLOCKED" else "exercisable",
        "detail": result.details.get("detail", result.evidence),
        "evidence": result.details.get("evidence", {}),
    }


def _totals(rows: list[JsonObject]) -> JsonObject:
    outcomes = Counter(row["outcome"] for row in rows)
    return {"passed": outcomes["PASS"], "failed": outcomes["FAIL"], "blocked": outcomes["BLOCKED"]}


def _text(document: JsonObject) -> str:
    return json.dumps(document, indent=2, sort_keys=True) + "\n"
