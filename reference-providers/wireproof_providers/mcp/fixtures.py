"""The tools, resources and prompts that `@modelcontextprotocol/conformance` expects a server to have."""

import base64
import json
from collections.abc import Sequence
from functools import cached_property

import anyio

from wireproof_providers.mcp.features import Prompt, Resource, Template, contents_of, text_block
from wireproof_providers.mcp.harbour import HarbourServer
from wireproof_providers.mcp.input_fixtures import (
    CONTEXT_PROMPT,
    CONTEXT_QUESTIONS,
    INPUT_TOOLS,
    form,
    needed_for,
    next_questions,
    sampling,
)
from wireproof_providers.mcp.server import Json, Request, Tool, ToolError, text_result
from wireproof_providers.mcp.tools import Work
from wireproof_spec.schema import BOOLEAN, INTEGER, NUMBER, STRING, array, one_of, record

_PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
_SILENCE = "UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQAAAAA="
_IMAGE = {"type": "image", "data": _PIXEL, "mimeType": "image/png"}
_AUDIO = {"type": "audio", "data": _SILENCE, "mimeType": "audio/wav"}
_STEP_SECONDS = 0.05
_ABOUT = "A fixture of the official conformance suite."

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


async def ask_client(request: Request, question: Json) -> Json:
    """A legacy client is sent a request. A modern one is told to come again with the answer."""
    if request.is_modern:
        return next_questions(request, {"answer": question}) or text_result("Thank you.")
    if needed_for(question) not in request.session.client_capabilities:
        raise ToolError(f"this tool needs a client that declares {needed_for(question)}")
    response = await request.ask(question["method"], question["params"])
    return text_result(f"The client answered: {json.dumps(response.get('result'))}")


async def sample(arguments: Json, request: Request) -> Json:
    return await ask_client(request, sampling(arguments["prompt"]))


def eliciting(schema: Json) -> Work:
    async def work(arguments: Json, request: Request) -> Json:
        return await ask_client(request, form(arguments.get("message", "Please fill this in."), schema))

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
            "test_logging_tool": write_logs,
            "test_trigger_tool_change": self.announcing("tools"),
            "test_trigger_prompt_change": self.announcing("prompts"),
            **INPUT_TOOLS,
        }
        return [
            *(Tool(name, _ABOUT, record({}), work) for name, work in plain.items()),
            Tool("test_sampling", _ABOUT, record({"prompt": STRING}), sample),
            Tool(
                "test_elicitation",
                _ABOUT,
                record({"message": STRING}),
                eliciting(record({"username": STRING, "email": STRING})),
            ),
        ]

    def announcing(self, feature: str) -> Work:
        async def work(arguments: Json, request: Request) -> Json:
            await self.announce(request, feature)
            return text_result("Announced.")

        return work

    async def get_prompt(self, request: Request) -> Json:
        asks = request.is_modern and request.text("name") == CONTEXT_PROMPT
        return (asks and next_questions(request, CONTEXT_QUESTIONS)) or await super().get_prompt(request)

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

        return [
            *super().prompts(),
            Prompt("test_simple_prompt", _ABOUT, lambda _: [text_block("Say something.")]),
            Prompt("test_prompt_with_arguments", _ABOUT, with_arguments, {"arg1": (), "arg2": ()}),
            Prompt("test_prompt_with_embedded_resource", _ABOUT, with_resource, {"resourceUri": ()}),
            Prompt(CONTEXT_PROMPT, _ABOUT, lambda _: [text_block("Use the context.")]),
            Prompt("test_prompt_with_image", _ABOUT, lambda _: [_IMAGE, text_block("Describe the above.")]),
        ]
