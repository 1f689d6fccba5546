"""The official conformance suite's fixtures for the modern era, most of which ask the client for input."""

import hmac
import secrets

from wireproof_providers.mcp.features import text_block
from wireproof_providers.mcp.server import Json, Request, RpcError, ToolError, text_result
from wireproof_providers.mcp.tools import Work
from wireproof_spec.mcp.names import CAPABILITIES_KEY, INVALID_PARAMS, MISSING_CAPABILITY
from wireproof_spec.schema import BOOLEAN, STRING, record

_NEEDS = {"elicitation/create": "elicitation", "sampling/createMessage": "sampling", "roots/list": "roots"}
_STATE_KEY = secrets.token_bytes(32)


def form(message: str, schema: Json) -> Json:
    return {"method": "elicitation/create", "params": {"message": message, "requestedSchema": schema}}


def sampling(prompt: str) -> Json:
    messages = [{"role": "user", "content": text_block(prompt)}]
    return {"method": "sampling/createMessage", "params": {"messages": messages, "maxTokens": 100}}


def needed_for(question: Json) -> str:
    return _NEEDS[question["method"]]


def state_of(request: Request, round: int) -> str:
    """The state passes through the client, so it is signed."""
    return f"{round}." + hmac.new(_STATE_KEY, f"{request.text('name')}/{round}".encode(), "sha256").hexdigest()


def next_questions(request: Request, *rounds: dict[str, Json]) -> Json | None:
    """An `input_required` result for the first round that is unanswered; None once all are answered."""
    needed = {needed_for(question) for questions in rounds for question in questions.values()}
    if missing := sorted(needed - request.meta[CAPABILITIES_KEY].keys()):
        required: Json = {"requiredCapabilities": {capability: {} for capability in missing}}
        raise RpcError(MISSING_CAPABILITY, f"the client must declare {', '.join(missing)}", required, status=400)
    states = [state_of(request, round) for round in range(len(rounds))]
    given = str(request.params.get("requestState", states[0])).encode(errors="replace")
    round = next((at for at, state in enumerate(states) if hmac.compare_digest(state.encode(), given)), None)
    if round is None:
        raise RpcError(INVALID_PARAMS, "requestState was not issued by this server")
    round += all(isinstance(request.object("inputResponses").get(key), dict) for key in rounds[round])
    if round == len(rounds):
        return None
    return {"resultType": "input_required", "inputRequests": rounds[round], "requestState": states[round]}


def asking(*rounds: dict[str, Json]) -> Work:
    async def work(arguments: Json, request: Request) -> Json:
        if not request.is_modern:
            raise ToolError("this tool needs a client of 2026-07-28")
        return next_questions(request, *rounds) or text_result("Thank you; state-ok.")

    return work


_NAME = form("What is your name?", record({"name": STRING}))
_CONFIRM = form("Go ahead?", record({"ok": BOOLEAN}))
_ROOTS = {"method": "roots/list", "params": {}}
_EVERY_KIND = {"user_name": _NAME, "greeting": sampling("Greet me."), "client_roots": _ROOTS}


async def ask_what_is_declared(arguments: Json, request: Request) -> Json:
    declared = request.meta.get(CAPABILITIES_KEY, {})
    return await asking({key: one for key, one in _EVERY_KIND.items() if needed_for(one) in declared})(
        arguments, request
    )


CONTEXT_PROMPT = "test_input_required_result_prompt"
CONTEXT_QUESTIONS = {"user_context": form("What is the context?", record({"context": STRING}))}
INPUT_TOOLS: dict[str, Work] = {
    "test_missing_capability": asking({"answer": sampling("Say something.")}),
    "test_streaming_elicitation": asking({"user_name": _NAME}),
    "test_input_required_result_elicitation": asking({"user_name": _NAME}),
    "test_input_required_result_sampling": asking({"capital_question": sampling("What is the capital of France?")}),
    "test_input_required_result_list_roots": asking({"client_roots": _ROOTS}),
    "test_input_required_result_request_state": asking({"confirm": _CONFIRM}),
    "test_input_required_result_tampered_state": asking({"confirm": _CONFIRM}),
    "test_input_required_result_multiple_inputs": asking(_EVERY_KIND),
    "test_input_required_result_multi_round": asking(
        {"step1": _NAME}, {"step2": form("And a colour?", record({"color": STRING}))}
    ),
    "test_input_required_result_capabilities": ask_what_is_declared,
}
