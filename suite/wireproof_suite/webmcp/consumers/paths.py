"""Running every task through every consumer, and gathering the facts of each path."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

import anyio

from wireproof import gather, probe
from wireproof_spec.webmcp.attribution import is_wrong_tool
from wireproof_spec.webmcp.conventions import as_json, schema_departures
from wireproof_spec.webmcp.divergence import Case, Path, case_of, path_of
from wireproof_spec.webmcp.observed import AdapterFormat, Definition, Discovery, Observed
from wireproof_spec.webmcp.tasks import Adapter, Decision, Fault, Plan, Prompt, Task, canonical
from wireproof_spec.webmcp.tools import Tool
from wireproof_suite.webmcp.consumers.bridge import bad_fields, carry_out
from wireproof_suite.webmcp.consumers.table import table
from wireproof_suite.webmcp.consumers.translation import dropped
from wireproof_suite.webmcp.definitions import schema_fault
from wireproof_suite.webmcp.exercise import Record, after_reads
from wireproof_suite.webmcp.lane import Kind, PageTool
from wireproof_suite.webmcp.session import Session


@dataclass(frozen=True)
class Matrix:
    cases: Sequence[Case] = ()
    records: Sequence[Record] = ()  # the calls that were made


@probe
async def matrix(session: Session) -> Matrix:
    """Models are asked concurrently. Calls are made one at a time, each on a page of its own."""
    if not session.options.tasks:
        return Matrix()
    tasks = session.options.tasks.tasks
    tools = {tool.name: tool for tool in sorted(await session.tools(), key=lambda one: one.frame, reverse=True)}
    surface = _surface_facts(session, tools)
    pairs = [(task, id) for task in tasks for id in session.adapters]
    if surface.definition.valid and surface.discovery.ok:
        plans = await gather(*(_plan(session, session.adapters[id], task, [*tools.values()]) for task, id in pairs))
        await after_reads(session)
    else:
        plans = [Plan(surface.decision)] * len(pairs)
    paths: dict[str, list[Path]] = {task.task_id: [] for task in tasks}
    records = []
    for (task, id), plan in zip(pairs, plans, strict=True):
        decision, adapter = plan.decision, session.adapters[id]
        seen = replace(surface, decision=decision, adapter_format=_format_facts(plan, tools))
        if decision.type == "tool_call" and not is_wrong_tool(decision, task, [*tools]):
            tool = tools[str(decision.tool_name)]
            seen, attempt = await carry_out(session, task, tool, seen)
            records += [Record(tool, [attempt])] if attempt else []
        paths[task.task_id].append(path_of(id, seen, task, adapter.version, adapter.model_id))
    cases = [case_of(task, paths[task.task_id]) for task in tasks]
    session.run.details["cases"] = as_json(cases)
    session.run.notes += table(cases)
    return Matrix(cases, records)


async def task_records(session: Session) -> list[Record]:
    return list((await matrix(session)).records)


def _surface_facts(session: Session, tools: dict[str, PageTool]) -> Observed:
    authored = [tool for tool in tools.values() if tool.kind is not Kind.FORM]
    violations = [
        fault.evidence for tool in authored if tool.input_schema is not None and (fault := schema_fault(tool))
    ]
    if session.keeps_conventions:
        violations += [f"{tool.name}: {one}" for tool in authored for one in schema_departures(tool.input_schema)]
    missing = next((tool.name for tool in session.declared or () if tool.name not in tools), None)
    return Observed(
        definition=Definition(not violations, violations),
        discovery=Discovery(missing is None, [*tools], missing),
        decision=Decision("no_action", reason="no consumer was asked"),
    )


async def _plan(session: Session, adapter: Adapter, task: Task, tools: Sequence[PageTool]) -> Plan:
    """An adapter gets copies, so that it cannot change what the provider is judged by."""
    offered = [Tool(tool.name, tool.description, deepcopy(tool.input_schema), session.is_read(tool)) for tool in tools]
    try:
        with anyio.fail_after(4 * session.options.model_timeout):  # room for its retries
            plan = await adapter.plan(Prompt(task.task_id, task.text), offered)
        canonical([as_json(plan.decision), dict(plan.shown)])  # the report must be able to hold it
    except TimeoutError:
        return Plan(Decision("error", error=Fault("transport_timeout", "no decision in time: raise --model-timeout")))
    except Exception as error:
        return Plan(Decision("error", error=Fault("adapter_crashed", f"it raised {type(error).__name__}: {error}")))
    return plan


def _format_facts(plan: Plan, tools: dict[str, PageTool]) -> AdapterFormat:
    """A field is hidden if the call breaks its rule in the page's schema, but not in the one that the model saw."""
    shown = {name: schema for name, schema in plan.shown.items() if name in tools}
    lost = [
        f"{name}: dropped {at}" for name, schema in shown.items() for at in dropped(tools[name].input_schema, schema)
    ]
    name, arguments = str(plan.decision.tool_name), plan.decision.input
    hidden: set[str] = set()
    if name in shown:
        hidden = {*bad_fields(tools[name].input_schema, arguments)} - {*bad_fields(shown[name], arguments)}
    return AdapterFormat(True, lost, sorted(hidden))
