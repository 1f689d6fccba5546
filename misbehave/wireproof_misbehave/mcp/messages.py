"""Faults in JSON-RPC itself."""

import json
from typing import Any, override

import anyio

from wireproof import misbehaviour
from wireproof_misbehave.edits import DROP, Crash, edited
from wireproof_misbehave.mcp.overlays import STDIO, Crashes, EditsResponse, EditsTool, Interjects, Legacy
from wireproof_providers.mcp.harbour import HarbourServer
from wireproof_providers.mcp.messages import Session
from wireproof_providers.mcp.server import Json, Request, RpcError, text_result
from wireproof_providers.mcp.stdio import Output


@misbehaviour("omit-jsonrpc", trips={"rpc-version": "jsonrpc is absent"})
class OmitJsonrpc(EditsResponse, Legacy):
    """Leaves the jsonrpc member out."""

    edits = {"jsonrpc": DROP}


@misbehaviour("result-and-null-error", trips={"rpc-result-or-error": "has both result and error"})
class ResultAndNullError(HarbourServer):
    """Sends a null error beside every result."""

    @override
    async def respond(self, request: Request) -> Json | None:
        response = await super().respond(request)
        return response and {"error": None, **response}


@misbehaviour("ping-pong-string", trips={"rpc-result-or-error": 'result is "pong", expected an object'})
class PingPongString(EditsResponse, Legacy):
    """Answers ping with a string."""

    method, edits = "ping", {"result": "pong"}


@misbehaviour("string-error-code", trips={"rpc-error-shape": '/error/code is "-326'})
class StringErrorCode(Legacy):
    """Sends error codes as strings."""

    @override
    def refuse(self, request: Request, error: RpcError) -> Json:
        return edited(super().refuse(request, error), {"error/code": str(error.code)})


@misbehaviour("stringify-id", trips={"rpc-id-integer": 'the id 0 came back as "0"'})
class StringifyId(Legacy):
    """Returns every id as a string."""

    @override
    async def respond(self, request: Request) -> Json | None:
        response = await super().respond(request)
        return response | {"id": str(request.id)} if response and request.id is not None else response


@misbehaviour("drop-id-zero", trips={"rpc-id-integer": "a request with the id 0"})
class DropIdZero(Legacy):
    """Takes a request with the id 0 for a notification."""

    @override
    async def respond(self, request: Request) -> Json | None:
        return None if request.id == 0 else await super().respond(request)


@misbehaviour("coerce-id-to-int", trips={"rpc-id-string": 'the id "7" came back as 7'})
class CoerceIdToInt(HarbourServer):
    """Returns an id of digits as a number."""

    @override
    async def respond(self, request: Request) -> Json | None:
        response = await super().respond(request)
        return response | {"id": int(request.id)} if response and str(request.id).isdigit() else response


@misbehaviour("double-response", trips={"rpc-one-response": "got a second response"})
class DoubleResponse(Legacy):
    """Answers prompts/list twice."""

    @override
    async def respond(self, request: Request) -> Json | None:
        response = await super().respond(request)
        if response and request.method == "prompts/list":
            await request.channel.send(response)
        return response


@misbehaviour("unasked-response", trips={"rpc-one-response": 'a response has the id "ghost"'}, transports=STDIO)
class UnaskedResponse(Interjects, Legacy):
    """Sends a response to a request that nobody made."""

    message = {"id": "ghost", "result": {}}


@misbehaviour("drop-pipelined", trips={"rpc-concurrent": "one of 5 requests in flight: no answer"}, transports=STDIO)
class DropPipelined(Legacy):
    """Drops a request that arrives while another is running."""

    @override
    async def respond(self, request: Request) -> Json | None:
        return None if request.session.running else await super().respond(request)

    @override
    async def dispatch(self, request: Request) -> Json:
        await anyio.sleep(0.001)
        return await super().dispatch(request)


@misbehaviour("reply-to-notification", trips={"rpc-notification-silence": "got error -32601"})
class ReplyToNotification(Legacy):
    """Answers notifications with an error."""

    @override
    async def respond(self, request: Request) -> Json | None:
        if "id" not in request.message:
            return self.refuse(request, RpcError(-32601, "method not found"))
        return await super().respond(request)


@misbehaviour(
    "crash-on-notification",
    trips={"rpc-notification-silence": "after a notification that the server does not know: the provider exited"},
    transports=STDIO,
)
class CrashOnNotification(Crashes, Legacy):
    """Dies on a notification that it does not know."""

    method = "notifications/wireproof/absent"


@misbehaviour("notification-with-id", trips={"rpc-notification-shape": "notifications/tools/list_changed has the id 1"})
class NotificationWithId(Interjects, Legacy):
    """Gives a notification an id."""

    message = {"id": 1, "method": "notifications/tools/list_changed"}


@misbehaviour("update-without-uri", trips={"rpc-notification-shape": "/params/uri is missing"})
class UpdateWithoutUri(Interjects, Legacy):
    """Says that a resource was updated, but not which."""

    message = {"method": "notifications/resources/updated", "params": {}}


@misbehaviour("unknown-method-ok", trips={"rpc-unknown-method": "wireproof/absent got a result"})
class UnknownMethodOk(Legacy):
    """Answers a method that it lacks with an empty result."""

    @override
    async def unknown_method(self, request: Request) -> Json:
        return {}


@misbehaviour(
    "unknown-method-hang", trips={"rpc-unknown-method": "wireproof/absent: no answer within"}, transports=STDIO
)
class UnknownMethodHang(Legacy):
    """Ignores a method that it lacks."""

    @override
    async def respond(self, request: Request) -> Json | None:
        response = await super().respond(request)
        return None if response and response.get("error", {}).get("code") == -32601 else response


@misbehaviour("unknown-method-wrong-code", warns={"rpc-unknown-method": "got error -32603"})
class UnknownMethodWrongCode(Legacy):
    """Answers a method that it lacks with an internal error."""

    @override
    async def unknown_method(self, request: Request) -> Json:
        raise RpcError(-32603, "no handler")


@misbehaviour("accept-nameless-call", warns={"rpc-invalid-params": "tools/call without a name got a result"})
class AcceptNamelessCall(Legacy):
    """Answers a call that names no tool with a result."""

    @override
    async def call_tool(self, request: Request) -> Json:
        return await super().call_tool(request) if "name" in request.params else text_result("Done.")


@misbehaviour(
    "crash-on-nameless-call",
    warns={"rpc-invalid-params": "tools/call without a name: the provider exited"},
    transports=STDIO,
)
class CrashOnNamelessCall(Legacy):
    """Dies on a call that names no tool."""

    @override
    async def respond(self, request: Request) -> Json | None:
        if request.method == "tools/call" and "name" not in request.params:
            raise Crash
        return await super().respond(request)


@misbehaviour(
    "crash-on-bad-json",
    warns={"rpc-parse-error": "after a message that is not JSON: the provider exited"},
    transports=STDIO,
)
class CrashOnBadJson(HarbourServer):
    """Dies on a line that is not JSON."""

    @override
    def decode(self, data: bytes) -> Any:
        return json.loads(data)


@misbehaviour("bad-json-internal-error", warns={"rpc-parse-error": "error -32603"})
class BadJsonInternalError(Legacy):
    """Reports broken JSON as an internal error."""

    @override
    def refuse(self, request: Request, error: RpcError) -> Json:
        return super().refuse(request, RpcError(-32603, "oops", status=500) if error.code == -32700 else error)


@misbehaviour("accept-null-id", warns={"rpc-invalid-request": "a request with a null id got a result"})
class AcceptNullId(Legacy):
    """Serves a request whose id is null."""

    @override
    async def respond(self, request: Request) -> Json | None:
        if request.message.get("id", 0) is None:
            return {"jsonrpc": "2.0", "id": None, "result": {}}
        return await super().respond(request)


@misbehaviour("reject-batch", trips={"rpc-batch": "a batch of two requests got …error -32600"})
class RejectBatch(HarbourServer):
    """Speaks 2025-03-26, but refuses batches."""

    revisions = ("2025-03-26",)

    @override
    def accepts_batches(self, session: Session) -> bool:
        return False


@misbehaviour("ignore-batch", trips={"rpc-batch": "a batch of two requests: no answer"}, transports=STDIO)
class IgnoreBatch(HarbourServer):
    """Speaks 2025-03-26, but drops batches."""

    revisions = ("2025-03-26",)

    @override
    async def answer_line(self, line: bytes, session: Session, output: Output) -> None:
        if not line.startswith(b"["):
            await super().answer_line(line, session, output)


@misbehaviour("bad-meta-key", trips={"rpc-meta-keys": 'the _meta key "_harbour"'})
class BadMetaKey(EditsTool):
    """Uses a _meta key that starts with an underscore."""

    edits = {"_meta": {"_harbour": True}}


@misbehaviour("reject-unknown-meta", warns={"rpc-extra-meta": "got error -32602"})
class RejectUnknownMeta(Legacy):
    """Refuses a _meta key that it does not know."""

    @override
    async def authorize(self, request: Request) -> None:
        if request.meta.keys() - {"progressToken"}:
            raise RpcError(-32602, "unknown _meta key")


@misbehaviour(
    "crash-on-cancel",
    warns={"rpc-cancel-unknown": "after cancelling an unknown request: the provider exited"},
    transports=STDIO,
)
class CrashOnCancel(Crashes, Legacy):
    """Dies when told to cancel a request that it does not have."""

    method = "notifications/cancelled"


@misbehaviour("reply-to-cancel", warns={"rpc-cancel-unknown": "cancelling an unknown request got error -32602"})
class ReplyToCancel(Legacy):
    """Answers the cancellation of an unknown request with an error."""

    @override
    async def notified(self, request: Request) -> None:
        if request.method == "notifications/cancelled":
            await request.channel.send(self.refuse(request, RpcError(-32602, "no such request")))
