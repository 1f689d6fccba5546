"""The policy's gates between a decision and its webhook."""

from wireproof import Isolation, Outcome, Violation, each, show
from wireproof.rawjson import dig, text_at
from wireproof.wire.exchange import succeeded
from wireproof_suite.algenta import decisions
from wireproof_suite.algenta.decisions import GATES, SAFETY_GATES, Attempt
from wireproof_suite.algenta.judging import any_refusal, named_refusal
from wireproof_suite.algenta.session import Session, answer_of, require
from wireproof_suite.algenta.spec import SDK, probe_check


async def refused_denial(engine: Session, gate: str) -> Attempt:
    attempt = await decisions.denial(engine, gate)
    require(not succeeded(attempt.exchange), f"the {gate} gate does not hold", "decision-gates")
    return attempt


@probe_check(
    "decision-gates",
    spec=SDK,
    replayable=False,
    fix="Refuse with 409, `error.code` `execution_blocked_<gate>` and `error.gate`.",
)
async def decision_gates(engine: Session) -> Outcome:
    """A decision that the execution policy forbids is refused with 409, and the gate is named.

    Reads the policy, and closes one gate at a time: too little confidence, too much risk, a second execution.
    """

    async def judge(gate: str) -> Outcome:
        exchange = (await decisions.denial(engine, gate)).exchange
        passed = named_refusal(f"a decision behind the {gate} gate", exchange, 409, f"execution_blocked_{gate}")
        if (named := dig(exchange.json, "error", "gate") or dig(exchange.json, "detail", "gate")) != gate:
            raise Violation(
                f"the refusal at the {gate} gate has error.gate {show(named)}, expected {show(gate)}: "
                "no framework sees it as a denial",
                expected=show(gate),
                observed=show(named),
                exchange=exchange,
            )
        return passed

    closable = await decisions.closable(engine)
    return (await each(GATES, judge)).conclude(f"refused by name: {', '.join(closable)}", any_pass=True)


@probe_check(
    "denial-delivers-nothing",
    spec=SDK,
    replayable=False,
    isolation=Isolation.ALONE,
    fix="Test the gates before the webhook is called.",
)
async def denial_delivers_nothing(engine: Session) -> Outcome:
    """A decision that was refused does not reach its webhook.

    Runs last, so that a late delivery is seen too.
    """

    async def judge(gate: str) -> str:
        _, hook, exchange = await refused_denial(engine, gate)
        if hook.arrivals:
            raise Violation(
                f"a decision behind the {gate} gate got {answer_of(exchange)}, yet its webhook was called",
                expected="no delivery",
                observed=f"{hook.arrivals} delivered",
                exchange=exchange,
            )
        return "nothing was delivered"

    return (await each(GATES, judge)).conclude("no refused decision reached its webhook", any_pass=True)


@probe_check(
    "force-keeps-safety-gates",
    spec=SDK,
    replayable=False,
    fix="Let `force` lift only the idempotency gate; the others are for `override_safety`.",
)
async def force_keeps_safety_gates(engine: Session) -> str:
    """`force` does not lift the confidence gate or the risk floor."""
    gate = await decisions.first_gate(engine, SAFETY_GATES)
    forced = await decisions.execute(engine, (await refused_denial(engine, gate)).id, {"force": True})
    return any_refusal(f"forcing a decision behind the {gate} gate", forced.exchange)


@probe_check(
    "delivery-names-its-decision",
    spec=SDK,
    replayable=False,
    fix="Build a delivery's receipt from the decision that the path names.",
)
async def delivery_names_its_decision(engine: Session) -> str:
    """The receipt of a delivery names the decision that was delivered."""
    id, _, exchange = await decisions.control(engine)
    require(named := text_at(exchange.json, "decision_id"), "the receipt has no decision_id", "answer-shapes")
    if named != id:
        raise Violation(
            f"the decision {show(id)} was delivered, but its receipt has the decision_id {show(named)}",
            expected=show(id),
            observed=show(named),
            exchange=exchange,
        )
    return "the receipt names the decision that was delivered"
