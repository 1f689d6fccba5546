"""Modes in the audit trail."""

from typing import override

from starlette.responses import Response

from wireproof import Verdict, misbehaviour
from wireproof_misbehave.algenta.overlays import HasFewRoutes
from wireproof_providers.algenta import Engine
from wireproof_providers.algenta.service import Call
from wireproof_providers.algenta.store import Json, Record


@misbehaviour("tampered-audit", trips={"audit-export-hash-verifies": "bytes of the export hash to"})
class TamperedAudit(Engine):
    """Changes the export after hashing it."""

    @override
    async def export_audit_logs(self, call: Call) -> Response:
        response = await super().export_audit_logs(call)
        response.body = bytes(response.body).replace(b"success", b"failure", 1)
        return response


@misbehaviour("wrong-row-count", warns={"audit-export-content": 'and X-Audit-Export-Rows is "0"'})
class WrongRowCount(Engine):
    """Says that the export has no rows."""

    @override
    async def export_audit_logs(self, call: Call) -> Response:
        response = await super().export_audit_logs(call)
        response.headers["X-Audit-Export-Rows"] = "0"
        return response


@misbehaviour(
    "recorded-build",
    warns={"audit-export-content": "the export's 0 rows do not name it"},
    untested={
        "execution-paused-for-approval": "POST /v1/agent/runs answered 404",
        "upstream-timeout-typed-retryable": "POST /v1/decisions answered 404",
        "replay-is-deterministic": "POST /v1/simulate answered 404",
    },
    verdict=Verdict.INCOMPLETE,
)
class RecordedBuild(HasFewRoutes):
    """Is the engine of upstream's passing run: only the routes that the runner uses, and an empty export."""

    @override
    def exported_rows(self, call: Call) -> list[Json]:
        return []


@misbehaviour("plans-unaudited", warns={"audit-export-content": "was approved and executed, but the export's"})
class PlansUnaudited(Engine):
    """Audits everything but cases and plans."""

    @override
    def audit(self, call: Call, record: Record, what: str) -> None:
        if record.kind not in ("case", "plan"):
            super().audit(call, record, what)


@misbehaviour("agent-runs-unaudited", trips={"audit-records-actions": "the audit log has no newer entry"})
class AgentRunsUnaudited(Engine):
    """Audits everything but agent runs."""

    @override
    def audit(self, call: Call, record: Record, what: str) -> None:
        if record.kind != "agent_run":
            super().audit(call, record, what)


@misbehaviour(
    "empty-audit",
    trips={"audit-records-actions": "no newer entry; its total is 0"},
    warns={"audit-export-content": "the export's 0 rows do not name it"},
)
class EmptyAudit(Engine):
    """Audits nothing."""

    @override
    def audit(self, call: Call, record: Record, what: str) -> None:
        pass


@misbehaviour("rewrites-audit", warns={"audit-append-only": 'has changed in ["timestamp"]'})
class RewritesAudit(Engine):
    """Stamps every entry anew each time that the log is read."""

    @override
    async def get_audit_logs(self, call: Call) -> Json:
        page = await super().get_audit_logs(call)
        return page | {"entries": [entry | {"timestamp": self.now()} for entry in page["entries"]]}


@misbehaviour("drops-audit-rows", warns={"audit-append-only": "has gone"})
class DropsAuditRows(Engine):
    """Keeps only the five newest entries."""

    @override
    async def get_audit_logs(self, call: Call) -> Json:
        page = await super().get_audit_logs(call)
        return page | {"entries": page["entries"][:5], "total": 5, "pages": 1}
