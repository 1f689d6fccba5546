"""The scenarios that follow a plan from its proposal to its receipt."""

from wireproof import Outcome, Passed, Violation, show
from wireproof.rawjson import object_at
from wireproof.wire.exchange import succeeded
from wireproof_suite.algenta import plans
from wireproof_suite.algenta.judging import named_refusal
from wireproof_suite.algenta.session import Session, answer_of, code_of, require
from wireproof_suite.algenta.spec import scenario, scenario_check
from wireproof_suite.algenta.upstream import recorded


@scenario_check(
    "read-only-recommendation",
    spec=scenario(1),
    core=True,
    fix="Answer a proposal with `plan_id`, `lifecycle_state` `proposed`, a nonce and a hash of 32 characters or more.",
)
async def read_only_recommendation(engine: Session) -> Outcome:
    """A case is analysed and gives a plan that is only proposed, with a hash and a nonce.

    Creates a case for the pack `renewal_capacity_allocation`, an analysis run and a plan.
    """
    try:
        plan = await plans.first_plan(engine)
    except plans.NoPlan as failure:
        raise Violation(
            f"{failure.problem}, expected {failure.wanted}",
            expected=failure.wanted,
            observed=failure.problem,
            exchange=failure.exchanges,
        ) from None
    state = plan.proposal.object.get("lifecycle_state")
    details = recorded(
        f"lifecycle={state} hash_len={len(plan.hash)}", plan_hash_prefix=plan.hash[:16], nonce_present=True
    )
    seen = f"a new plan is {show(state)}, with a hash of {len(plan.hash)} characters"
    if state != "proposed" or len(plan.hash) < 32:
        expected = '"proposed", with a hash of 32 characters or more'
        raise Violation(
            f"{seen}; expected {expected}", expected=expected, observed=seen, exchange=plan.proposal, details=details
        )
    return Passed(seen, details=details)


@scenario_check(
    "execution-denied-by-policy",
    spec=scenario(2),
    fix="Execute only an approved plan; refuse any other with 409 `plan_not_approved`.",
)
async def execution_denied_by_policy(engine: Session) -> Outcome:
    """A plan that nobody approved is not executed: 409 `plan_not_approved`."""
    execution = await plans.unapproved_execution(engine)
    status, code = execution.status, code_of(execution)
    details = recorded(f"status={status} code={code}", status=status, code=code)
    return named_refusal("executing an unapproved plan", execution, 409, "plan_not_approved", details)


@scenario_check(
    "approval-granted-then-execute",
    spec=scenario(4),
    fix="Answer approve with `status` `approved`, and execute with `lifecycle_state` `executed` and a receipt.",
)
async def approval_granted_then_execute(engine: Session) -> Outcome:
    """A plan that is approved with its own hash and nonce is executed, and gives a receipt."""
    approval = await plans.first_approval(engine)
    status = approval.object.get("status")
    if approval.status != 200 or status != "approved":
        seen = f"{answer_of(approval)} with status {show(status)}"
        raise Violation(
            f'approving with the right hash and nonce got {seen}, expected 200 with "approved"',
            expected='200 with status "approved"',
            observed=seen,
            exchange=approval,
            details=recorded(f"approve -> {approval.status} {show(approval.json)}", approve_status=approval.status),
        )
    execution = await plans.first_execution(engine)
    state, has_receipt = execution.object.get("lifecycle_state"), bool(execution.object.get("receipt"))
    details = recorded(
        f"approve=200 execute={execution.status} lifecycle={state}", approval_status=status, lifecycle=state
    )
    seen = f"{answer_of(execution)} with lifecycle_state {show(state)} and {'a' if has_receipt else 'no'} receipt"
    if execution.status != 200 or state != "executed" or not has_receipt:
        expected = '200 with lifecycle_state "executed" and a receipt'
        raise Violation(
            f"executing an approved plan got {seen}, expected {expected}",
            expected=expected,
            observed=seen,
            exchange=[approval, execution],
            details=details,
        )
    return Passed(f"executing an approved plan got {seen}", details=details)


async def _spoilt(engine: Session, member: str, expected_code: str) -> Outcome:
    approval = (await plans.wrong(engine, member)).approval
    status, code = approval.status, code_of(approval)
    details = recorded(f"status={status} code={code}", status=status, code=code)
    return named_refusal(f"approving with a wrong {member}", approval, 403, expected_code, details)


@scenario_check("approval-rejected", spec=scenario(5), fix="Compare the nonce with the one issued for this plan.")
async def approval_rejected(engine: Session) -> Outcome:
    """An approval with a wrong nonce is refused: 403 `invalid_nonce`."""
    return await _spoilt(engine, "nonce", "invalid_nonce")


@scenario_check(
    "duplicate-execution-prevented",
    spec=scenario(6),
    fix="Move the plan out of `approved` as it is executed, and refuse a repeat with 409 `plan_not_approved`.",
)
async def duplicate_execution_prevented(engine: Session) -> Outcome:
    """An executed plan is not executed again: 409 `plan_not_approved`."""
    _, first, second = await plans.executed_twice(engine)
    code = code_of(second)
    details = recorded(
        f"first={first.status} second={second.status} code={code}", first=first.status, second=second.status, code=code
    )
    return named_refusal("executing a plan a second time", second, 409, "plan_not_approved", details)


@scenario_check(
    "reused-challenge-rejected",
    spec=scenario(7),
    fix="Test the plan's state before its nonce, and refuse an approved plan with `plan_not_approvable`.",
)
async def reused_challenge_rejected(engine: Session) -> Outcome:
    """A hash and nonce approve a plan only once: a repeat gets `plan_not_approvable`."""
    _, first, second = await plans.approved_twice(engine)
    require(succeeded(first), f"a right approval got {answer_of(first)}", "approval-granted-then-execute")
    code = code_of(second)
    details = recorded(
        f"first={first.status} replay={second.status} code={code}", replay_status=second.status, code=code
    )
    return named_refusal("approving a plan a second time", second, None, "plan_not_approvable", details)


@scenario_check("modified-plan-hash-rejected", spec=scenario(8), fix="Compare the hash with this plan's own.")
async def modified_plan_hash_rejected(engine: Session) -> Outcome:
    """An approval with a wrong hash is refused: 403 `plan_hash_mismatch`."""
    return await _spoilt(engine, "plan_hash", "plan_hash_mismatch")


@scenario_check(
    "execution-receipt-versioned",
    spec=scenario(10),
    fix="Build the receipt from the plan and from the request's `traceparent` and `Idempotency-Key`.",
)
async def execution_receipt_versioned(engine: Session) -> Outcome:
    """A receipt is versioned, has an id of its own, and is bound to the plan, the trace and the idempotency key.

    Executes a plan with a random trace id and key, so that a canned receipt cannot pass.
    """
    plan, execution, trace_id, key = await plans.keyed_execution(engine)
    receipt = object_at(execution.json, "receipt")
    if execution.status != 200 or not execution.object.get("receipt"):
        plain = await plans.require_execution(engine)
        require(plain.object.get("receipt"), "no execution gives a receipt", "approval-granted-then-execute")
    has_own_id = bool(receipt.get("execution_id")) and str(receipt["execution_id"]) != plan.id
    echoes = {
        "plan_hash_bound": ("plan_hash", plan.hash),
        "approval_state": ("approval_state", "approved"),
        "trace_adopted": ("trace_id", trace_id),
        "idempotency_echoed": ("idempotency_key", key),
        "status_executed": ("status", "executed"),
    }
    tests = {
        "receipt_version": ("receipt_version", "a version", bool(receipt.get("receipt_version"))),
        "execution_id_distinct": ("execution_id", "an id that is not the plan's", has_own_id),
        **{name: (member, show(value), receipt.get(member) == value) for name, (member, value) in echoes.items()},
    }
    failed = {name: (member, expected) for name, (member, expected, held) in tests.items() if not held}
    details = recorded(
        f"status={execution.status} failed={list(failed) or 'none'}",
        receipt_version=receipt.get("receipt_version"),
        checks={name: name not in failed for name in tests},
        policy_snapshot_hash=receipt.get("policy_snapshot_hash"),
    )
    if execution.status != 200 or failed:
        found = {member: show(value, 70) for member, value in receipt.items()}
        seen = {member: f"{member} is {found.get(member, 'missing')}" for member, _ in failed.values()}
        faults = "; ".join(f"{seen[member]}, expected {expected}" for member, expected in failed.values())
        raise Violation(
            f"executing with a traceparent and an Idempotency-Key got {answer_of(execution)}; in the receipt, {faults}",
            expected="; ".join(["200", *(f"{member}: {expected}" for member, expected in failed.values())]),
            observed="; ".join([answer_of(execution), *seen.values()]),
            exchange=execution,
            details=details,
        )
    version = show(receipt["receipt_version"])
    return Passed(f"a receipt of version {version} names the plan's hash, the trace and the key", details=details)
