"""The tools, resources and prompts that `@modelcontextprotocol/conformance` expects a server to have."""

import base64
import json
from collections.abc import Awaitable, Callable, Sequence
from functools import cached_property

import anyio

from wireproof_providers.mcp.features import Prompt, Resource, Template, contents_of, text_block
from wireproof_providers.mcp.harbour import HarbourServer
from wireproof_providers.mcp.server import Json, Request, RpcError, Tool, ToolError, text_result
from wireproof_spec.mcp.names import CAPABILITIES_KEY, MISSING_CAPABILITY
from wireproof_spec.schema import BOOLEAN, INTEGER, NUMBER, STRING, array, one_of, record

Work = Callable[[Json, Request], Awaitable[Json]]

_PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
_SILENCE = "UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQAAAAA="
_IMAGE = {"type": "image", "data": _PIXEL, "mimeType": "image/png"}
_AUDIO = {"type": "audio", "data": _SILENCE, "mimeType": "audio/wav"}
_STEP_SECONDS = 0.05

_TITLED = [{"const": f"value{number}", "title": f"Choice {number}"} for number in (1, 2, 3)]
_OPTIONS = STRING | one_of("option1", "option2", "option3")
_DEFAULTS = {
    "name": STRING | {"default": "John Doe"},
    "age": INTEGER | {"default": 30},
    "score": NUMBER | {"default": 95.5},
    "status": STRING | one_of("active", "inactive", "pending") | {"default": "active"},
    "verified": BOOLEAN | {"default": True},
}
_ENUMS = {
    "untitledSingle": _OPTIONS,
    "titledSingle": STRING | {"oneOf": _TITLED},
    "legacyEnum": _OPTIONS | {"enumNames": ["One", "Two", "Three"]},
    "untitledMulti": array(_OPTIONS),
    "titledMulti": array({"anyOf": _TITLED}),
}


def embedded(uri: str, media_type: str, text: str) -> Json:
    return {"type": "resource", "resource": contents_of(Resource(uri, "", media_type, text))}


def returning(*blocks: Json) -> Work:
    async def work(arguments: Json, request: Request) -> Json:
        return {"content": list(blocks)}

    return work


async def play(arguments: Json, request: Request) -> Json:
    if request.revision < "2025-03-26":
        raise ToolError("this revision has no audio")
    return {"content": [_AUDIO]}


async def fail(arguments: Json, request: Request) -> Json:
    raise ToolError("This tool always fails.")


async def report_progress(arguments: Json, request: Request) -> Json:
    for done in (0, 50, 100):
        await request.progress(done, 100)
        await anyio.sleep(_STEP_SECONDS)
    return text_result("Done.")


async def write_logs(arguments: Json, request: Request) -> Json:
    for step in ("started", "working", "finished"):
        await request.log("info", step)
        await anyio.sleep(_STEP_SECONDS)
    return text_result("Done.")


async def ask_client(request: Request, capability: str, method: str, params: Json) -> Json:
    """A legacy client is sent a request. A modern one is told to come again with the answer."""
    if not request.is_modern:
        if capability not in request.session.client_capabilities:
            raise ToolError(f"this tool needs a client that declares {capability}")
        return text_result(f"The client answered: {json.dumps((await request.ask(method, params)).get('result'))}")
    if capability not in request.meta[CAPABILITIES_KEY]:
        raise RpcError(
            MISSING_CAPABILITY, f"needs {capability}", {"requiredCapabilities": {capability: {}}}, status=400
        )
    if answer := request.object("inputResponses").get(capability):
        return text_result(f"The client answered: {json.dumps(answer)}")
    return {"resultType": "input_required", "inputRequests": {capability: {"method": method, "params": params}}}


async def sample(arguments: Json, request: Request) -> Json:
    messages = [{"role": "user", "content": text_block(arguments["prompt"])}]
    return await ask_client(request, "sampling", "sampling/createMessage", {"messages": messages, "maxTokens": 100})


def eliciting(form: Json) -> Work:
    async def work(arguments: Json, request: Request) -> Json:
        params = {"message": arguments.get("message", "Please fill this in."), "requestedSchema": form}
        return await ask_client(request, "elicitation", "elicitation/create", params)

    return work


class ReferenceServer(HarbourServer):
    """The harbour, and the official conformance suite's fixtures."""

    def tools(self, request: Request) -> Sequence[Tool]:
        return [*super().tools(request), *self.fixture_tools]

    @cached_property
    def fixture_tools(self) -> list[Tool]:
        mixed = embedded("test://mixed-content-resource", "application/json", '{"test":"data"}')
        plain = {
            "test_simple_text": returning(text_block("Some text.")),
            "test_image_content": returning(_IMAGE),
            "test_audio_content": play,
            "test_embedded_resource": returning(embedded("test://embedded-resource", "text/plain", "Some text.")),
            "test_multiple_content_types": returning(text_block("Three kinds:"), _IMAGE, mixed),
            "test_error_handling": fail,
            "test_tool_with_progress": report_progress,
            "test_tool_with_logging": write_logs,
            "test_elicitation_sep1034_defaults": eliciting(record({}, _DEFAULTS)),
            "test_elicitation_sep1330_enums": eliciting(record({}, _ENUMS)),
        }
        about = "A fixture of the official conformance suite."
        return [
            *(Tool(name, about, record({}), work) for name, work in plain.items()),
            Tool("test_sampling", about, record({"prompt": STRING}), sample),
            Tool(
                "test_elicitation",
                about,
                record({"message": STRING}),
                eliciting(record({"username": STRING, "email": STRING})),
            ),
        ]

    def resources(self) -> Sequence[Resource]:
        return [
            *super().resources(),
            Resource("test://static-text", "static-text", "text/plain", "Some text."),
            Resource("test://static-binary", "static-binary", "image/png", base64.b64decode(_PIXEL)),
            Resource("test://watched-resource", "watched-resource", "text/plain", "Some text."),
        ]

    def templates(self) -> Sequence[Template]:
        by_id = Template("test://template/{id}/data", "data", "application/json", lambda id: json.dumps({"id": id}))
        return [*super().templates(), by_id]

    def prompts(self) -> Sequence[Prompt]:
        def with_arguments(given: Json) -> list[Json]:
            return [text_block(f"arg1='{given['arg1']}', arg2='{given['arg2']}'")]

        def with_resource(given: Json) -> list[Json]:
            return [embedded(given["resourceUri"], "text/plain", "Some text."), text_block("Read the above.")]

        about = "A fixture of the official conformance suite."
        return [
            *super().prompts(),
            Prompt("test_simple_prompt", about, lambda _: [text_block("Say something.")]),
            Prompt("test_prompt_with_arguments", about, with_arguments, {"arg1": (), "arg2": ()}),
            Prompt("test_prompt_with_embedded_resource", about, with_resource, {"resourceUri": ()}),
            Prompt("test_prompt_with_image", about, lambda _: [_IMAGE, text_block("Describe the above.")]),
        ]
