"""Modes in the form of answers, and the build that upstream recorded as failing."""

from typing import override

import anyio
from starlette.requests import Request
from starlette.responses import Response

from wireproof import misbehaviour
from wireproof_misbehave.algenta.executions import BareReceipt
from wireproof_misbehave.algenta.overlays import PLAN_HANDLERS, HasFewRoutes
from wireproof_providers.algenta import Engine
from wireproof_providers.algenta.api import Operation, json_response
from wireproof_providers.algenta.service import Call, Refusal
from wireproof_providers.algenta.store import Json

_UNNAMED = {
    "execution-denied-by-policy": 'got 409 "http_error", expected 409 "plan_not_approved"',
    "approval-rejected": 'got 403 "http_error", expected 403 "invalid_nonce"',
    "duplicate-execution-prevented": 'got 409 "http_error", expected 409 "plan_not_approved"',
    "reused-challenge-rejected": 'got 409 "http_error", expected an error "plan_not_approvable"',
    "modified-plan-hash-rejected": 'got 403 "http_error", expected 403 "plan_hash_mismatch"',
}


@misbehaviour("generic-codes", trips=_UNNAMED)
class GenericCodes(Engine):
    """Refuses a plan with the right status, but always with the code `http_error`."""

    @override
    def refuse(self, refusal: Refusal) -> Response:
        if refusal.error["code"].startswith(("plan_", "invalid_nonce")):
            refusal.error["code"] = "http_error"
        return super().refuse(refusal)


@misbehaviour(
    "legacy-build",
    trips={
        **_UNNAMED,
        "execution-receipt-versioned": "receipt_version is missing",
        "audit-export-hash-verifies": "export.json answered 404, expected 200",
    },
)
class LegacyBuild(GenericCodes, BareReceipt, HasFewRoutes):
    """Is the earlier build of upstream's failing run: generic codes, a bare receipt and no audit export."""

    handlers = PLAN_HANDLERS


@misbehaviour("detail-envelope", warns={"error-envelope": "not an `error` object with a code and a message"})
class DetailEnvelope(Engine):
    """Puts a refusal under `detail`, which upstream's runner reads and the SDK does not."""

    @override
    def refuse(self, refusal: Refusal) -> Response:
        return json_response({"detail": refusal.error}, refusal.status)


@misbehaviour("analysis-hangs", trips={"liveness": "analysis-runs"})
class AnalysisHangs(Engine):
    """Never finishes an analysis."""

    @override
    async def analyse(self, call: Call) -> Json:
        await anyio.sleep_forever()
        raise AssertionError


@misbehaviour("silent", trips={"liveness": "no answer within 10 s"})
class Silent(Engine):
    """Accepts connections, and answers nothing."""

    @override
    async def respond(self, operation: Operation, request: Request) -> Response:
        await anyio.sleep_forever()
        raise AssertionError
