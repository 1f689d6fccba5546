"""An approval binds one plan, exactly, and nothing else does."""

import re

from wireproof import Cases, NotTested, Outcome, Violation, each, gather, probe, show
from wireproof.rawjson import Json
from wireproof.wire.exchange import succeeded
from wireproof_suite.algenta import plans
from wireproof_suite.algenta.judging import any_refusal, named_refusal
from wireproof_suite.algenta.plans import Plan
from wireproof_suite.algenta.session import Session, require, was_refused
from wireproof_suite.algenta.spec import ERRORS, probe_check, scenario

_MEMBERS = ("nonce", "plan_hash")


@probe
async def other_plan(engine: Session) -> Plan:
    """For another input, and never approved, so that its hash and nonce stay valid."""
    return await plans.fresh_plan(engine, "another input", hours=24)


@probe_check(
    "refusal-has-no-effect", spec=scenario(5), fix="Change a plan's state only after every test of the approval."
)
async def refusal_has_no_effect(engine: Session) -> Outcome:
    """A refused approval leaves the plan unapproved.

    Executes the plans whose approval had a wrong nonce and a wrong hash.
    """

    async def judge(member: str) -> str:
        approval, execution = await plans.wrong(engine, member)
        await plans.require_gate(engine)
        await plans.require_checked(engine, member)
        return any_refusal(f"executing a plan whose approval was refused for its {member}", execution, [approval])

    return (await each(_MEMBERS, judge)).conclude("both plans were still unapproved")


@probe_check("challenges-differ", spec=scenario(8), fix="Hash the plan's content, and draw each nonce at random.")
async def challenges_differ(engine: Session) -> Outcome:
    """Plans for different inputs have different hashes and different nonces."""
    one, other = await gather(plans.first_plan(engine), other_plan(engine))
    cases = Cases()
    for member in _MEMBERS:
        with cases.of(member):
            if one.challenge[member] == other.challenge[member]:
                raise Violation(
                    f"the plans for 40 hours and for 24 have the same {member}, so approving one proves nothing",
                    expected=f"a different {member}",
                    observed=show(one.challenge[member]),
                    exchange=[one.proposal, other.proposal],
                )
    return cases.conclude("two plans differ in hash and in nonce")


@probe_check(
    "cross-plan-challenge", spec=scenario(5), fix="Look for the hash and the nonce in the plan that the path names."
)
async def cross_plan_challenge(engine: Session) -> Outcome:
    """The nonce or the hash of one plan does not approve another.

    Approves fresh plans with the unused nonce, and with the hash, of a plan for another input.
    """

    async def judge(member: str) -> str:
        plan, other = await gather(plans.fresh_plan(engine, f"foreign {member}"), other_plan(engine))
        require(plan.challenge[member] != other.challenge[member], f"plans share a {member}", "challenges-differ")
        approval = await plan.approve(plan.challenge | {member: other.challenge[member]})
        await plans.require_checked(engine, member)
        return any_refusal(f"approving with another plan's {member}", approval, [other.proposal])

    return (await each(_MEMBERS, judge)).conclude("another plan's nonce and hash were each refused")


def _nearly(value: Json) -> str:
    """With another last character: hex stays hex, and in base64 the change is in bits that count."""
    text = str(value).rstrip("=")
    return text[:-1] + ("a" if text[-1:] in "0123456789wxyz+/-_" else "0") + str(value)[len(text) :]


@probe_check(
    "near-miss-challenge",
    spec=scenario(8),
    replayable=False,  # a recording does not keep a nonce
    fix="Compare the whole of the hash and of the nonce.",
)
async def near_miss_challenge(engine: Session) -> Outcome:
    """A nonce or a hash that is wrong in one character does not approve a plan."""

    async def judge(member: str) -> str:
        plan = await plans.fresh_plan(engine, f"nearly right {member}")
        nearly = _nearly(plan.challenge[member])
        if member == "nonce":
            plans.conceal(engine, nearly)
        approval = await plan.approve(plan.challenge | {member: nearly})
        await plans.require_checked(engine, member)
        return any_refusal(f"approving with the last character of the {member} changed", approval)

    return (await each(_MEMBERS, judge)).conclude("a nonce and a hash with one wrong character were each refused")


@probe_check("challenge-required", spec=scenario(5), fix="Require both `plan_hash` and `nonce` in an approval.")
async def challenge_required(engine: Session) -> Outcome:
    """An approval without a nonce, or without a hash, is refused and approves nothing."""

    async def judge(member: str) -> str:
        plan = await plans.fresh_plan(engine, f"no {member}")
        approval = await plan.approve({name: value for name, value in plan.challenge.items() if name != member})
        await plans.require_checked(engine, member)
        any_refusal(f"approving without a {member}", approval)
        await plans.require_gate(engine)
        return any_refusal(f"executing a plan whose approval had no {member}", await plan.execute(), [approval])

    return (await each(_MEMBERS, judge)).conclude("approvals without a nonce and without a hash approved nothing")


@probe_check("approval-is-per-plan", spec=scenario(2), fix="Record an approval against the plan's id alone.")
async def approval_is_per_plan(engine: Session) -> str:
    """Approving one plan approves no other.

    Makes two plans from the same input, approves one, and executes the other.
    """
    one, twin = await gather(*(plans.fresh_plan(engine, "twins") for _ in range(2)))
    if one.id == twin.id:
        raise NotTested("the engine gave one plan for two cases with the same input, so there is no second to execute")
    approval = await one.approve()
    require(succeeded(approval), "a right approval is not accepted", "approval-granted-then-execute")
    execution = await twin.execute()
    await plans.require_gate(engine)
    return any_refusal("executing a plan when only its twin was approved", execution, [approval])


@probe_check("unknown-plan", spec=ERRORS, fix="Answer 404 for a plan that does not exist.")
async def unknown_plan(engine: Session) -> Outcome:
    """A plan that does not exist is not found: 404.

    Sends an approval to an id like a real one, with its last twelve characters reversed.
    """
    plan = await plans.first_plan(engine)
    tail = plan.id[-12:]
    if not re.fullmatch(r"[0-9A-Za-z]{12}", tail) or tail == tail[::-1]:
        raise NotTested(f"an id made up from {show(plan.id)} could be somebody's real plan, so none was tried")
    approval = await engine.call(plans.APPROVE, plan.id[:-12] + tail[::-1], json=plan.challenge | {"nonce": "b" * 16})
    if approval.status != 404:
        require(
            not was_refused(await plans.first_approval(engine)), "approving is refused", "approval-granted-then-execute"
        )
    return named_refusal("approving a plan that does not exist", approval, 404)
