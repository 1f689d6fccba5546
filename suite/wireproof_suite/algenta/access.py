"""Who may use the engine."""

from wireproof import Cases, NotTested, Outcome, Violation, gather, probe, show
from wireproof.rawjson import objects_at
from wireproof.wire.exchange import Exchange, succeeded
from wireproof_suite.algenta import agent_runs, plans
from wireproof_suite.algenta.audit import EXPORT, LIST_AUDIT, audit_page
from wireproof_suite.algenta.judging import any_refusal, named_refusal
from wireproof_suite.algenta.options import OTHER_ORG_KEY, VIEWER_KEY
from wireproof_suite.algenta.session import NO_KEY, Session, answer_of, id_at, require, was_refused
from wireproof_suite.algenta.spec import ERRORS, MCP_SERVER, SDK, probe_check

_OPTIONAL_READS = (EXPORT, LIST_AUDIT, agent_runs.LIST, "GET /v1/execution/policy")


@probe
async def keyless_case(engine: Session) -> Exchange:
    return await engine.call(plans.CREATE_CASE, json=plans.case_for("no key"), headers=NO_KEY)


@probe_check("key-required", spec=ERRORS, fix="Authenticate every route before its handler runs, and answer 401.")
async def key_required(engine: Session) -> Outcome:
    """A request without a key gets 401, and changes nothing.

    Creates, approves, executes and reads without one, and then with the key, to see that the plan has not moved.
    """
    cases = Cases()
    with cases.of("creating"):
        case = await keyless_case(engine)
        require(succeeded(await plans.first_case(engine)), "no case can be created", "read-only-recommendation")
        named_refusal("creating a case without a key", case, 401)
    with cases.of("approving and executing"):
        await _approach_without_a_key(engine)
    reads = await gather(*(engine.call(route, headers=NO_KEY) for route in _OPTIONAL_READS))
    for route, read in zip(_OPTIONAL_READS, reads, strict=True):
        # Any other answer may only say that the engine has no such route.
        if read.status == 401 or (succeeded(read) and read.json is not None):
            with cases.of(route):
                named_refusal(f"{route} without a key", read, 401)
    return cases.conclude("without a key, nothing was created, approved, executed or read")


async def _approach_without_a_key(engine: Session) -> None:
    plan = await plans.fresh_plan(engine, "approached without a key")
    await plans.require_execution(engine)
    for what, request in (("approving", plan.approve), ("executing", plan.execute)):
        named_refusal(f"{what} a plan without a key", keyless := await request(headers=NO_KEY), 401)
        if (keyed := await request()).status == 409:
            raise Violation(
                f"{what} a plan without a key got 401, yet moved it: with the key, it then got {answer_of(keyed)}",
                expected="200",
                observed=answer_of(keyed),
                exchange=[keyless, keyed],
            )
        if not succeeded(keyed):
            raise NotTested(f"{what} the plan with the key got {answer_of(keyed)}", exchange=keyed)


@probe_check("key-verified", spec=ERRORS, fix="Look the key up; its presence or its prefix proves nothing.")
async def key_verified(engine: Session) -> Outcome:
    """A made-up key gets 401, in either header."""
    require((await keyless_case(engine)).status == 401, "no key is asked for", "key-required")
    key, cases = f"de_test_{engine.run.token(32)}", Cases()
    for name, value in (("x-api-key", key), ("authorization", f"Bearer {key}")):
        case = await engine.call(plans.CREATE_CASE, json=plans.case_for("wrong key"), headers={**NO_KEY, name: value})
        with cases.of(name):
            named_refusal(f"creating a case with a made-up key in {name}", case, 401)
    return cases.conclude("a made-up key got 401 in either header")


@probe_check("bearer-key", spec=SDK, fix="Accept `Authorization: Bearer KEY` as well as `X-API-Key`.")
async def bearer_key(engine: Session) -> str:
    """The key works as a bearer token, which is how the vendor's SDK and MCP server send it."""
    if any(name.lower() == "authorization" for name in engine.run.headers):
        raise NotTested("--header has taken the Authorization header, so the key cannot be sent in it")
    headers = {"x-api-key": None, "authorization": f"Bearer {engine.key}"}
    case = await engine.call(plans.CREATE_CASE, json=plans.case_for("bearer key"), headers=headers)
    if case.status in (401, 403):
        raise Violation(
            f"the key works in X-API-Key, but as a bearer token it got {answer_of(case)}",
            expected="200 or 201",
            observed=answer_of(case),
            exchange=case,
        )
    if not succeeded(case):
        raise NotTested(f"creating a case with a bearer token got {answer_of(case)}", exchange=case)
    return "a case was created with the key as a bearer token"


async def _call_with(engine: Session, variable: str, whose: str, route: str, id: str = "") -> Exchange:
    if not engine.keys[variable]:
        raise NotTested(f"set {variable} to a key {whose}")
    exchange = await engine.call(route, id, headers={"x-api-key": engine.keys[variable]})
    if exchange.status == 401:
        raise NotTested(f"the engine does not know {variable}: it answered {answer_of(exchange)}", exchange=exchange)
    return exchange


@probe_check("audit-needs-admin", spec=MCP_SERVER, fix="Refuse the audit log to the roles `member` and `viewer`.")
async def audit_needs_admin(engine: Session) -> str:
    """A key below the admin role cannot read the audit log."""
    read = await _call_with(engine, VIEWER_KEY, "of the same organisation with the role viewer or member", LIST_AUDIT)
    if was_refused(read):
        await audit_page(engine, 1)  # a route that nobody can read proves nothing
    return any_refusal(f"reading the audit log with {VIEWER_KEY}", read)


@probe_check("tenants-apart", spec=MCP_SERVER, fix="Limit every query to the caller's organisation.")
async def tenants_apart(engine: Session) -> str:
    """One organisation does not see another's agent runs, in a list or by id."""
    id, whose = (await agent_runs.waiting_run(engine)).id, "of another organisation"
    listing = await _call_with(engine, OTHER_ORG_KEY, whose, agent_runs.LIST)
    if any(id_at(run, "run_id") == id for run in objects_at(listing.json, "data")):
        raise Violation(
            f"the list of agent runs for {OTHER_ORG_KEY} holds this organisation's run {show(id)}",
            expected="only that organisation's runs",
            observed=show(id),
            exchange=listing,
        )
    read = await _call_with(engine, OTHER_ORG_KEY, whose, agent_runs.READ, id)
    refusal = any_refusal(f"reading this organisation's agent run with {OTHER_ORG_KEY}", read)
    for control in (listing, await engine.call(agent_runs.READ, id)):
        if not succeeded(control):
            why = f"even reading one's own agent runs got {answer_of(control)}, so a refusal shows nothing"
            raise NotTested(why, exchange=control)
    return refusal
