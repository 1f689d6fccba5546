"""Faults of the stdio transport."""

import json
from collections.abc import AsyncIterator
from typing import Any, override

import anyio
from anyio.abc import ByteReceiveStream, ByteSendStream

from wireproof import misbehaviour
from wireproof_misbehave.mcp.overlays import STDIO, Crashes, Legacy
from wireproof_providers.mcp.harbour import HarbourServer
from wireproof_providers.mcp.server import Json, Request
from wireproof_providers.mcp.stdio import Output


class PrintsFirst(HarbourServer):
    banner = b""

    @override
    async def serve_stdio(self, stdin: ByteReceiveStream, stdout: ByteSendStream) -> int:
        await stdout.send(self.banner)
        return await super().serve_stdio(stdin, stdout)


@misbehaviour(
    "stdout-banner",
    trips={"stdio-stdout-clean": 'stdout has the line "Harbour server running on stdio"'},
    transports=STDIO,
)
class StdoutBanner(PrintsFirst):
    """Prints a banner on stdout when it starts."""

    banner = b"Harbour server running on stdio\n"


@misbehaviour("stdout-prompt", trips={"stdio-stdout-clean": 'stdout has the line "Starting... "'}, transports=STDIO)
class StdoutPrompt(PrintsFirst, Legacy):
    """Prints a banner with no line feed, which runs into its first message."""

    banner = b"Starting... "


@misbehaviour("stdout-json-log", trips={"stdio-stdout-clean": "level…started"}, transports=STDIO)
class StdoutJsonLog(PrintsFirst, Legacy):
    """Writes a JSON log line to stdout."""

    banner = b'{"level":30,"msg":"started"}\n'


@misbehaviour("stdout-empty-line", warns={"stdio-stdout-clean": "stdout has an empty line"}, transports=STDIO)
class StdoutEmptyLine(PrintsFirst, Legacy):
    """Prints an empty line."""

    banner = b"\n"


@misbehaviour("stdout-log-on-call", trips={"stdio-stdout-clean": 'stdout has the line "surveying"'}, transports=STDIO)
class StdoutLogOnCall(Legacy):
    """Prints to stdout while a tool runs."""

    @override
    async def survey(self, arguments: Json, request: Request) -> Json:
        if isinstance(request.channel, Output):
            await request.channel.stdout.send(b"surveying\n")
        return await super().survey(arguments, request)


@misbehaviour("pretty-print", trips={"stdio-framing": "a message spread over several lines"}, transports=STDIO)
class PrettyPrint(Legacy):
    """Indents its messages over several lines."""

    @override
    def encode(self, message: Json | list[Json]) -> bytes:
        return json.dumps(message, indent=2).encode()


@misbehaviour(
    "content-length-framing",
    trips={"stdio-framing": "a Content-Length header", "handshake": "initialize got no JSON-RPC response"},
    transports=STDIO,
)
class ContentLengthFraming(Legacy):
    """Puts a Content-Length header before each message, as a language server does."""

    @override
    def frame(self, message: Json | list[Json]) -> bytes:
        return b"Content-Length: %d\r\n\r\n%s" % (len(self.encode(message)), self.encode(message))


@misbehaviour("latin1-output", trips={"stdio-utf8": "byte 0xe9 at offset … is not UTF-8"}, transports=STDIO)
class Latin1Output(Legacy):
    """Writes Latin-1."""

    @override
    def encode(self, message: Json | list[Json]) -> bytes:
        return json.dumps(message, ensure_ascii=False).encode("latin-1", errors="replace")


@misbehaviour("latin1-input", trips={"stdio-utf8": 'the id "id-é漢" came back as "id-Ã©'}, transports=STDIO)
class Latin1Input(Legacy):
    """Reads its input as Latin-1."""

    @override
    def decode(self, data: bytes) -> Any:
        return super().decode(data.decode("latin-1").encode())


@misbehaviour(
    "read-chunk-as-message",
    trips={"stdio-split-write": "a request that came in two writes: no answer"},
    transports=STDIO,
)
class ReadChunkAsMessage(Legacy):
    """Forgets a line that one read of stdin leaves unfinished."""

    @override
    async def lines(self, stdin: ByteReceiveStream) -> AsyncIterator[bytes]:
        async for chunk in stdin:
            for line in chunk.split(b"\n")[:-1]:
                yield line


@misbehaviour("ignore-eof", warns={"stdio-exit-on-eof": "still running after 5 s"}, transports=STDIO)
class IgnoreEof(HarbourServer):
    """Keeps running when stdin ends."""

    @override
    async def serve_stdio(self, stdin: ByteReceiveStream, stdout: ByteSendStream) -> int:
        await super().serve_stdio(stdin, stdout)
        await anyio.sleep_forever()
        return 0


@misbehaviour("exit-before-init", warns={"stdio-survives-discover": "the provider exited"}, transports=STDIO)
class ExitBeforeInit(Crashes, Legacy):
    """Dies if its first request is server/discover."""

    method = "server/discover"
