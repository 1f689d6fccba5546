"""Reading the audit trail."""

import hashlib
import json

from starlette.responses import Response

from wireproof_providers.algenta.service import Call, Service, paging
from wireproof_providers.algenta.store import Json
from wireproof_spec.algenta.models import Page


class AuditLog(Service):
    async def get_audit_logs(self, call: Call) -> Json:
        org, page = call.caller.org, call.parse(Page)
        offset = (page.page - 1) * page.limit
        entries = self.store.read(org, "audit", newest_first=True, limit=page.limit, offset=offset)
        return {"entries": entries, **paging(page, self.store.length(org, "audit"))}

    async def export_audit_logs(self, call: Call) -> Response:
        rows = self.exported_rows(call)
        body = json.dumps(rows).encode()
        headers = {"X-Content-SHA256": hashlib.sha256(body).hexdigest(), "X-Audit-Export-Rows": str(len(rows))}
        return Response(body, media_type="application/json", headers=headers)

    def exported_rows(self, call: Call) -> list[Json]:
        return self.store.read(call.caller.org, "audit")
