"""A provider object standing in for a process, on memory streams."""

import traceback
from collections.abc import Callable
from typing import Any

import anyio
from anyio.abc import ByteReceiveStream, ByteSendStream, ByteStream, TaskGroup

from wireproof import limits


class MemoryPipe(ByteStream):
    """One direction of a pipe. Like the real thing, it joins writes that pile up before a read."""

    def __init__(self) -> None:
        self._send, self._receive = anyio.create_memory_object_stream[bytes](256)

    async def send(self, item: bytes) -> None:
        await self._send.send(item)

    async def receive(self, max_bytes: int = 65536) -> bytes:
        chunks = [await self._receive.receive()]
        while self._receive.statistics().current_buffer_used and sum(map(len, chunks)) < max_bytes:
            chunks.append(self._receive.receive_nowait())
        return b"".join(chunks)

    async def send_eof(self) -> None:
        self._send.close()

    async def aclose(self) -> None:
        self._send.close()

    def close_reader(self) -> None:
        self._receive.close()


class MemoryProcess:
    def __init__(self, factory: Callable[[], Any], tasks: TaskGroup) -> None:
        self._input, self._output = MemoryPipe(), MemoryPipe()
        self.stdin: ByteSendStream = self._input
        self.stdout: ByteReceiveStream = self._output
        self.stderr = b""
        self._status = -15
        self._ended = anyio.Event()
        self._scope = anyio.CancelScope()
        tasks.start_soon(self._serve, factory)

    async def _serve(self, factory: Callable[[], Any]) -> None:
        try:
            with self._scope:
                self._status = await factory().serve_stdio(self._input, self._output) or 0
        except Exception, SystemExit:
            self._status = 1
            self.stderr = traceback.format_exc().encode()[-limits.STDERR_BYTES :]
        finally:
            self._input.close_reader()
            await self._output.aclose()
            self._ended.set()

    async def wait(self) -> int:
        await self._ended.wait()
        return self._status

    async def stop(self) -> None:
        self._scope.cancel()
        await self._input.aclose()
        with anyio.move_on_after(1, shield=True):
            await self._ended.wait()

    def has_survivors(self) -> bool:
        return False

    def __del__(self) -> None:
        self._output.close_reader()
