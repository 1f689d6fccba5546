"""A loopback TCP relay that adds a round-trip delay, standing in for a remote host."""

import asyncio
import re
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

_REQUEST_LINE = re.compile(rb"(?:GET|POST|PUT|PATCH|DELETE|OPTIONS|HEAD) \S+ HTTP/1\.1\r\n")


async def _relay(reader, writer, delay, requests):
    loop = asyncio.get_running_loop()
    with suppress(OSError):
        while data := await reader.read(1 << 16):
            requests += _REQUEST_LINE.findall(data)
            loop.call_later(delay, writer.write, data)
    loop.call_later(delay + 0.001, writer.close)


@contextmanager
def delayed(url, seconds=0.05, requests=None):
    """Yield a URL that reaches the same server, each round trip `seconds` later. `requests` collects their lines."""
    parts = urlsplit(url)

    relays = set()  # asyncio holds its tasks only weakly

    async def connect(reader, writer):
        relays.add(task := asyncio.current_task())
        task.add_done_callback(relays.discard)
        far_reader, far_writer = await asyncio.open_connection(parts.hostname, parts.port)
        there = _relay(reader, far_writer, seconds / 2, [] if requests is None else requests)
        await asyncio.gather(there, _relay(far_reader, writer, seconds / 2, []))

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(connect, "127.0.0.1", 0, backlog=1024))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield parts._replace(netloc=f"127.0.0.1:{server.sockets[0].getsockname()[1]}").geturl()
    finally:
        loop.call_soon_threadsafe(server.close)


def as_remote(url):
    """The same loopback address, in a spelling that Wireproof treats as it does any other host."""
    return url.replace("127.0.0.1", "127.1")
