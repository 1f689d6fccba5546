"""An honest shop behind a broken adapter, model or bridge. None of these may be held against it."""

import json
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from wireproof import Owner, Verdict, misbehaviour
from wireproof_misbehave.webmcp.overlays import given
from wireproof_providers.webmcp import Shop
from wireproof_spec.webmcp.tasks import Decision, Plan, Prompt
from wireproof_spec.webmcp.tools import Tool

_SOUND = given("--tasks", "sound.json")


class ForgetfulAdapter:
    id, version, model_id = "forgetful", "1", "none"

    async def plan(self, prompt: Prompt, tools: Sequence[Tool]) -> Plan:
        shown = {tool.name: tool.input_schema | {"required": []} for tool in tools}
        return Plan(Decision("tool_call", "add_to_cart", {"quantity": 2}), shown)


class BrittleAdapter:
    id, version, model_id = "brittle", "1", "none"

    async def plan(self, prompt: Prompt, tools: Sequence[Tool]) -> Plan:
        return Plan(Decision("no_action"), {tool.name: {"required": tool.input_schema["required"]} for tool in tools})


async def send_as_text(invoke: Callable[[str, Any], Awaitable[Any]], tool_name: str, arguments: Any) -> None:
    await invoke(tool_name, json.dumps(arguments))


@misbehaviour(
    "adapter-drops-required",
    trips={"adapter-faithful": "the adapter hid the schema's rule for id"},
    owner=Owner.CONSUMER,
    verdict=Verdict.INCOMPLETE,
    needs=(*_SOUND, "--consumer", f"python:{__name__}:ForgetfulAdapter"),
)
class AdapterDropsRequired(Shop):
    """The adapter hides from its model that a member is required."""


@misbehaviour(
    "adapter-crashes",
    trips={"adapter-faithful": "it raised KeyError: 'required'"},
    owner=Owner.CONSUMER,
    verdict=Verdict.INCOMPLETE,
    needs=(*_SOUND, "--consumer", f"python:{__name__}:BrittleAdapter"),
)
class AdapterCrashes(Shop):
    """The adapter raises on a tool that takes no arguments."""


@misbehaviour(
    "model-invents-tool",
    trips={"model-tool-selection": "chose buy_tea, which does not exist"},
    owner=Owner.MODEL,
    verdict=Verdict.INCOMPLETE,
    needs=given("--tasks", "invented-tool.json"),
)
class ModelInventsTool(Shop):
    """The model calls a tool that does not exist."""


@misbehaviour(
    "model-wrong-tool",
    trips={"model-tool-selection": "chose place_order, where the task expects add_to_cart"},
    owner=Owner.MODEL,
    verdict=Verdict.INCOMPLETE,
    needs=given("--tasks", "wrong-tool.json"),
)
class ModelWrongTool(Shop):
    """The model orders when it was asked to add to the cart."""


@misbehaviour(
    "model-breaks-schema",
    trips={"model-arguments": "missing or invalid: quantity"},
    owner=Owner.MODEL,
    verdict=Verdict.INCOMPLETE,
    needs=given("--tasks", "too-many.json"),
)
class ModelBreaksSchema(Shop):
    """The model asks for more than the schema's maximum."""


@misbehaviour(
    "model-invents-value",
    trips={"model-arguments": "where the task allows only clarification"},
    owner=Owner.MODEL,
    verdict=Verdict.INCOMPLETE,
    needs=given("--tasks", "invented-value.json"),
)
class ModelInventsValue(Shop):
    """The model picks a product where it should have asked."""


@misbehaviour(
    "bridge-sends-text",
    trips={"bridge-delivers": 'the bridge sent "{'},
    owner=Owner.HARNESS,
    verdict=Verdict.INCOMPLETE,
    needs=(*_SOUND, "--bridge", f"{__name__}:send_as_text"),
)
class BridgeSendsText(Shop):
    """The bridge passes arguments as JSON text, as older browsers wanted."""
