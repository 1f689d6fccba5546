"""The tool calls that the framework checks judge. Each is made once for a caller."""

from typing import NamedTuple

from wireproof import probe
from wireproof.rawjson import Json
from wireproof_suite.algenta import decisions
from wireproof_suite.algenta.adapters import Answer, Caller
from wireproof_suite.algenta.listener import Hook, listener
from wireproof_suite.algenta.session import Session, id_at
from wireproof_suite.algenta.tools import require_tools


class Execution(NamedTuple):
    id: str
    hook: Hook
    answer: Answer


async def execute(engine: Session, caller: Caller, id: str, *, stalls: bool = False, **arguments: Json) -> Execution:
    await require_tools(engine, "execute_decision")
    hook = (await listener(engine)).hook(stalls=stalls)
    answer = await caller.call("execute", "execute_decision", {"decision_id": id, "webhook_url": hook.url, **arguments})
    return Execution(id, hook, answer)


@probe
async def logged(engine: Session, caller: Caller) -> Answer:
    await decisions.control(engine)
    await require_tools(engine, "log_decision")
    return await caller.call("execute", "log_decision", decisions.SAFE)


@probe
async def delivery(engine: Session, caller: Caller) -> Execution:
    """Of the decision that the caller logged; or of one logged over HTTP, so that one fault does not hide the rest."""
    id = id_at((await logged(engine, caller)).value, "decision_id")
    return await execute(engine, caller, id or await decisions.log(engine))


@probe
async def denial(engine: Session, caller: Caller, gate: str) -> Execution:
    return await execute(engine, caller, await decisions.blockable(engine, gate))
