"""A loopback TCP relay that adds a round-trip delay, standing in for a remote host."""

import asyncio
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


async def _relay(reader, writer, delay):
    loop = asyncio.get_running_loop()
    with suppress(OSError):
        while data := await reader.read(1 << 16):
            loop.call_later(delay, writer.write, data)
    loop.call_later(delay + 0.001, writer.close)


@contextmanager
def delayed(url, seconds=0.05):
    """Yield a URL that reaches the same server, each round trip `seconds` later."""
    parts = urlsplit(url)

    relays = set()  # asyncio holds its tasks only weakly

    async def connect(reader, writer):
        relays.add(task := asyncio.current_task())
        task.add_done_callback(relays.discard)
        far_reader, far_writer = await asyncio.open_connection(parts.hostname, parts.port)
        await asyncio.gather(_relay(reader, far_writer, seconds / 2), _relay(far_reader, writer, seconds / 2))

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(connect, "127.0.0.1", 0, backlog=1024))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield parts._replace(netloc=f"127.0.0.1:{server.sockets[0].getsockname()[1]}").geturl()
    finally:
        loop.call_soon_threadsafe(server.close)
