"""Wireproof's end of the worker hook."""

import asyncio
import shlex
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from wireproof import rawjson
from wireproof_suite.agent_post_runtime.events import Ask
from wireproof_suite.agent_post_runtime.launch import KEPT_BYTES


@asynccontextmanager
async def stand_in(program: Path, answer: Callable[[Ask], None], wake: Callable[[], None]) -> AsyncIterator[None]:
    """Write the worker to `program`, and serve it. `answer` fills in each ask; `wake` is called when one is over."""
    writers: list[asyncio.StreamWriter] = []

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writers.append(writer)
        with suppress(OSError, EOFError, ValueError):
            verb, size, tools = (await reader.readline()).decode(errors="replace").split(" ", 2)
            text = (await reader.readexactly(min(int(size), KEPT_BYTES))).decode(errors="replace")
            ask = Ask(verb, text, [name.strip() for name in tools.split(",") if name.strip()])
            try:
                answer(ask)
                told = ask.answer
                writer.write(b"%s %d %s\n" % (told.manner.encode(), told.status, rawjson.encode(told.output)))
                while await reader.read(1 << 16):
                    pass
            finally:
                ask.is_over = True
                wake()
        writer.close()

    server = await asyncio.start_server(serve, "127.0.0.1", 0)
    try:
        port = server.sockets[0].getsockname()[1]
        command = shlex.join([sys.executable, "-SI", str(Path(__file__).with_name("worker.py")), str(port)])
        program.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        program.chmod(0o700)
        yield
    finally:
        server.close()
        for writer in writers:
            writer.close()
