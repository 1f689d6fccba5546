"""The report of upstream's `ojcp-conformance test --json`."""

import json
from typing import Any

from wireproof import Report, Result, Status

CHECKS = (
    "manifest-valid",
    "manifest-has-version",
    "manifest-has-tools",
    "manifest-has-search-jobs",
    "manifest-has-mcp-endpoint",
    "mcp-endpoint-reachable",
    "search-jobs-returns-jobs",
    "search-jobs-valid-schema",
    "get-job-detail-returns-job",
    "begin-application-returns-session",
    "fit-score-absent-without-candidate-context",
    "candidate-context-accepted",
    "fit-score-valid",
    "candidate-context-over-scope-not-rejected",
)


def render(report: Report) -> str:
    results = [_result(result, report.run.strict) for result in report.results]
    counts = {status: sum(one["status"] == status for one in results) for status in ("passed", "failed", "skipped")}
    return json.dumps({"target": report.target, **counts, "results": results}, indent=2) + "\n"


def _result(result: Result, strict: bool) -> dict[str, Any]:
    """Upstream has three statuses. A warning fails only under --strict, and an untested run never looks clean."""
    status = {
        Status.PASS: "passed",
        Status.WARN: "failed" if strict else "passed",
        Status.NOT_APPLICABLE: "skipped",
        Status.NOT_TESTED: "failed" if strict or result.core else "skipped",
    }.get(result.status, "failed")
    message = ("warning: " if result.status is Status.WARN else "") + result.evidence
    errors = {"errors": result.details["errors"]} if "errors" in result.details else {}
    return {"test": result.id, "status": status, "message": message, **errors}
