"""A plan is approved once and executed once, however the requests arrive."""

from collections.abc import Awaitable, Callable

from wireproof import Cases, Isolation, NotTested, Outcome, Violation, count, gather, probe, show
from wireproof.wire.exchange import Exchange, succeeded
from wireproof_suite.algenta import plans
from wireproof_suite.algenta.judging import any_refusal
from wireproof_suite.algenta.plans import Plan, execution_id
from wireproof_suite.algenta.session import Session, require, was_refused
from wireproof_suite.algenta.spec import probe_check, scenario

_RIVALS = 8


@probe
async def contested_plan(engine: Session) -> Plan:
    return await plans.fresh_plan(engine, "raced")


async def _race(request: Callable[..., Awaitable[Exchange]]) -> list[Exchange]:
    return await gather(*(request(burst=True) for _ in range(_RIVALS)))


@probe
async def approval_race(engine: Session) -> list[Exchange]:
    return await _race((await contested_plan(engine)).approve)


def _one_winner(what: str, rivals: list[Exchange]) -> str:
    winners = [one for one in rivals if succeeded(one)]
    if len(winners) > 1 or all(map(was_refused, rivals)):
        raise Violation(
            f"of {_RIVALS} {what} of one plan, sent at once, {len(winners)} succeeded; exactly one must",
            expected="1 success",
            observed=count(len(winners), "success", "successes"),
            exchange=winners or rivals,
        )
    if not winners:
        raise NotTested(f"none of {_RIVALS} {what} at once succeeded: see server-errors", exchange=rivals)
    return f"of {_RIVALS} {what} at once, one succeeded"


@probe_check(
    "approve-race",
    spec=scenario(7),
    isolation=Isolation.ALONE,
    probes=(contested_plan,),
    fix="Test and change the state in one step: UPDATE ... WHERE state = 'proposed'.",
)
async def approve_race(engine: Session) -> str:
    """Of several approvals of one plan that arrive together, exactly one succeeds."""
    await plans.require_single_approval(engine)
    return _one_winner("approvals", await approval_race(engine))


@probe_check(
    "execute-race",
    spec=scenario(6),
    isolation=Isolation.ALONE,
    probes=(contested_plan,),
    fix="Test and change the state in one step: UPDATE ... WHERE state = 'approved'.",
)
async def execute_race(engine: Session) -> str:
    """Of several executions of one plan that arrive together, exactly one succeeds."""
    await plans.require_single_execution(engine)
    require(any(map(succeeded, await approval_race(engine))), "the plan was not approved", "approve-race")
    return _one_winner("executions", await _race((await contested_plan(engine)).execute))


@probe_check(
    "retry-executes-once",
    spec=scenario(6),
    fix="Let an Idempotency-Key return the first receipt at most; never let it past the test of the plan's state.",
)
async def retry_executes_once(engine: Session) -> Outcome:
    """An Idempotency-Key never earns a second execution.

    Repeats an execution with its key, which may be refused or return the first receipt, and then with a new key.
    """
    plan, first, _, key = await plans.keyed_execution(engine)
    require(succeeded(first), "an execution with a key is not accepted", "execution-receipt-versioned")
    same = await plan.execute(headers={"idempotency-key": key})
    new = await plan.execute(headers={"idempotency-key": f"wireproof-{engine.run.token()}"})
    await plans.require_single_execution(engine)
    cases = Cases()
    with cases.of("the same key"):
        if succeeded(same) and execution_id(same) != execution_id(first):
            raise Violation(
                f"repeating an execution with its key executed the plan again, as {show(execution_id(same))}",
                expected=f"a refusal, or the execution_id {show(execution_id(first))}",
                observed=show(execution_id(same)),
                exchange=[first, same],
            )
        is_told = was_refused(same) or (succeeded(same) and execution_id(same))
        require(is_told, "the repeat gave no refusal and no id", "server-errors and execution-receipt-versioned")
    with cases.of("a new key"):
        any_refusal("repeating an execution with a new key", new, [first])
    return cases.conclude("neither the same key nor a new one executed the plan again")


@probe_check("executed-is-final", spec=scenario(7), fix="Approve only a plan whose state is `proposed`.")
async def executed_is_final(engine: Session) -> str:
    """An executed plan cannot be approved again, and so be executed again."""
    plan, execution, _ = await plans.executed_twice(engine)
    await plans.require_single_execution(engine)
    await plans.require_single_approval(engine)
    approval = await plan.approve()
    refusal = any_refusal("approving an executed plan", approval, [execution])
    any_refusal("executing a plan again after a refused approval", await plan.execute(), [approval])
    return refusal


@probe_check("execution-ids-differ", spec=scenario(10), fix="Give each execution a new `execution_id`.")
async def execution_ids_differ(engine: Session) -> str:
    """Two executions have two ids."""
    one, other = await plans.require_execution(engine), (await plans.keyed_execution(engine)).execution
    require(execution_id(one) and execution_id(other), "a receipt has no execution_id", "execution-receipt-versioned")
    if execution_id(one) == execution_id(other):
        raise Violation(
            f"the executions of two plans share the execution_id {show(execution_id(one))}",
            expected="two ids",
            observed=show(execution_id(one)),
            exchange=[one, other],
        )
    return "the executions of two plans have different ids"
