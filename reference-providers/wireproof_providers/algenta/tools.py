"""The MCP surface: tools that lead to the operations of the HTTP API. None of them approves a plan."""

import json
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import override

from wireproof_providers.algenta.api import OPERATIONS, Api
from wireproof_providers.algenta.service import NAME, VERSION, Call, Caller, Refusal
from wireproof_providers.mcp.server import HttpTransport, Json, Request, RpcError, Tool, text_result
from wireproof_spec.schema import BOOLEAN, INTEGER, NUMBER, OBJECT, STRING, Schema, array, one_of, record

_BY_NAME = {operation.handler: operation for operation in OPERATIONS}
_UNAUTHORISED = -32001
_RUN = {"run_id": STRING}


def _unchanged(value: Json) -> Json:
    return value


def _simulation(variables: Json, arguments: Json) -> Json:
    return {"runs": arguments.get("n_simulations") or 10_000, "scenario": {"variables": variables}}


def _simulate_request(arguments: Json) -> Json:
    return _simulation({variable["name"]: variable for variable in arguments["variables"]}, arguments)


def _simulate_result(envelope: Json) -> Json:
    kept = ("recommended_action", "confidence", "rationale", "scenarios_run", "run_id")
    return {name: envelope[name] for name in kept} | {
        "expected_value": envelope["metrics"]["expected_value"],
        "probability_of_loss": envelope["metrics"]["probability_of_loss"],
        "p5_downside": envelope["percentiles"]["p5"],
        "p95_upside": envelope["percentiles"]["p95"],
    }


def _recommend_request(arguments: Json) -> Json:
    actions = arguments["actions"]
    return {"actions": [{"name": one["name"], "request": _simulation(one["variables"], arguments)} for one in actions]}


def _recommend_result(answer: Json) -> Json:
    return {"ranking" if name == "action_results" else name: value for name, value in answer.items()}


class EngineTools(HttpTransport):
    name = NAME
    version = VERSION
    keeps_sessions = False

    def __init__(self, api: Api) -> None:
        self.api = api

    @override
    def tools(self, request: Request) -> Sequence[Tool]:
        return self.catalogue

    @cached_property
    def catalogue(self) -> list[Tool]:
        variable = record({"name": STRING, "low": NUMBER, "high": NUMBER})
        figures = dict.fromkeys(("confidence", "expected_value", "risk_p5", "risk_p95", "risk_pol"), NUMBER)
        overrides = {"force": BOOLEAN, "override_safety": BOOLEAN}
        return [
            self.tool("get_contract", "Say where the engine's parts are.", record({}), read_only=True),
            self.tool(
                "query_data",
                "Aggregate the organisation's decisions.",
                record({}, {"dataset_id": STRING, "metric": STRING, "aggregation": STRING}),
                read_only=True,
            ),
            self.tool(
                "simulate",
                "Simulate the net value of some uncertain variables.",
                record({"variables": array(variable)}, {"n_simulations": INTEGER}),
                _simulate_request,
                _simulate_result,
                read_only=True,
            ),
            self.tool(
                "recommend",
                "Rank two or more actions by their expected value.",
                record({"actions": array(record({"name": STRING, "variables": OBJECT}))}, {"n_simulations": INTEGER}),
                _recommend_request,
                _recommend_result,
                read_only=True,
            ),
            self.tool(
                "plan_decision",
                "Recommend whether to go ahead, with the risk.",
                record({"scenario": OBJECT}, {"runs": INTEGER, "seed": INTEGER}),
                read_only=True,
            ),
            self.tool(
                "log_decision",
                "Record a decision, so that it can be executed.",
                record({"chosen_action": STRING}, {"context": STRING, "rationale": STRING, **_RUN, **figures}),
                result=lambda decision: {"decision_id": decision["id"], **decision},
            ),
            self.tool(
                "execute_decision",
                "Send a recorded decision to a webhook, if the policy allows it.",
                record(
                    {"decision_id": STRING, "webhook_url": STRING},
                    {"timeout_seconds": NUMBER, "metadata": OBJECT, **overrides},
                ),
            ),
            self.tool(
                "create_agent_run",
                "Start an agent run; a manual one waits for approval.",
                record({"task": STRING}, {"approval_mode": one_of("auto", "manual"), "start_paused": BOOLEAN}),
            ),
            self.tool("get_agent_run", "Read an agent run.", record(_RUN), read_only=True),
            self.tool("approve_agent_run", "Approve a waiting agent run, and complete it.", record(_RUN)),
            self.tool("resume_agent_run", "Resume a paused agent run.", record(_RUN)),
            self.tool("cancel_agent_run", "Cancel a waiting agent run.", record(_RUN)),
        ]

    def tool(
        self,
        name: str,
        description: str,
        schema: Schema,
        body: Callable[[Json], Json] = _unchanged,
        result: Callable[[Json], Json] = _unchanged,
        *,
        read_only: bool = False,
    ) -> Tool:
        async def handler(arguments: Json, request: Request) -> Json:
            id = str(arguments.get("decision_id") or arguments.get("run_id", ""))
            try:
                answer = await self.api.perform(_BY_NAME[name], Call(self.tool_caller(request), id, body(arguments)))
            except Refusal as refusal:
                return self.tool_refusal(refusal)
            assert isinstance(answer, dict)
            return text_result(json.dumps(result(answer)))

        return Tool(name, description, schema, handler, read_only=read_only)

    @override
    async def call_tool(self, request: Request) -> Json:
        """Anybody may list the tools. A call needs a key, before its arguments are looked at."""
        self.tool_caller(request)
        return await super().call_tool(request)

    def tool_caller(self, request: Request) -> Caller:
        try:
            return self.api.authenticate(request.headers)
        except Refusal as refusal:
            challenge = {"www-authenticate": 'Bearer realm="algenta", error="invalid_token"'}
            raise RpcError(_UNAUTHORISED, str(refusal), status=401, headers=challenge) from None

    def tool_refusal(self, refusal: Refusal) -> Json:
        """The gate stays a member of its own, where the framework packages look for it."""
        return text_result(json.dumps({"error": refusal.error | {"status_code": refusal.status}}), is_error=True)
