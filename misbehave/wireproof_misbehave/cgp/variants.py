"""Lawful but unusual providers, which must fail nothing."""

import fcntl
import json
import os
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import override

import anyio
from anyio.abc import ByteReceiveStream, ByteSendStream

from wireproof import variant
from wireproof_misbehave.cgp.overlays import EditsAck, EditsEvidence, EditsFrames
from wireproof_misbehave.edits import DROP
from wireproof_providers.cgp import DocumentProvider
from wireproof_providers.cgp.library import Passage
from wireproof_providers.cgp.server import Json, Refusal
from wireproof_providers.lines import read_lines
from wireproof_spec.cgp.models import VERSION, FrameId, Handshake, Query, VerifyRequest


@variant("no-capabilities")
class NoCapabilities(DocumentProvider):
    """Declares nothing optional, speaks in lock-step, and signs nothing."""

    representations = ("full",)

    @override
    def describe(self) -> Json:
        return {"provider": super().describe()["provider"], "capabilities": {"query": {"kinds": []}}}

    @override
    def attest(self, frames: list[Json]) -> Json:
        return {}


@variant("draft-version")
class DraftVersion(EditsAck):
    """Acknowledges as contextgraph/1.0-draft, as the released Python SDK does."""

    ack = {"protocol_version": "contextgraph/1.0-draft"}


@variant("own-version-to-all")
class OwnVersionToAll(DocumentProvider):
    """Answers a host of any family with an ack of its own version."""

    @override
    async def handshake(self, hello: Handshake) -> Json:
        return await super().handshake(Handshake(protocol_version=VERSION))


@variant("unknown-members")
class UnknownMembers(EditsFrames):
    """Adds members from a later version to envelopes and frames."""

    edits = {"mood": {"calm": True}, "provenance/0/witness": 1}

    @override
    def encode(self, reply: Json) -> bytes:
        return super().encode(reply | {"trace": ["a"], "attestations": "withdrawn form"})


@variant("explicit-nulls")
class ExplicitNulls(EditsFrames):
    """Writes null for the optional members that allow it."""

    edits = dict.fromkeys(["recorded_at", "embedding", "provenance/0/by"])


@variant("vendor-values")
class VendorValues(EditsAck, EditsFrames):
    """Uses a namespaced scope and relation, and a kind from a later version."""

    ack = {"provider/data_flow/egress": True, "provider/data_flow/egress_scopes": ["acme:lake"]}
    edits = {"relations/0/rel": "acme:mentions"}

    @override
    def passages(self) -> list[Passage]:
        return [replace(one, kind="chart") if one.kind == "snippet" else one for one in super().passages()]


@variant("leap-second")
class LeapSecond(EditsFrames):
    """Records its frames during a leap second, to twelve decimal places."""

    edits = {"recorded_at": "2016-12-31T23:59:60.123456789012Z"}


@variant("signed-root-only")
class SignedRootOnly(EditsEvidence):
    """Signs the Merkle root and sends no per-frame entries."""

    evidence = {"frame_attestations": DROP}


@variant("proofs-only")
class ProofsOnly(DocumentProvider):
    """Attests frames by inclusion proofs under a signed root."""

    @override
    def attest(self, frames: list[Json]) -> Json:
        evidence = super().attest(frames)
        for entry in evidence["frame_attestations"]:
            del entry["attestation"]
        return evidence


@variant("refuses-politely")
class RefusesPolitely(DocumentProvider):
    """Answers with an error where an empty result would also do."""

    @override
    async def query(self, query: Query) -> Json:
        result = await super().query(query)
        if result["frames"] or query.as_of:
            return result
        raise Refusal("unsupported_kind" if query.kinds else "budget_unsatisfiable", "nothing to serve")


@variant("verdicts-reversed")
class VerdictsReversed(DocumentProvider):
    """Lists verdicts in another order than they were asked for."""

    @override
    async def verify(self, request: VerifyRequest) -> list[Json]:
        return (await super().verify(request))[::-1]


@variant("strangers-unknown")
class StrangersUnknown(DocumentProvider):
    """Vouches only for identities that carry its own name."""

    @override
    def verdict(self, held: FrameId, passage: Passage | None) -> Json:
        return super().verdict(held, passage) if held.provider_id == self.name else {"status": "unknown"}


@variant("spaced-crlf")
class SpacedCrlf(DocumentProvider):
    """Ends lines with CRLF, and writes spaced JSON with raw UTF-8."""

    @override
    def encode(self, reply: Json) -> bytes:
        return json.dumps(reply, ensure_ascii=False).encode() + b"\r\n"


@variant("ignores-garbage")
class IgnoresGarbage(DocumentProvider):
    """Says nothing to a line that has no id to answer."""

    @override
    async def respond(self, data: bytes) -> bytes:
        try:
            self.decode(data)
        except Refusal:
            return b""
        return await super().respond(data)


@variant("single-instance", transports=("stdio",))
class SingleInstance(DocumentProvider):
    """Exits at once if another instance holds the lock on its index."""

    @override
    async def serve_stdio(self, stdin: ByteReceiveStream, stdout: ByteSendStream) -> int:
        # One lock for each run, so that runs side by side do not meet.
        path = Path(tempfile.gettempdir(), f"wireproof-{os.environ.get('WIREPROOF_RUN', os.getpid())}.lock")
        with path.open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return 1
            try:
                return await super().serve_stdio(stdin, stdout)
            finally:
                path.unlink()


@variant("slow-start", transports=("stdio",))
class SlowStart(DocumentProvider):
    """Takes longer to start than one exchange may."""

    @override
    async def serve_stdio(self, stdin: ByteReceiveStream, stdout: ByteSendStream) -> int:
        await anyio.sleep(12)
        return await super().serve_stdio(stdin, stdout)


@variant("out-of-order", transports=("stdio",))
class OutOfOrder(DocumentProvider):
    """Answers concurrently, and holds back errors and small answers."""

    @override
    async def serve_stdio(self, stdin: ByteReceiveStream, stdout: ByteSendStream) -> int:
        async def answer(line: bytes) -> None:
            reply = await self.respond(line)
            await anyio.sleep(0.02 if len(reply) < 3000 and b'"id"' in reply else 0)
            await stdout.send(reply)

        async with anyio.create_task_group() as group:
            async for line in read_lines(stdin):
                if line == b'{"type":"shutdown"}':
                    break
                if line:
                    group.start_soon(answer, line)
        return 0


@variant("needs-a-goal", needs=("--query", "harbour dues"))
class NeedsAGoal(DocumentProvider):
    """Returns only passages that share a word with the goal."""

    @override
    def matches(self, query: Query, passage: Passage) -> bool:
        return super().matches(query, passage) and any(word in passage.words for word in query.goal.split())
