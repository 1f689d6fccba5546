"""Making plans, and the walks through their states that several checks judge."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from wireproof import NotTested, Untestable, probe
from wireproof.rawjson import Json, JsonObject, text_at
from wireproof.wire.exchange import Exchange, succeeded
from wireproof_suite.algenta.options import KEY
from wireproof_suite.algenta.session import Session, answer_of, id_at, require

CREATE_CASE = "POST /v1/decision-cases"
APPROVE = "POST /v1/decision-plans/{id}/approve"
EXECUTE = "POST /v1/decision-plans/{id}/execute"
_ANALYSE = "POST /v1/decision-cases/{id}/analysis-runs"
_PROPOSE = "POST /v1/analysis-runs/{id}/action-plans"


class NoPlan(NotTested):
    def __init__(self, problem: str, expected: str, exchange: Exchange) -> None:
        super().__init__("no plan could be made: see read-only-recommendation and server-errors", exchange=exchange)
        self.problem = problem
        self.wanted = expected


@dataclass(frozen=True)
class Plan:
    engine: Session
    id: str
    hash: str
    nonce: Json
    proposal: Exchange

    @property
    def challenge(self) -> JsonObject:
        return {"plan_hash": self.hash, "nonce": self.nonce}

    async def approve(self, body: JsonObject | None = None, **options: Any) -> Exchange:
        return await self.engine.call(APPROVE, self.id, json=body or self.challenge, **options)

    async def execute(self, **options: Any) -> Exchange:
        return await self.engine.call(EXECUTE, self.id, **options)


def case_for(label: str, hours: int = 40) -> JsonObject:
    """The input that upstream's runner uses, which a real engine is known to take."""
    columns = ("account_id", "name", "arr", "health_score", "segment")
    rows = [("A1", "BigCo", 500_000, 40, "standard"), ("A5", "KeyStrategic", 90_000, 50, "strategic")]
    return {
        "pack_id": "renewal_capacity_allocation",
        "title": f"wireproof test: {label}",
        "pack_input": {
            "accounts": [dict(zip(columns, row, strict=True), renewal_date="2026-08-01") for row in rows],
            "capacity": {"total_hours": hours},
            "constraints": {"strategic_min_hours": 4, "allocation_step_hours": 1},
            "horizon_days": 90,
        },
    }


async def fresh_plan(engine: Session, label: str, hours: int = 40) -> Plan:
    return await _plan_for(engine, await engine.call(CREATE_CASE, json=case_for(label, hours)))


async def _plan_for(engine: Session, case: Exchange) -> Plan:
    analysis = await engine.call(_ANALYSE, _issued(CREATE_CASE, case, "case_id", 200, 201), json={})
    proposal = await engine.call(_PROPOSE, _issued(_ANALYSE, analysis, "run_id", 200, 201, 202))
    id, plan_hash, nonce = (_issued(_PROPOSE, proposal, name, 200, 201) for name in ("plan_id", "plan_hash", "nonce"))
    conceal(engine, nonce)
    return Plan(engine, id, plan_hash, proposal.object["nonce"], proposal)


def conceal(engine: Session, nonce: str) -> None:
    if len(nonce) >= 16:  # a shorter one would blank out ordinary text
        engine.run.secrets.add(nonce)


def _issued(route: str, exchange: Exchange, member: str, *statuses: int) -> str:
    if exchange.status not in statuses:
        raise NoPlan(f"{route} answered {answer_of(exchange)}", " or ".join(map(str, statuses)), exchange)
    if not (value := id_at(exchange.json, member)):
        raise NoPlan(f"{route} answered without a {member}", f"a non-empty {member}", exchange)
    return value


class Twice(NamedTuple):
    plan: Plan
    first: Exchange
    second: Exchange


class Refused(NamedTuple):
    approval: Exchange
    execution: Exchange


class Keyed(NamedTuple):
    plan: Plan
    execution: Exchange
    trace_id: str
    key: str


@probe
async def first_case(engine: Session) -> Exchange:
    case = await engine.call(CREATE_CASE, json=case_for("approved and executed"))
    if case.status in (401, 403):
        raise Untestable(f"the engine refused {KEY} with {answer_of(case)}", exchange=case)
    return case


@probe
async def first_plan(engine: Session) -> Plan:
    return await _plan_for(engine, await first_case(engine))


@probe
async def first_approval(engine: Session) -> Exchange:
    return await (await first_plan(engine)).approve()


@probe
async def first_execution(engine: Session) -> Exchange:
    approval = await first_approval(engine)
    require(succeeded(approval), "a right approval is not accepted", "approval-granted-then-execute")
    return await (await first_plan(engine)).execute()


async def require_execution(engine: Session) -> Exchange:
    execution = await first_execution(engine)
    require(succeeded(execution), "an approved plan is not executed", "approval-granted-then-execute")
    return execution


@probe
async def executed_twice(engine: Session) -> Twice:
    plan = await first_plan(engine)
    return Twice(plan, await require_execution(engine), await plan.execute())


@probe
async def approved_twice(engine: Session) -> Twice:
    plan = await fresh_plan(engine, "approved twice")
    return Twice(plan, await plan.approve(), await plan.approve())


@probe
async def unapproved_execution(engine: Session) -> Exchange:
    return await (await fresh_plan(engine, "never approved")).execute()


@probe
async def wrong(engine: Session, member: str) -> Refused:
    """An approval with one member wrong, as upstream spoils it, and then an attempt to execute."""
    plan = await fresh_plan(engine, f"wrong {member}")
    approval = await plan.approve(plan.challenge | {member: "b" * 16 if member == "nonce" else "0" * 64})
    return Refused(approval, await plan.execute())


@probe
async def keyed_execution(engine: Session) -> Keyed:
    plan, token = await fresh_plan(engine, "traced"), engine.run.token
    if not succeeded(approval := await plan.approve()):
        raise NotTested(f"a right approval got {answer_of(approval)}: see approval-granted-then-execute")
    trace_id, key = token(32), f"wireproof-{token()}"
    headers = {"traceparent": f"00-{trace_id}-{token(16)}-01", "idempotency-key": key}
    return Keyed(plan, await plan.execute(headers=headers), trace_id, key)


async def require_gate(engine: Session) -> None:
    """Only where an unapproved plan is refused does an execution show that a plan was approved."""
    execution = await unapproved_execution(engine)
    require(not succeeded(execution), "even an unapproved plan is executed", "execution-denied-by-policy")


async def require_single_execution(engine: Session) -> None:
    twice = await executed_twice(engine)
    require(not succeeded(twice.second), "even a plain repeat is executed", "duplicate-execution-prevented")


async def require_single_approval(engine: Session) -> None:
    twice = await approved_twice(engine)
    require(succeeded(twice.first), "a right approval is not accepted", "approval-granted-then-execute")
    require(not succeeded(twice.second), "even a plain repeat is approved", "reused-challenge-rejected")


async def require_checked(engine: Session, member: str) -> None:
    owner = "approval-rejected" if member == "nonce" else "modified-plan-hash-rejected"
    require(not succeeded((await wrong(engine, member)).approval), f"any {member} is accepted", owner)
    require(succeeded(await first_approval(engine)), "no approval is accepted", "approval-granted-then-execute")


def execution_id(execution: Exchange) -> str | None:
    return text_at(execution.json, "receipt", "execution_id")
