"""Making agent runs, and the walk through a pause that several checks judge."""

from typing import NamedTuple

from wireproof import gather, probe
from wireproof.rawjson import JsonObject, objects_at
from wireproof.wire.exchange import Exchange, succeeded
from wireproof_spec.algenta import schemas
from wireproof_suite.algenta.session import Blocked, Session, answer_of, id_at

LIST = "GET /v1/agent/runs?limit=50"
READ = "GET /v1/agent/runs/{id}"
CANCEL = "POST /v1/agent/runs/{id}/cancel"

_LINGER_SECONDS = 0.25  # an engine that runs ahead without waiting needs a moment to show it


class AgentRun(NamedTuple):
    id: str
    creation: Exchange


class Pause(NamedTuple):
    """In the order in which they were asked."""

    run: AgentRun
    later: Exchange
    events_before: Exchange
    resumption: Exchange
    approval: Exchange
    events_after: Exchange
    second_approval: Exchange
    events_at_last: Exchange


class Cancelled(NamedTuple):
    run: AgentRun
    cancellation: Exchange
    approval: Exchange


def manual_task(engine: Session) -> JsonObject:
    return {"task": f"Wireproof test {engine.run.token()}: calculate 2 + 3", "approval_mode": "manual"}


async def manual_run(engine: Session) -> AgentRun:
    lacking = "an engine with agent runs, which can pause for approval"
    body = manual_task(engine)
    creation = await engine.attempt("POST /v1/agent/runs", lacking=lacking, json=body, shape=schemas.AGENT_RUN)
    if not (id := id_at(creation.json, "run_id")):
        raise Blocked("a new agent run has no run_id: see answer-shapes", "needs_capability", creation)
    return AgentRun(id, creation)


async def tell(engine: Session, id: str, action: str) -> Exchange:
    return await engine.call(f"POST /v1/agent/runs/{{id}}/{action}", id, json={}, shape=schemas.AGENT_RUN)


async def _events(engine: Session, run: AgentRun) -> Exchange:
    events = await engine.call("GET /v1/agent/runs/{id}/events", run.id, shape=schemas.EVENTS)
    if not succeeded(events):
        raise Blocked(f"reading an agent run's events got {answer_of(events)}", "needs_capability", events)
    return events


def events_in(exchange: Exchange) -> list[JsonObject]:
    return objects_at(exchange.json, "data")


@probe
async def waiting_run(engine: Session) -> AgentRun:
    return await manual_run(engine)


@probe
async def cancelled_run(engine: Session) -> Cancelled:
    run = await manual_run(engine)
    return Cancelled(run, await tell(engine, run.id, "cancel"), await tell(engine, run.id, "approve"))


@probe
async def pause(engine: Session) -> Pause:
    run = await waiting_run(engine)
    await engine.run.http.pause(_LINGER_SECONDS)
    later, before = await gather(engine.call(READ, run.id, shape=schemas.AGENT_RUN), _events(engine, run))
    resumption, approval = await tell(engine, run.id, "resume"), await tell(engine, run.id, "approve")
    after, second_approval = await _events(engine, run), await tell(engine, run.id, "approve")
    return Pause(run, later, before, resumption, approval, after, second_approval, await _events(engine, run))
