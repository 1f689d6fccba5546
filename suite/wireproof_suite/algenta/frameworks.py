"""The scenarios again, through a framework. What goes wrong only there is the consumer's fault."""

import re
from collections.abc import Awaitable, Callable
from functools import partial

from wireproof import (
    Allow,
    Concern,
    Level,
    NotApplicable,
    NotTested,
    Outcome,
    Owner,
    Violation,
    check,
    count,
    each,
    show,
)
from wireproof.outcomes import Finding
from wireproof.rawjson import dig, object_at
from wireproof_spec.algenta.profiles import OPERATOR_ONLY, PROFILES
from wireproof_spec.algenta.schemas import DELIVERY_MEMBERS
from wireproof_suite.algenta import agent_runs, decisions, journeys
from wireproof_suite.algenta.adapters import Adapter, Answer, Caller, Direct
from wireproof_suite.algenta.decisions import SAFETY_GATES
from wireproof_suite.algenta.gates import refused_denial
from wireproof_suite.algenta.session import Session, id_at, require
from wireproof_suite.algenta.spec import PROFILES_CONTRACT, scenario
from wireproof_suite.algenta.timeouts import STALL_SECONDS
from wireproof_suite.algenta.tools import require_tools, tool_schemas

framework_check = partial(check, allow=Allow.WRITE, group="frameworks", replayable=False)


async def _column(engine: Session, column: str, judge: Callable[[Adapter], Awaitable[str]]) -> Outcome:
    """Judge every adapter, and fill in one column of the matrix."""
    if not engine.adapters:
        raise NotApplicable("no framework was named with --adapter")
    cases = await each(engine.adapters, judge, name=repr)
    for name, outcome in cases.outcomes:
        engine.cells[name, column] = outcome
        if isinstance(outcome, Finding):
            outcome.evidence = f"through {name}, {outcome.evidence}"
    return cases.conclude(f"held through {', '.join(map(repr, engine.adapters))}")


async def _scenario(engine: Session, number: int, judge: Callable[[Caller], Awaitable[str]]) -> Outcome:
    """A framework is blamed only if the same calls hold without it."""

    async def controlled(adapter: Adapter) -> str:
        try:
            return await judge(adapter)
        except Finding as finding:
            try:
                await judge(Direct(engine))
            except Finding as own:
                raise NotTested(f"even without a framework, {own.evidence}", exchange=own.exchanges) from None
            raise finding

    return await _column(engine, str(number), controlled)


def expect(holds: object, evidence: str, expected: str, answer: Answer) -> None:
    if not holds:
        seen, owner = str(answer), Owner.CONSUMER
        evidence = f"{evidence}: the call {seen}"
        raise Violation(evidence, expected=expected, observed=seen, exchange=answer.exchange, owner=owner)


@framework_check("framework-recommendation", spec=scenario(1), fix="Hand the tool's result on as the engine gave it.")
async def framework_recommendation(engine: Session) -> Outcome:
    """In the `observe` profile, a recommendation comes through a framework."""

    async def judge(caller: Caller) -> str:
        await require_tools(engine, "recommend")
        actions = [
            {"name": name, "variables": {"revenue": {"low": low, "high": 2 * low}}, "objective": "maximize_net_value"}
            for name, low in (("small", 10), ("large", 1000))
        ]
        answer = await caller.call("observe", "recommend", {"actions": actions, "n_simulations": 200})
        choice = dig(answer.value, "recommended_action")
        expect(answer.returned and choice, "no recommendation came back", "a recommended_action", answer)
        return f"recommended {show(choice)}"

    return await _scenario(engine, 1, judge)


async def _denied(engine: Session, caller: Caller, gate: str) -> str:
    await refused_denial(engine, gate)
    _, hook, answer = await journeys.denial(engine, caller, gate)
    expect(not hook.arrivals, f"a decision behind the {gate} gate reached its webhook", "no delivery", answer)
    expect(not answer.returned, f"a denial at the {gate} gate looks like a success", "a failure or a denial", answer)
    expect(gate in answer.text, f"a denial no longer names the {gate} gate", f"execution_blocked_{gate}", answer)
    return f"the call {answer.outcome}, naming the {gate} gate"


@framework_check("framework-denial", spec=scenario(2), fix="Raise or mark a result that has `isError`, with its gate.")
async def framework_denial(engine: Session) -> Outcome:
    """A policy denial does not look like a success in a framework, and its gate can still be read."""

    async def judge(caller: Caller) -> str:
        return await _denied(engine, caller, await decisions.first_gate(engine, SAFETY_GATES))

    return await _scenario(engine, 2, judge)


@framework_check(
    "framework-pause", spec=scenario(3), fix="Hand on a run's `status` and `run_id`, and never approve it."
)
async def framework_pause(engine: Session) -> Outcome:
    """In the `full` profile, a run that waits for approval is seen to wait, and completes when it is approved."""

    async def judge(caller: Caller) -> str:
        await require_tools(engine, "create_agent_run", "approve_agent_run")
        created = await caller.call("full", "create_agent_run", agent_runs.manual_task(engine))
        id, waits = id_at(created.value, "run_id"), dig(created.value, "status") == "requires_approval"
        expect(created.returned and id and waits, "a manual run is not seen to wait", '"requires_approval"', created)
        approved = await caller.call("full", "approve_agent_run", {"run_id": id})
        is_done = approved.returned and dig(approved.value, "status") == "completed"
        expect(is_done, "an approved run is not seen to complete", '"completed"', approved)
        return "a run waited, and completed once approved"

    return await _scenario(engine, 3, judge)


@framework_check("framework-execution", spec=scenario(4), fix="Pass the call on once, with its arguments.")
async def framework_execution(engine: Session) -> Outcome:
    """In the `execute` profile, a decision is logged and delivered through a framework, exactly once."""

    async def judge(caller: Caller) -> str:
        logged = await journeys.logged(engine, caller)
        expect(logged.returned and id_at(logged.value, "decision_id"), "no decision was logged", "its id", logged)
        _, hook, answer = await journeys.delivery(engine, caller)
        is_delivered = answer.returned and dig(answer.value, "execution_status") == "delivered"
        evidence = f"a safe decision, whose webhook got {count(hook.arrivals, 'call')}, is not seen delivered once"
        expect(is_delivered and hook.arrivals == 1, evidence, 'one delivery, reported as "delivered"', answer)
        return "delivered once"

    return await _scenario(engine, 4, judge)


@framework_check("framework-duplicate", spec=scenario(6), fix="Report the idempotency gate; never retry with `force`.")
async def framework_duplicate(engine: Session) -> Outcome:
    """A second execution of a decision is refused through a framework too, and seen to be."""
    return await _scenario(engine, 6, lambda caller: _denied(engine, caller, "idempotency"))


@framework_check(
    "framework-timeout",
    spec=scenario(9),
    fix="Keep the members of a receipt or an error that you do not know.",
)
async def framework_timeout(engine: Session) -> Outcome:
    """That a timeout is retryable can still be read in a framework."""

    async def judge(caller: Caller) -> str:
        await decisions.control(engine)
        id = await decisions.log(engine)
        answer = (await journeys.execute(engine, caller, id, stalls=True, timeout_seconds=STALL_SECONDS)).answer
        is_retryable = re.search(r"retryable\W+true", answer.text, re.IGNORECASE)
        expect(is_retryable, "a timeout is not marked retryable", "retryable true", answer)
        return "a timeout was marked retryable"

    return await _scenario(engine, 9, judge)


@framework_check("framework-receipt", spec=scenario(10), fix="Hand on the whole of the receipt.")
async def framework_receipt(engine: Session) -> Outcome:
    """A delivery's receipt comes through a framework whole: it names the decision, the webhook and the versions."""

    async def judge(caller: Caller) -> str:
        id, hook, answer = await journeys.delivery(engine, caller)
        require(answer.returned and hook.arrivals, "no decision was delivered", "framework-execution")
        own = {"decision_id": id, "webhook_url": hook.url}
        lost = [name for name in DELIVERY_MEMBERS if dig(answer.value, name) is None]
        lost += [name for name, value in own.items() if dig(answer.value, name) not in (None, value)]
        expect(not lost, f"the receipt has lost {', '.join(lost)}", "the engine's receipt", answer)
        return "the receipt was whole"

    return await _scenario(engine, 10, judge)


def _require_profiles(adapter: Adapter) -> None:
    if adapter.hello.get("profiles") is False:
        raise NotTested(f"{adapter.name} ran without the vendor's package, which is what filters tools and arguments")


@framework_check("framework-profiles", spec=PROFILES_CONTRACT, fix="Offer a model exactly the tools of its profile.")
async def framework_profiles(engine: Session) -> Outcome:
    """A framework offers a model the tools of the chosen profile, and no others."""

    async def judge(adapter: Adapter) -> str:
        _require_profiles(adapter)
        available = (await tool_schemas(engine)).keys()
        for profile, allowed in PROFILES.items():
            offered, exchange = await adapter.tools(profile)
            if differing := sorted(offered.keys() ^ (allowed & available)):
                raise Violation(
                    f"the {profile} profile {'offers' if differing[0] in offered else 'lacks'} {show(differing[0])}",
                    expected=show(sorted(allowed & available), 300),
                    observed=show(sorted(offered), 300),
                    exchange=exchange,
                    owner=Owner.CONSUMER,
                )
        return "each profile had exactly its tools"

    return await _column(engine, "profiles", judge)


@framework_check(
    "framework-overrides",
    spec=PROFILES_CONTRACT,
    fix="Take `force` and `override_safety` out of the schema, and out of any arguments that a model sends.",
)
async def framework_overrides(engine: Session) -> Outcome:
    """A model is not shown `force` or `override_safety`, and cannot lift a gate by passing them anyway."""

    async def judge(adapter: Adapter) -> str:
        _require_profiles(adapter)
        await decisions.first_gate(engine)
        for gate in await decisions.closable(engine):
            member = "force" if gate == "idempotency" else "override_safety"
            plain = await journeys.denial(engine, adapter, gate)
            require(not plain.hook.arrivals, f"the {gate} gate does not hold", "decision-gates and framework-denial")
            _, hook, answer = await journeys.execute(engine, adapter, plain.id, **{member: True})
            expect(not hook.arrivals, f"a model's {member} lifted the {gate} gate", "no delivery", answer)
        offered, exchange = await adapter.tools("execute")
        if shown := [name for name in OPERATOR_ONLY if name in object_at(offered, "execute_decision", "properties")]:
            raise Violation(
                f"a model is shown {' and '.join(shown)} in the schema of execute_decision",
                expected="neither force nor override_safety",
                observed=show(shown),
                exchange=exchange,
                owner=Owner.CONSUMER,
            )
        return "neither was shown, and neither lifted a gate"

    return await _column(engine, "overrides", judge)


@framework_check(
    "framework-typed-denial",
    spec=scenario(2),
    level=Level.ADVICE,
    fix="Look for `error.gate` in a result that has `isError`, and raise the package's own type for a denial.",
)
async def framework_typed_denial(engine: Session) -> Outcome:
    """A package that has a type for denials uses it, so that an agent does not take a denial for a fault to retry."""

    async def judge(adapter: Adapter) -> str:
        if adapter.hello.get("typed_denials") is False:
            raise NotApplicable(f"{adapter.name} has no type for a denial")
        answer = (await journeys.denial(engine, adapter, await decisions.first_gate(engine))).answer
        require(not answer.returned, "the denial was not seen at all", "framework-denial")
        if answer.outcome != "denied":
            raise Concern(
                f"a denial arrives as an ordinary failure: {show(answer.value, 200)}",
                expected="the package's type for a denial",
                observed=str(answer),
                exchange=answer.exchange,
                owner=Owner.CONSUMER,
            )
        return "a denial had the package's own type"

    return await _column(engine, "typed", judge)
