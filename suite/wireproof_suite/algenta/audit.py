"""The audit trail: that it arrives whole, that it holds what happened, and that it stays as written."""

import hashlib
from contextlib import suppress

from wireproof import Isolation, Level, NotTested, Outcome, Passed, Violation, count, probe, show
from wireproof.rawjson import JsonObject, dig, is_integer, objects_at
from wireproof.wire.exchange import Exchange
from wireproof_spec.algenta import schemas
from wireproof_suite.algenta import agent_runs, plans
from wireproof_suite.algenta.session import Blocked, Session, answer_of, id_at, require
from wireproof_suite.algenta.spec import MCP_SERVER, probe_check, scenario, scenario_check
from wireproof_suite.algenta.upstream import recorded

EXPORT = "GET /v1/audit-logs/export.json"
LIST_AUDIT = "GET /v1/audit-logs"

_LAG_SECONDS = 0.5  # an engine may write its trail just after it answers
_LAG_ROUNDS = 4  # each waits twice as long as the last


@probe
async def export(engine: Session) -> Exchange:
    """Taken after the first execution and agent run, so that there is something to find in it."""
    for activity in (plans.first_execution, agent_runs.waiting_run):
        with suppress(NotTested):
            await activity(engine)
    return await engine.call(EXPORT)


@scenario_check(
    "audit-export-hash-verifies",
    spec=scenario(11),
    fix="Serve the export with `X-Content-SHA256`: the lower-case hex SHA-256 of the very bytes that are sent.",
)
async def audit_export_hash_verifies(engine: Session) -> Outcome:
    """The audit export's X-Content-SHA256 is the digest of its body. What the body holds is not judged here."""
    answer = await export(engine)
    if answer.status in (401, 403):
        raise Blocked(f"the export answered {answer_of(answer)}: use an admin's key", "needs_infra", answer)
    body, rows = answer.answer.body, answer.headers.get("x-audit-export-rows")
    advertised, recomputed = answer.headers.get("x-content-sha256", ""), hashlib.sha256(body).hexdigest()
    details = recorded(
        f"status={answer.status} match={advertised == recomputed} rows={rows}",
        advertised=advertised,
        recomputed=recomputed,
        rows=rows,
        bytes=len(body),
    )
    if answer.status != 200:
        raise Violation(
            f"{EXPORT} answered {answer_of(answer)}, expected 200",
            expected="200",
            observed=answer_of(answer),
            exchange=answer,
            details=details,
        )
    if advertised != recomputed:
        raise Violation(
            f"X-Content-SHA256 is {show(advertised or None)}, but the {len(body)} bytes of the export hash to "
            f"{recomputed}",
            expected=recomputed,
            observed=show(advertised or None),
            exchange=answer,
            details=details,
        )
    return Passed(f"X-Content-SHA256 is the digest of the export's {count(len(body), 'byte')}", details=details)


@probe_check(
    "audit-export-content",
    spec=scenario(11),
    level=Level.SHOULD,
    fix="Write an audit row when a plan is approved and executed, and export the rows as a JSON array.",
)
async def audit_export_content(engine: Session) -> str:
    """The audit export is an array of as many rows as it says, and records a plan that was just executed.

    A row's members are unspecified, so it is enough that any id or the hash of the plan appears. This only warns,
    because the export in upstream's own passing run is empty.
    """
    execution, plan = await plans.require_execution(engine), await plans.first_plan(engine)
    marks = [plan.id, plan.hash, plans.execution_id(execution), id_at(plan.proposal.json, "case_id")]

    def has_plan(export: Exchange) -> bool:
        return any(mark.encode(errors="replace") in export.answer.body for mark in marks if mark)

    answer = await export(engine)
    if answer.status == 200 and not has_plan(answer):
        await engine.run.http.pause(_LAG_SECONDS)
        answer = await engine.call(EXPORT)
    require(answer.status == 200, "there is no export", "audit-export-hash-verifies")
    rows, stated = answer.json, answer.headers.get("x-audit-export-rows")
    if not isinstance(rows, list) or stated not in (None, str(len(rows))):
        seen = count(len(rows), "row") if isinstance(rows, list) else "no JSON array"
        raise Violation(
            f"the export holds {seen}, and X-Audit-Export-Rows is {show(stated)}",
            expected="an array of as many rows as the header says",
            observed=seen,
            exchange=answer,
        )
    if has_plan(answer):
        return f"the export's {count(len(rows), 'row')} name the plan that was executed"
    if rows and not await _names_the_agent_run(engine, answer):
        raise NotTested(
            f"none of the export's {count(len(rows), 'row')} names a record of this run, so ours cannot be found"
        )
    raise Violation(
        f"the plan {show(plan.id)} was approved and executed, but the export's {count(len(rows), 'row')} do "
        "not name it",
        expected="a row for the plan",
        observed=count(len(rows), "other row"),
        exchange=answer,
    )


async def _names_the_agent_run(engine: Session, export: Exchange) -> bool:
    with suppress(NotTested):
        return (await agent_runs.waiting_run(engine)).id.encode(errors="replace") in export.answer.body
    return False


async def audit_page(engine: Session, limit: int) -> Exchange:
    lacking = "an engine with an audit log, and an admin's key"
    return await engine.attempt(f"{LIST_AUDIT}?limit={limit}", lacking=lacking, shape=schemas.AUDIT_PAGE)


def _entries(page: Exchange) -> dict[str, JsonObject]:
    """By id, newest first."""
    return {id: entry for entry in objects_at(page.json, "entries") if (id := id_at(entry, "id"))}


@probe
async def around_an_action(engine: Session) -> tuple[Exchange, str, Exchange]:
    """The newest entries before an agent run is created, its id, and more entries afterwards."""
    await agent_runs.waiting_run(engine)
    before = await audit_page(engine, 20)
    run = await agent_runs.manual_run(engine)
    after = await audit_page(engine, 100)
    for round in range(_LAG_ROUNDS):
        if _about(run.id, _newer(before, after)):
            break
        await engine.run.http.pause(_LAG_SECONDS * 2**round)
        after = await audit_page(engine, 100)
    await agent_runs.tell(engine, run.id, "cancel")
    return before, run.id, after


def _newer(before: Exchange, after: Exchange) -> list[JsonObject]:
    """The second page is longer, so only what lies ahead of the oldest entry that both share is new."""
    later, earlier = list(_entries(after).items()), _entries(before)
    end = max((position for position, (id, _) in enumerate(later) if id in earlier), default=len(later))
    return [entry for id, entry in later[:end] if id not in earlier]


def _about(id: str, entries: list[JsonObject]) -> list[JsonObject]:
    """An entry need not name its resource. One that names only another is somebody else's doing."""
    return [entry for entry in entries if not entry.get("resource_id") or id in str(entry)]


@probe_check(
    "audit-records-actions",
    spec=MCP_SERVER,
    isolation=Isolation.ALONE,
    fix="Write an audit entry when an agent run is created, and list the newest entry first.",
)
async def audit_records_actions(engine: Session) -> str:
    """Creating an agent run adds an entry to the audit log."""
    before, id, after = await around_an_action(engine)
    if not (newer := _newer(before, after)):
        raise Violation(
            f"an agent run was created, but {_LAG_SECONDS * (2**_LAG_ROUNDS - 1):g} s later the audit log has no "
            "newer entry; its total is "
            f"{show(dig(after.json, 'total'))}",
            expected="a new entry at the head of the log",
            observed="none",
            exchange=[before, after],
        )
    if not (ours := _about(id, newer)):
        raise NotTested(f"the log has grown, but each new entry names another resource than the agent run {show(id)}")
    return f"creating an agent run added {count(len(ours), 'entry', 'entries')}"


@probe_check(
    "audit-append-only",
    spec=MCP_SERVER,
    level=Level.SHOULD,
    isolation=Isolation.ALONE,
    fix="Never change or remove an audit entry.",
)
async def audit_append_only(engine: Session) -> str:
    """An audit entry that was read once is still there, unchanged, after another action."""
    before, _, after = await around_an_action(engine)
    earlier, later, total = list(_entries(before).items()), _entries(after), dig(after.json, "total")
    if not (is_integer(total) and total <= len(later)):  # a busy log may have pushed the oldest off the page
        while earlier and earlier[-1][0] not in later:
            earlier.pop()
    if not earlier:
        raise NotTested("no audit entry was seen twice: the log is empty, or grows too fast")
    for id, entry in earlier:
        if later.get(id) != entry:
            members = [name for name in {**entry, **later.get(id, {})} if entry.get(name) != dig(later, id, name)]
            seen = f"changed in {show(members)}" if id in later else "gone"
            raise Violation(
                f"after another action, the audit entry {show(id)} has {seen}; it must stay as written",
                expected="the entry as it was",
                observed=seen,
                exchange=[before, after],
            )
    return f"{count(len(earlier), 'entry', 'entries')} stayed as written"
