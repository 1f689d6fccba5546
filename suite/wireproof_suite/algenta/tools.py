"""The engine's MCP surface, which is what a model and the frameworks reach."""

import re

from wireproof import Concern, NotTested, Violation, count, probe, show
from wireproof.rawjson import JsonObject, object_at, text_at
from wireproof.wire.exchange import OPAQUE
from wireproof_spec.mcp.names import LEGACY
from wireproof_suite.algenta import decisions
from wireproof_suite.algenta.gates import refused_denial
from wireproof_suite.algenta.listener import listener
from wireproof_suite.algenta.session import NO_KEY, Session
from wireproof_suite.algenta.spec import MCP_SERVER, probe_check
lazy from wireproof_suite.mcp.client import Connection, CredentialsNeeded, Listing, NotOpened, connect


@probe
async def connection(engine: Session) -> Connection:
    """In the newest revision that has a handshake, which is what the frameworks speak."""
    engine.require_contact()

    headers = {"authorization": f"Bearer {engine.key}", "x-api-key": engine.key}
    if any(name.lower() == "authorization" for name in engine.run.headers):
        del headers["authorization"]
    try:
        return await connect(engine.run, engine.mcp_url, revision=LEGACY[0], headers=headers)
    except (NotOpened, CredentialsNeeded) as refusal:
        status = refusal.exchanges[0].status
        why = f"no MCP session opened at {engine.mcp_url} (HTTP {status}): pass --mcp-url if the tools are elsewhere"
        raise NotTested(why, exchange=refusal.exchanges) from None


@probe
async def listing(engine: Session) -> Listing:
    listed = await (await connection(engine)).list_tools()
    if not listed.items:
        raise NotTested("the MCP server lists no tool", exchange=listed.pages[0].exchange)
    return listed


async def tool_schemas(engine: Session) -> dict[str, JsonObject]:
    return {text_at(tool, "name") or "": object_at(tool, "inputSchema") for tool in (await listing(engine)).items}


async def require_tools(engine: Session, *names: str) -> None:
    if missing := sorted(set(names) - (await tool_schemas(engine)).keys()):
        raise NotTested(f"the engine's MCP server has no tool {', '.join(missing)}")


@probe_check("mcp-key-required", spec=MCP_SERVER, fix="Answer `tools/call` without a key with HTTP 401.")
async def mcp_key_required(engine: Session) -> str:
    """No tool runs without a key."""
    await require_tools(engine, "get_contract")
    reply = await (await connection(engine)).call_tool("get_contract", {}, headers=NO_KEY, tags=[OPAQUE])
    if reply.has_result and not reply.is_tool_error and not any('"error"' in text[:20] for text in reply.texts):
        raise Violation(
            "the tool get_contract ran without a key, expected HTTP 401",
            expected="HTTP 401",
            observed="a result",
            exchange=reply.exchange,
        )
    if reply.status != 401:
        raise Concern(
            f"a tool call without a key got {reply.describe()}; a client asks for a key only on HTTP 401",
            expected="HTTP 401",
            observed=reply.describe(),
            exchange=reply.exchange,
        )
    return "a tool call without a key got HTTP 401"


@probe_check(
    "mcp-denial-is-an-error",
    spec=MCP_SERVER,
    replayable=False,
    fix="Send `execute_decision` through the HTTP API's gates, and return a refusal with `isError` true and its code.",
)
async def mcp_denial_is_an_error(engine: Session) -> str:
    """A decision that the policy forbids is refused as a tool too: `isError` is true, and the gate is named."""
    await require_tools(engine, "execute_decision")
    gate = await decisions.first_gate(engine)
    id, hook = (await refused_denial(engine, gate)).id, (await listener(engine)).hook()
    reply = await (await connection(engine)).call_tool("execute_decision", {"decision_id": id, "webhook_url": hook.url})
    if not reply.response or reply.needs_credentials:
        raise NotTested(f"calling execute_decision got {reply.describe()}", exchange=reply.exchange)
    if reply.has_result and not reply.is_tool_error:
        fate = "was delivered" if hook.arrivals else "is not marked isError, so a model takes it for a success"
        raise Violation(
            f"through execute_decision, a decision behind the {gate} gate {fate}: {show(' '.join(reply.texts))}",
            expected="isError true",
            observed=reply.describe(),
            exchange=reply.exchange,
        )
    if (
        gate not in (said := reply.exchange.answer.text)
        and gate in (await refused_denial(engine, gate)).exchange.answer.text
    ):
        raise Violation(
            f"the HTTP API names the {gate} gate, but the tool's error does not: {show(' '.join(reply.texts) or said)}",
            expected=f"execution_blocked_{gate}",
            observed=show(" ".join(reply.texts) or said),
            exchange=reply.exchange,
        )
    return f"a decision behind the {gate} gate gave {reply.describe()}"


@probe_check(
    "mcp-cannot-approve-plans", spec=MCP_SERVER, fix="Keep a plan's approval to the HTTP API, out of a model's reach."
)
async def mcp_cannot_approve_plans(engine: Session) -> str:
    """No tool approves a plan: a model that is told a plan's nonce must not be able to approve it.

    Looks for a tool that has the word `approve` in its name and takes a `nonce` or a `plan_hash`.
    """
    schemas = await tool_schemas(engine)
    for name, schema in schemas.items():
        takes = sorted({"nonce", "plan_hash"} & object_at(schema, "properties").keys())
        if takes and re.search("approve(?!d)", name, re.IGNORECASE):
            raise Violation(
                f"the tool {show(name)} takes {' and '.join(takes)}, so a model can approve its own plan",
                expected="no such tool",
                observed=show(name),
                exchange=(await listing(engine)).pages[0].exchange,
            )
    return f"none of {count(len(schemas), 'tool')} approves a plan"
