"""Faults in what tools/call answers."""

from typing import override

from wireproof import misbehaviour, variant
from wireproof_misbehave.edits import DROP
from wireproof_misbehave.mcp.overlays import STDIO, EditsResponse, EditsResult, EditsTool, Interjects, Legacy
from wireproof_providers.mcp.harbour import HarbourServer
from wireproof_providers.mcp.server import Json, Request, RpcError, Tool, structured_result, text_result
from wireproof_spec.schema import Problem


@misbehaviour("unknown-tool-ok", warns={"tools-unknown": "does not exist got a result"})
class UnknownToolOk(HarbourServer):
    """Answers a call of a tool that it lacks as a success."""

    @override
    async def unknown_tool(self, request: Request) -> Json:
        return text_result(f"There is no tool {request.text('name')}.")


@misbehaviour(
    "skip-validation",
    trips={"tools-validates-input": "called with arguments that lack the required 'berth', got a result"},
)
class SkipValidation(Legacy):
    """Runs a tool whose required argument is missing."""

    @override
    async def invalid_arguments(self, tool: Tool, problem: Problem, request: Request) -> Json:
        return structured_result({"berth": "unknown", "metres": 0})


@misbehaviour(
    "skip-type-validation",
    warns={"tools-validates-input": "called with arguments that give 'berths' an object, got a result"},
)
class SkipTypeValidation(EditsTool, Legacy):
    """Ignores an optional argument of the wrong type."""

    tool, edits = "survey", {"inputSchema/properties/berths": {"type": "integer"}}


@misbehaviour(
    "validation-as-rpc-error", warns={"tools-input-error-kind": "got error -32602, expected an isError result"}
)
class ValidationAsRpcError(HarbourServer):
    """Refuses invalid arguments with a protocol error."""

    @override
    async def invalid_arguments(self, tool: Tool, problem: Problem, request: Request) -> Json:
        raise RpcError(-32602, "invalid arguments")


@misbehaviour(
    "content-as-string", trips={"tools-result-shape": "/content is a string of 26 characters, expected an array"}
)
class ContentAsString(EditsResult):
    """Returns content as a string."""

    method, edits = "survey", {"content": "The marina is the deepest."}


@misbehaviour("data-url-image", trips={"tools-result-shape": "/content/0/data has a data: URL, expected plain base64"})
class DataUrlImage(EditsResult, Legacy):
    """Returns an image as a data: URL."""

    method = "survey"
    edits = {"content/0": {"type": "image", "mimeType": "image/png", "data": "data:image/png;base64,AAAA"}}


@misbehaviour("link-before-its-time", trips={"tools-result-shape": '/content/0/type is "resource_link"'})
class LinkBeforeItsTime(EditsResult):
    """Returns a resource link in a revision that has none."""

    revisions = ("2025-03-26",)
    method, edits = "survey", {"content/0": {"type": "resource_link", "uri": "harbour://chart", "name": "chart"}}


@misbehaviour("no-structured", trips={"tools-structured-matches": "structuredContent is absent"})
class NoStructured(EditsResult):
    """Has an output schema, but returns no structured content."""

    method, edits = "high_water", {"structuredContent": DROP}


@misbehaviour(
    "wrong-structured",
    trips={"tools-structured-matches": "/structuredContent/metres is a string of 3 characters, expected a number"},
)
class WrongStructured(EditsResult):
    """Returns structured content that breaks its output schema."""

    method, edits = "high_water", {"structuredContent/metres": "4.2"}


@misbehaviour("call-without-id", trips={"rpc-one-response": "the result of tools/call has no id"})
class CallWithoutId(EditsResponse, Legacy):
    """Leaves the id out of one tool's response."""

    method, edits = "survey", {"id": DROP}


@misbehaviour("nan-in-result", trips={"stdio-stdout-clean": "looks like a result, but is not JSON"}, transports=STDIO)
class NanInResult(EditsResult, Legacy):
    """Writes NaN in a tool's result, as Python's json module does."""

    method, edits = "high_water", {"structuredContent/metres": float("nan")}


@misbehaviour("structured-only", warns={"tools-structured-text": "structuredContent and no content"})
class StructuredOnly(EditsResult, Legacy):
    """Returns structured content and no text."""

    method, edits = "high_water", {"content": []}


class RequiresTask(EditsTool, Legacy):
    tool, edits = "survey", {"execution": {"taskSupport": "required"}}

    @override
    def capabilities(self, request: Request) -> Json:
        return super().capabilities(request) | {"tasks": {"requests": {"tools": {"call": {}}}}}


@misbehaviour("ignore-task-required", trips={"tools-task-required": "which requires a task, got a result"})
class IgnoreTaskRequired(RequiresTask):
    """Runs a tool at once that it says requires a task."""


@variant("task-only-tool")
class TaskOnlyTool(RequiresTask):
    """Has a tool that runs only as a task."""

    @override
    async def survey(self, arguments: Json, request: Request) -> Json:
        raise RpcError(-32601, "this tool runs only as a task")


@misbehaviour("progress-backwards", trips={"progress-valid": "after 2, progress is 1"})
class ProgressBackwards(Legacy):
    """Counts its progress down."""

    @override
    async def survey(self, arguments: Json, request: Request) -> Json:
        for left in (2, 1):
            await request.progress(left, 2)
        return text_result("Surveyed.")


@misbehaviour("progress-wrong-token", trips={"progress-valid": 'has the token "mine"'})
class ProgressWrongToken(Interjects):
    """Reports progress under a token of its own."""

    message = {"method": "notifications/progress", "params": {"progressToken": "mine", "progress": 1}}


@misbehaviour("progress-after-response", trips={"progress-valid": "came after the response"})
class ProgressAfterResponse(Legacy):
    """Reports progress on a call that it has answered."""

    @override
    async def respond(self, request: Request) -> Json | None:
        response = await super().respond(request)
        if response and request.params.get("name") == "survey":
            await request.channel.send(response)
            await request.progress(4, 4)
            return None
        return response
