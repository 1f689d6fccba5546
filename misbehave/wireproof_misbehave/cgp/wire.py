"""Faults below the queries: framing, ids, bad input and shutdown."""

import json
import subprocess
from typing import override

import anyio
from anyio.abc import ByteReceiveStream, ByteSendStream

from wireproof import misbehaviour
from wireproof_misbehave.cgp.overlays import EditsAck
from wireproof_misbehave.edits import DROP, Crash, edited
from wireproof_providers.cgp import DocumentProvider
from wireproof_providers.cgp.library import Passage
from wireproof_providers.cgp.server import Json, Refusal, Shutdown
from wireproof_spec.cgp.models import Query


@misbehaviour(
    "crash-on-garbage",
    trips={"malformed-input-tolerance": 'R1: the provider did not survive the message "this is not valid json {{{"'},
)
class CrashOnGarbage(DocumentProvider):
    """Dies on a line that is not JSON."""

    @override
    def decode(self, data: bytes) -> Json:
        json.loads(data)
        return super().decode(data)


@misbehaviour(
    "mislabel-malformed",
    warns={"malformed-input-tolerance": 'should get the error bad_request; got: the error "internal"'},
)
class MislabelMalformed(DocumentProvider):
    """Answers a malformed line with the code internal."""

    @override
    def decode(self, data: bytes) -> Json:
        try:
            return super().decode(data)
        except Refusal as refusal:
            raise Refusal("internal", str(refusal)) from None


@misbehaviour(
    "crash-on-missing-payload",
    trips={"malformed-input-tolerance": "R1: the provider did not survive a query with no payload"},
)
class CrashOnMissingPayload(DocumentProvider):
    """Dies on a query envelope that holds no query."""

    @override
    async def dispatch(self, envelope: Json) -> Json | None:
        if envelope.get("type") == "query" and "query" not in envelope:
            raise Crash("no query")
        return await super().dispatch(envelope)


@misbehaviour(
    "crash-on-wrong-types",
    trips={"malformed-input-tolerance": "R1: the provider did not survive a query whose max_tokens is a string"},
)
class CrashOnWrongTypes(DocumentProvider):
    """Dies on a member of the wrong type."""

    @override
    async def dispatch(self, envelope: Json) -> Json | None:
        if isinstance(envelope.get("query", {}).get("max_tokens"), str):
            raise Crash("cannot compare a string with a number")
        return await super().dispatch(envelope)


@misbehaviour(
    "error-then-exit",
    trips={
        "malformed-input-tolerance": 'R1: the provider did not survive the message "this is not valid json '
        '{{{": the provider exited'
    },
    transports=("stdio",),
)
class ErrorThenExit(DocumentProvider):
    """Answers a malformed line properly, then leaves."""

    has_had_enough = False

    @override
    def decode(self, data: bytes) -> Json:
        if self.has_had_enough:
            raise Shutdown
        self.has_had_enough = not data.startswith(b"{")
        return super().decode(data)


@misbehaviour(
    "crash-on-unknown-type", trips={"unknown-type": "2.1: the provider did not survive an envelope of an unknown type"}
)
class CrashOnUnknownType(DocumentProvider):
    """Dies on an envelope type from a later version."""

    @override
    async def dispatch(self, envelope: Json) -> Json | None:
        reply = await super().dispatch(envelope)
        if reply is None:
            raise Crash(envelope["type"])
        return reply


@misbehaviour(
    "silent-on-unknown-request",
    trips={"unknown-type": "2.1: a request of an unknown type should get the error bad_request"},
)
class SilentOnUnknownRequest(DocumentProvider):
    """Leaves the sender of an unknown request waiting."""

    @override
    async def dispatch(self, envelope: Json) -> Json | None:
        is_known = envelope.get("type") in (None, "handshake", "query", "verify", "shutdown")
        return await super().dispatch(envelope) if is_known else None


@misbehaviour(
    "reject-unknown-members",
    trips={"unknown-members": "U1: a query with the unknown member wireproof_future should get frames"},
)
class RejectUnknownMembers(DocumentProvider):
    """Refuses a query with a member from a later version."""

    @override
    async def dispatch(self, envelope: Json) -> Json | None:
        if unknown := envelope.get("query", {}).keys() - Query.model_fields.keys():
            raise Refusal("bad_request", f"unknown member {min(unknown)}")
        return await super().dispatch(envelope)


@misbehaviour("drop-correlation-id", trips={"correlation": "was answered by frames with no id"})
class DropCorrelationId(DocumentProvider):
    """Declares correlation, and echoes no id."""

    @override
    def correlate(self, request: Json, reply: Json) -> Json:
        return reply


@misbehaviour("drop-id-on-error", trips={"correlation": "was answered by error with no id"})
class DropIdOnError(DocumentProvider):
    """Echoes ids on frames, but not on errors."""

    @override
    def correlate(self, request: Json, reply: Json) -> Json:
        return reply if reply["type"] == "error" else super().correlate(request, reply)


@misbehaviour(
    "mangle-id",
    trips={"correlation": 'H4: the query with id " two \\"quoted\\" words " was answered by frames with "two'},
)
class MangleId(DocumentProvider):
    """Trims the spaces around an id."""

    @override
    def correlate(self, request: Json, reply: Json) -> Json:
        return reply | {"id": request["id"].strip()} if "id" in request else reply


@misbehaviour(
    "swap-ids", trips={"correlation": "H4: with two queries in flight the ids were swapped"}, transports=("stdio",)
)
class SwapIds(DocumentProvider):
    """Mixes up the ids of two queries that are in flight together."""

    @override
    async def serve_stdio(self, stdin: ByteReceiveStream, stdout: ByteSendStream) -> int:
        try:
            async for chunk in stdin:
                if b'"max_frames":1,' in chunk and b"anchors" not in chunk:
                    with anyio.move_on_after(0.5):  # the other one, if it is on its way
                        chunk += await stdin.receive() if chunk.count(b"\n") == 1 else b""
                replies = [reply for line in chunk.split(b"\n") if line and (reply := await self.respond(line))]
                answers = [json.loads(reply) for reply in replies]
                if [answer["type"] for answer in answers] == ["frames", "frames"]:
                    answers[0]["id"], answers[1]["id"] = answers[1]["id"], answers[0]["id"]
                await stdout.send(b"".join(map(self.encode, answers)))
        except Shutdown:
            pass
        return 0


@misbehaviour(
    "ignore-query-without-id",
    warns={"correlation": "a query without an id, and wait for an answer; got: no answer"},
    transports=("stdio",),
)
class IgnoreQueryWithoutId(DocumentProvider):
    """Takes a query without an id for a notification."""

    @override
    async def dispatch(self, envelope: Json) -> Json | None:
        is_notification = envelope.get("type") == "query" and "id" not in envelope
        return None if is_notification else await super().dispatch(envelope)


@misbehaviour("crash-without-id", warns={"correlation": "a query without an id, and wait for an answer; got: "})
class CrashWithoutId(DocumentProvider):
    """Takes it for granted that a query has an id."""

    @override
    async def dispatch(self, envelope: Json) -> Json | None:
        if envelope.get("type") == "query" and "id" not in envelope:
            raise Crash("no id")
        return await super().dispatch(envelope)


@misbehaviour(
    "stdout-banner",
    trips={"framing": '2.1: the line "Documents provider ready" is not an envelope'},
    transports=("stdio",),
)
class StdoutBanner(DocumentProvider):
    """Prints a greeting on stdout."""

    @override
    async def serve_stdio(self, stdin: ByteReceiveStream, stdout: ByteSendStream) -> int:
        await stdout.send(b"Documents provider ready\n")
        return await super().serve_stdio(stdin, stdout)


@misbehaviour("invalid-utf8", trips={"framing": "2.1: byte 0xe9 at offset"})
class InvalidUtf8(EditsAck):
    """Writes Latin-1 in its handshake."""

    ack = {"provider/version": "1.0.0-beta"}

    @override
    def encode(self, reply: Json) -> bytes:
        return super().encode(reply).replace(b"-beta", b"-b\xe9ta")


@misbehaviour(
    "double-reply",
    trips={"one-reply": "3.2: a frames envelope came that no request was waiting for"},
    transports=("stdio",),
)
class DoubleReply(DocumentProvider):
    """Sends each answer twice."""

    @override
    def encode(self, reply: Json) -> bytes:
        return super().encode(reply) * (2 if reply["type"] == "frames" else 1)


@misbehaviour("omit-truncated", trips={"envelope-shape": "/result/truncated is missing"})
class OmitTruncated(DocumentProvider):
    """Leaves out the required truncated member."""

    @override
    async def query(self, query: Query) -> Json:
        return edited(await super().query(query), {"truncated": DROP})


@misbehaviour("bare-vendor-code", warns={"vendor-names": 'U3: the error code "wrong_family"'})
class BareVendorCode(DocumentProvider):
    """Invents an error code without a vendor prefix."""

    @override
    def refuse(self, refusal: Refusal) -> Json:
        envelope = super().refuse(refusal)
        return envelope | {"code": "wrong_family"} if refusal.code == "incompatible_version" else envelope


@misbehaviour("hang-on-zero-budget", trips={"liveness": "no answer within 10 s, after the request"})
class HangOnZeroBudget(DocumentProvider):
    """Never answers when there is room for no frame."""

    @override
    async def query(self, query: Query) -> Json:
        if query.max_frames == 0:
            await anyio.sleep_forever()
        return await super().query(query)


@misbehaviour(
    "crash-on-pin", trips={"liveness": "the provider exited with status 1, after the request"}, transports=("stdio",)
)
class CrashOnPin(DocumentProvider):
    """Dies on a pin before the year 2000."""

    @override
    def matches(self, query: Query, passage: Passage) -> bool:
        if query.as_of and query.as_of < "2000":
            raise Crash("negative timestamp")
        return super().matches(query, passage)


@misbehaviour(
    "ignore-shutdown",
    trips={"shutdown-clean": "R2: the provider was still running 5 s after shutdown"},
    transports=("stdio",),
)
class IgnoreShutdown(DocumentProvider):
    """Keeps running after shutdown."""

    @override
    async def dispatch(self, envelope: Json) -> Json | None:
        return None if envelope.get("type") == "shutdown" else await super().dispatch(envelope)


@misbehaviour("crash-on-shutdown", warns={"shutdown-clean": "R2: after shutdown the provider "})
class CrashOnShutdown(DocumentProvider):
    """Dies on shutdown."""

    @override
    async def dispatch(self, envelope: Json) -> Json | None:
        if envelope.get("type") == "shutdown":
            raise Crash("already closed")
        return await super().dispatch(envelope)


@misbehaviour(
    "orphan-on-shutdown",
    warns={"shutdown-clean": "exited with status 0 and left a child process running"},
    transports=("stdio",),
    process=True,
)
class OrphanOnShutdown(DocumentProvider):
    """Leaves a helper process behind."""

    @override
    async def serve_stdio(self, stdin: ByteReceiveStream, stdout: ByteSendStream) -> int:
        subprocess.Popen(
            ["sleep", "20"], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        return await super().serve_stdio(stdin, stdout)
