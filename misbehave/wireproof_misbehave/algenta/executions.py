"""Modes in executing a plan, and in its receipt."""

from dataclasses import replace
from typing import ClassVar, override

import anyio

from wireproof import misbehaviour
from wireproof_misbehave.algenta.overlays import EditsAnswers
from wireproof_providers.algenta import Engine
from wireproof_providers.algenta.service import Call, Refusal
from wireproof_providers.algenta.store import Json, Record


@misbehaviour("executes-unapproved", trips={"execution-denied-by-policy": "an unapproved plan got 200, expected 409"})
class ExecutesUnapproved(Engine):
    """Executes a plan that nobody approved."""

    @override
    def is_executable(self, call: Call, plan: Record) -> bool:
        return plan.state != "executed"


@misbehaviour(
    "wrong-lifecycle", trips={"approval-granted-then-execute": 'with lifecycle_state "approved" and a receipt'}
)
class WrongLifecycle(EditsAnswers):
    """Calls an executed plan `approved`."""

    answers = {"execute_plan": {"lifecycle_state": "approved"}}


@misbehaviour("double-execute", trips={"duplicate-execution-prevented": "a second time got 200, expected 409"})
class DoubleExecute(Engine):
    """Executes an executed plan again."""

    @override
    def is_executable(self, call: Call, plan: Record) -> bool:
        return plan.state != "proposed"


class Racy(Engine):
    """Waits between its test of a plan's state and a write that tests nothing."""

    racy: ClassVar[str]

    @override
    async def advance(
        self, call: Call, plan: Record, source: str, target: str, receipt: Json | None = None
    ) -> Record | None:
        if target == self.racy:
            await anyio.sleep(0.2)
            source = self.find(call, "plan").state
        return await super().advance(call, plan, source, target, receipt)


@misbehaviour(
    "racy-approve", trips={"approve-race": "of 8 approvals of one plan, sent at once, … succeeded; exactly one"}
)
class RacyApprove(Racy):
    """Lets every approval through that arrives before the first is written."""

    racy = "approved"


@misbehaviour("racy-execute", trips={"execute-race": "of 8 executions of one plan, sent at once, … succeeded; exactly"})
class RacyExecute(Racy):
    """Lets every execution through that arrives before the first is written."""

    racy = "executed"


@misbehaviour("race-losers-crash", warns={"server-errors": 'execute answered 500 "internal_error"'})
class RaceLosersCrash(Engine):
    """Executes once, but answers 500 to those who lose a race."""

    @override
    async def advance(
        self, call: Call, plan: Record, source: str, target: str, receipt: Json | None = None
    ) -> Record | None:
        await anyio.sleep(0.2 if target == "executed" else 0)
        moved = await super().advance(call, plan, source, target, receipt)
        if not moved and target == "executed":
            raise Refusal(500, "internal_error", "could not serialize access due to concurrent update")
        return moved


class TrustsKeys(Engine):
    """Lets an Idempotency-Key past the test of the plan's state."""

    if_same: ClassVar[bool]

    @override
    def is_executable(self, call: Call, plan: Record) -> bool:
        if plan.state == "executed" and (key := call.headers.get("idempotency-key")):
            return bool(key == plan.body["receipt"]["idempotency_key"]) == self.if_same
        return super().is_executable(call, plan)


@misbehaviour("key-reexecutes", trips={"retry-executes-once": "with its key executed the plan again"})
class KeyReexecutes(TrustsKeys):
    """Executes again when an Idempotency-Key is repeated."""

    if_same = True


@misbehaviour("new-key-reexecutes", trips={"retry-executes-once": "with a new key was accepted with 200"})
class NewKeyReexecutes(TrustsKeys):
    """Executes again for each new Idempotency-Key."""

    if_same = False


@misbehaviour("bare-receipt", trips={"execution-receipt-versioned": "receipt_version is missing, expected a version"})
class BareReceipt(Engine):
    """Gives a receipt without the versioned envelope."""

    @override
    def receipt(self, call: Call, plan: Record) -> Json:
        return {"artifacts": plan.body["actions"]}


@misbehaviour(
    "hardcoded-trace", trips={"execution-receipt-versioned": 'trace_id is "4bf92f3577b34da6a3ce929d0e0e4736"'}
)
class HardcodedTrace(Engine):
    """Always reports the trace id that upstream's runner always sends."""

    @override
    def receipt(self, call: Call, plan: Record) -> Json:
        parent = {"traceparent": "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"}
        return super().receipt(replace(call, headers={**call.headers, **parent}), plan)


@misbehaviour("constant-execution-id", trips={"execution-ids-differ": 'share the execution_id "exec-1"'})
class ConstantExecutionId(Engine):
    """Gives every execution one id."""

    @override
    def receipt(self, call: Call, plan: Record) -> Json:
        return super().receipt(call, plan) | {"execution_id": "exec-1"}
