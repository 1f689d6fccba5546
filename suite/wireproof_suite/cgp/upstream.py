"""The report of upstream's `contextgraph-inspect --json`."""

import json

from wireproof import Report, Status

CHECKS = (
    "handshake",
    "consent-scope",
    "frame-validity",
    "verify-honesty",
    "budget-honesty",
    "as-of-temporal",
    "kinds-filter",
    "anchor-relevance",
    "provenance-fixture-consistency",
    "shutdown-clean",
    "malformed-input-tolerance",
    "embedding-fingerprint",
    "correlation",
    "attestation",
)


def render(report: Report) -> str:
    """Upstream has three statuses. A warning fails only under --strict, and an untested run never looks clean."""
    statuses = {
        Status.PASS: "pass",
        Status.WARN: "fail" if report.run.strict else "pass",
        Status.NOT_APPLICABLE: "skipped",
        Status.NOT_TESTED: "fail" if report.run.strict else "skipped",
    }
    checks = [
        {
            "name": result.id,
            "status": "fail"
            if result.core and result.status is Status.NOT_TESTED
            else statuses.get(result.status, "fail"),
            "evidence": ("warning: " if result.status is Status.WARN else "") + result.evidence,
        }
        for result in report.results
    ]
    return json.dumps({"target": report.target, "checks": checks}, indent=2) + "\n"
