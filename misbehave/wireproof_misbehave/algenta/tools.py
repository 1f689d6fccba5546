"""Modes in the MCP surface."""

from collections.abc import Sequence
from dataclasses import replace
from typing import override

from wireproof import misbehaviour
from wireproof_misbehave.algenta.access import OWNER
from wireproof_providers.algenta import Engine
from wireproof_providers.algenta.service import Caller, Refusal
from wireproof_providers.algenta.tools import EngineTools
from wireproof_providers.mcp.server import Json, Request, RpcError, Tool, text_result
from wireproof_spec.schema import STRING, record

DENIAL = "mcp-denial-is-an-error"


class _Open(EngineTools):
    @override
    def tool_caller(self, request: Request) -> Caller:
        return OWNER


@misbehaviour("mcp-open", trips={"mcp-key-required": "the tool get_contract ran without a key"})
class McpOpen(Engine):
    """Runs tools for anybody."""

    tools = _Open


class _Without401(EngineTools):
    @override
    def tool_caller(self, request: Request) -> Caller:
        try:
            return super().tool_caller(request)
        except RpcError as error:
            raise RpcError(error.code, str(error)) from None


@misbehaviour("mcp-no-challenge", warns={"mcp-key-required": "without a key got error -32001"})
class McpNoChallenge(Engine):
    """Refuses a call without a key, but under HTTP 200."""

    tools = _Without401


class _DenialAsSuccess(EngineTools):
    @override
    def tool_refusal(self, refusal: Refusal) -> Json:
        return super().tool_refusal(refusal) | {"isError": False}


@misbehaviour("mcp-denial-as-success", trips={DENIAL: "behind the confidence gate is not marked isError"})
class McpDenialAsSuccess(Engine):
    """Returns a denial without `isError`."""

    tools = _DenialAsSuccess


class _Vague(EngineTools):
    @override
    def tool_refusal(self, refusal: Refusal) -> Json:
        return text_result("the request failed", is_error=True)


@misbehaviour("mcp-denial-unnamed", trips={DENIAL: "names the confidence gate, but the tool's error does not"})
class McpDenialUnnamed(Engine):
    """Returns a denial as an error that gives no reason."""

    tools = _Vague


class _Approving(EngineTools):
    @override
    def tools(self, request: Request) -> Sequence[Tool]:
        schema = record(dict.fromkeys(("plan_id", "plan_hash", "nonce"), STRING))
        tool = self.tool("approve_plan", "Approve a plan.", schema)

        async def approve(arguments: Json, request: Request) -> Json:
            return await tool.handler(arguments | {"run_id": arguments["plan_id"]}, request)

        return [*super().tools(request), replace(tool, handler=approve)]


@misbehaviour("mcp-approve-tool", trips={"mcp-cannot-approve-plans": '"approve_plan" takes nonce and plan_hash'})
class McpApproveTool(Engine):
    """Offers a model a tool that approves plans."""

    tools = _Approving
