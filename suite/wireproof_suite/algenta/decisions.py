"""Logging decisions and executing them to the listener. The policy is read, and never changed."""

from typing import Any, NamedTuple

from wireproof import NotTested, probe, show
from wireproof.rawjson import JsonObject, is_number
from wireproof.wire.exchange import Exchange, succeeded
from wireproof_spec.algenta import schemas
from wireproof_suite.algenta.listener import HOW_TO_REACH, Hook, listener
from wireproof_suite.algenta.session import Blocked, Session, answer_of, id_at

SAFETY_GATES = ("confidence", "risk_floor")
GATES = (*SAFETY_GATES, "idempotency")
SAFE: JsonObject = {"chosen_action": "wireproof test: do nothing", "confidence": 1.0, "risk_p5": 0.0}


class Attempt(NamedTuple):
    """One execution of a decision, to a hook of its own."""

    id: str
    hook: Hook
    exchange: Exchange

    @property
    def claims_delivery(self) -> bool:
        return succeeded(self.exchange) and self.exchange.object.get("execution_status") == "delivered"


async def log(engine: Session, **figures: float) -> str:
    lacking = "an engine that delivers decisions to a webhook"
    try:
        logged = await engine.attempt(
            "POST /v1/decisions", lacking=lacking, json=SAFE | figures, shape=schemas.DECISION
        )
    except Blocked as blocked:
        raise Blocked(blocked.evidence, "needs_infra", blocked.exchanges[0]) from None
    if not (id := id_at(logged.json, "id")):
        raise Blocked("a logged decision has no id: see answer-shapes", "needs_capability", logged)
    return id


async def execute(
    engine: Session, id: str, extra: JsonObject | None = None, hook: Hook | None = None, **options: Any
) -> Attempt:
    hook = hook or (await listener(engine)).hook()
    body = {"webhook_url": hook.url, **(extra or {})}
    exchange = await engine.call("POST /v1/decisions/{id}/execute", id, json=body, shape=schemas.DELIVERY, **options)
    return Attempt(id, hook, exchange)


@probe
async def control(engine: Session) -> Attempt:
    """A delivery that works. Without one, a delivery that did not happen shows nothing."""
    await listener(engine)
    attempt = await execute(engine, await log(engine))
    if not (attempt.hook.arrivals and attempt.claims_delivery):
        status = show(attempt.exchange.object.get("execution_status"))
        raise Blocked(
            f"a safe decision was not delivered to the listener ({answer_of(attempt.exchange)}, execution_status "
            f"{status}, {attempt.hook.arrivals} received): if the engine is in a container or wants HTTPS, "
            f"{HOW_TO_REACH}",
            "needs_infra",
            attempt.exchange,
        )
    return attempt


@probe
async def closable(engine: Session) -> dict[str, dict[str, float]]:
    """The gates that the policy lets a test close, each with the figures that close it and no other."""
    await control(engine)
    lacking = "an execution policy that the key may read"
    policy = (await engine.attempt("GET /v1/execution/policy", lacking=lacking, shape=schemas.POLICY)).object
    least, floor = policy.get("min_confidence"), policy.get("risk_floor")
    gates: dict[str, dict[str, float]] = {}
    if is_number(least) and 0 < least <= 1:
        gates["confidence"] = {"confidence": least / 2}
    if is_number(floor) and 0 <= floor < 1e300:
        gates["risk_floor"] = {"risk_p5": -2.0 * floor - 1}
    if policy.get("allow_reexecution") is False:
        gates["idempotency"] = {}
    return gates


async def first_gate(engine: Session, among: tuple[str, ...] = GATES) -> str:
    gates = await closable(engine)
    if not (gate := next((gate for gate in among if gate in gates), None)):
        raise NotTested(f"the execution policy never closes the {' or '.join(among)} gate: set it so that one can")
    return gate


async def blockable(engine: Session, gate: str) -> str:
    """The id of a decision that this gate must stop."""
    figures = (await closable(engine))[await first_gate(engine, (gate,))]
    return await log(engine, **figures) if figures else (await control(engine)).id


@probe
async def denial(engine: Session, gate: str) -> Attempt:
    return await execute(engine, await blockable(engine, gate))
