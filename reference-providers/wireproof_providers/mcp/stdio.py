"""The stdio transport: one message to a line, and nothing else on stdout."""

from collections.abc import AsyncIterator, Callable

import anyio
from anyio.abc import ByteReceiveStream, ByteSendStream

from wireproof_providers.lines import read_lines
from wireproof_providers.mcp.messages import Json, Request, RpcError, Session
from wireproof_providers.mcp.protocol import Protocol

_FINISHING_SECONDS = 2


class Output:
    def __init__(self, stdout: ByteSendStream, frame: Callable[[Json | list[Json]], bytes]) -> None:
        self.stdout = stdout
        self.closed = anyio.Event()
        self._frame = frame

    async def send(self, message: Json | list[Json]) -> None:
        await self.stdout.send(self._frame(message))

    async def wait_closed(self) -> None:
        await self.closed.wait()


class StdioTransport(Protocol):
    def lines(self, stdin: ByteReceiveStream) -> AsyncIterator[bytes]:
        return read_lines(stdin)

    def frame(self, message: Json | list[Json]) -> bytes:
        return self.encode(message) + b"\n"

    async def answer_line(self, line: bytes, session: Session, output: Output) -> None:
        try:
            reply = await self.receive(self.decode(line), session, output)
        except RpcError as error:
            reply = self.refuse(Request({}, session, output), error)
        if reply:
            await output.send(reply)

    async def serve_stdio(self, stdin: ByteReceiveStream, stdout: ByteSendStream) -> int:
        output = Output(stdout, self.frame)
        session = Session(stream=output)
        async with anyio.create_task_group() as requests:
            async for line in self.lines(stdin):
                if line.strip():
                    requests.start_soon(self.answer_line, line, session, output)
            output.closed.set()
            requests.cancel_scope.deadline = anyio.current_time() + _FINISHING_SECONDS
        return 0
