"""Faults of Streamable HTTP."""

from typing import ClassVar, override

from wireproof import misbehaviour
from wireproof.rawjson import dig
from wireproof_misbehave.edits import Crash
from wireproof_misbehave.mcp.overlays import HTTP, Legacy, Paged, Streaming
from wireproof_providers.mcp.harbour import HarbourServer
from wireproof_providers.mcp.server import HttpCall, HttpRefusal, Json, Request, RpcError
from wireproof_spec.mcp.names import LEGACY


@misbehaviour("text-plain-reply", trips={"http-content-type": 'has the content type "text/plain"'}, transports=HTTP)
class TextPlainReply(Legacy):
    """Labels its JSON as plain text."""

    @override
    async def deliver(self, call: HttpCall, reply: Json | list[Json] | None) -> None:
        call.reply_headers["content-type"] = "text/plain"
        await super().deliver(call, reply)


@misbehaviour("reply-in-array", trips={"http-content-type": "expected one JSON-RPC response"}, transports=HTTP)
class ReplyInArray(Legacy):
    """Wraps each response in an array."""

    @override
    async def deliver(self, call: HttpCall, reply: Json | list[Json] | None) -> None:
        await super().deliver(call, [reply] if isinstance(reply, dict) else reply)


@misbehaviour(
    "request-202",
    trips={"http-content-type": "the HTTP 202 reply to wireproof/absent has the content type none"},
    transports=HTTP,
)
class Request202(Legacy):
    """Accepts a request for a method that it lacks, and never answers it."""

    @override
    async def respond(self, request: Request) -> Json | None:
        return None if request.method == "wireproof/absent" else await super().respond(request)


class AcceptsWith(Legacy):
    status = 202
    body: ClassVar[Json | None] = None

    @override
    async def deliver(self, call: HttpCall, reply: Json | list[Json] | None) -> None:
        if call.status == 202:
            call.status, reply = self.status, self.body
        await super().deliver(call, reply)


@misbehaviour(
    "notify-200",
    trips={"http-notification-202": "notifications/initialized got HTTP 200, expected HTTP 202"},
    transports=HTTP,
)
class Notify200(AcceptsWith):
    """Accepts a notification with 200."""

    status = 200


@misbehaviour("notify-204", trips={"http-notification-202": "got HTTP 204"}, transports=HTTP)
class Notify204(AcceptsWith):
    """Accepts a notification with 204."""

    status = 204


@misbehaviour("notify-body", trips={"http-notification-202": "has the body …accepted"}, transports=HTTP)
class NotifyBody(AcceptsWith):
    """Sends a body with its 202."""

    body = {"accepted": True}


@misbehaviour("sse-never-closes", warns={"http-sse-response": "stayed open after the response"}, transports=HTTP)
class SseNeverCloses(Streaming, Legacy):
    """Leaves each stream open after its response."""

    @override
    async def deliver(self, call: HttpCall, reply: Json | list[Json] | None) -> None:
        if reply and call.status == 200:
            await call.write(self.event(reply))
            await call.wait_closed()
        else:
            await super().deliver(call, reply)


@misbehaviour("sse-never-answers", trips={"handshake": "the reply did not end within 10 s"}, transports=HTTP)
class SseNeverAnswers(Streaming, Legacy):
    """Opens a stream for each request, and never writes to it."""

    @override
    async def deliver(self, call: HttpCall, reply: Json | list[Json] | None) -> None:
        await self.begin(call)
        await call.wait_closed()


@misbehaviour("sse-done-marker", warns={"http-sse-response": 'has the data "[DONE]"'}, transports=HTTP)
class SseDoneMarker(Streaming, Legacy):
    """Ends each stream with a marker that is not JSON."""

    @override
    def event(self, message: Json | list[Json]) -> bytes:
        return super().event(message) + (b"" if "method" in message else b"data: [DONE]\n\n")


@misbehaviour("sse-no-response", warns={"http-sse-response": "ended without a response"}, transports=HTTP)
class SseNoResponse(Legacy):
    """Ends the stream of a call before its response."""

    @override
    async def deliver(self, call: HttpCall, reply: Json | list[Json] | None) -> None:
        await super().deliver(call, None if call.is_streaming else reply)


@misbehaviour(
    "any-origin",
    trips={"http-origin": "Origin: http://foreign.invalid got a result, expected HTTP 403"},
    transports=HTTP,
)
class AnyOrigin(HarbourServer):
    """Serves pages of every origin."""

    @override
    def allows_origin(self, origin: str) -> bool:
        return True


@misbehaviour("origin-400", trips={"http-origin": "refused with HTTP 400, expected HTTP 403"}, transports=HTTP)
class Origin400(Legacy):
    """Refuses a foreign origin with 400."""

    @override
    async def admit(self, call: HttpCall) -> None:
        if "origin" in call.headers:
            raise HttpRefusal(400)


@misbehaviour("get-html", trips={"http-get": "GET got HTTP 200 with text/html"}, transports=HTTP)
class GetHtml(Legacy):
    """Answers GET with a web page."""

    @override
    async def get(self, call: HttpCall) -> None:
        call.reply_headers["content-type"] = "text/html"


@misbehaviour("get-404", trips={"http-get": "GET got HTTP 404"}, transports=HTTP)
class Get404(Legacy):
    """Answers GET with 404."""

    @override
    async def get(self, call: HttpCall) -> None:
        raise HttpRefusal(404)


@misbehaviour(
    "broadcast-response", trips={"http-get-no-responses": "the GET stream carried a response"}, transports=HTTP
)
class BroadcastResponse(Legacy):
    """Copies each response to the GET stream."""

    @override
    async def respond(self, request: Request) -> Json | None:
        response = await super().respond(request)
        if response and request.session.stream:
            await request.session.stream.send(response)
        return response


@misbehaviour("ignore-version-header", trips={"http-version-header": "1999-01-01 got HTTP 200"}, transports=HTTP)
class IgnoreVersionHeader(Legacy):
    """Does not look at MCP-Protocol-Version."""

    @override
    def header_revision(self, call: HttpCall) -> str:
        return LEGACY[0]


@misbehaviour("require-version-header", warns={"http-version-absent": "got HTTP 400"}, transports=HTTP)
class RequireVersionHeader(Legacy):
    """Refuses a request that has no MCP-Protocol-Version."""

    @override
    def header_revision(self, call: HttpCall) -> str:
        if "mcp-protocol-version" not in call.headers:
            raise RpcError(-32600, "MCP-Protocol-Version is required", status=400)
        return super().header_revision(call)


@misbehaviour("reuse-event-id", trips={"http-event-ids": 'the event id "1" was used twice'}, transports=HTTP)
class ReuseEventId(Streaming, Legacy):
    """Gives every event the id 1."""

    @override
    def event(self, message: Json | list[Json]) -> bytes:
        return b"id: 1\n" + super().event(message)


@misbehaviour(
    "500-on-bad-params",
    warns={
        "rpc-invalid-params": "tools/call without a name got HTTP 500",
        "logging-bad-level": 'the log level "loud" got HTTP 500',
        "tools-validates-input": "got HTTP 500, expected an isError result or an error",
        "prompts-missing-argument": 'without "berth" got HTTP 500',
        "page-bad-cursor": "with an invented cursor got HTTP 500",
    },
    transports=HTTP,
)
class ErrorPageOnBadParams(Paged, Legacy):
    """Lets the exception out when parameters are wrong, so that its web framework answers."""

    @override
    async def respond(self, request: Request) -> Json | None:
        response = await super().respond(request)
        is_refusal = dig(response, "error", "code") == -32602 or dig(response, "result", "isError")
        if is_refusal and "wireproof_absent" not in str(request.params):
            raise Crash
        return response
