"""The only way out of the browser: a SOCKS5 proxy that keeps a page away from the user's private network.

It sits below HTTP, so it also sees redirects, WebSockets, workers and frames.
"""

import socket
from base64 import b64encode
from collections.abc import Collection
from contextlib import suppress
from urllib.parse import unquote, urlsplit

import anyio
from anyio.abc import ByteReceiveStream, SocketAttribute, SocketStream, TaskGroup
from anyio.streams.buffered import BufferedByteReceiveStream

from wireproof.wire import origins
from wireproof.wire.process import CLOSED
from wireproof_suite.webmcp.browser.site import OWN_DOMAIN

_NO_AUTHENTICATION = b"\x05\x00"
_GRANTED, _REFUSED = (bytes([5, code, 0, 1, 0, 0, 0, 0, 0, 0]) for code in (0, 2))
_BY_NAME = 3


class Gate:
    """Lets through the named URL's host and port and the trusted hosts; others only as `public` and `loopback` say."""

    def __init__(self, url: str, trusted: Collection[str], *, public: bool, loopback: bool) -> None:
        self.resolver: origins.Resolver = origins.resolve
        self.obstacles: dict[tuple[str, int], str] = {}
        self._home = (origins.origin_of(url) or ("", "", 0))[1:]
        self._trusted = trusted
        self._public = public
        self._loopback = loopback
        self._pinned: dict[str, str] = {}

    async def open(self, tasks: TaskGroup) -> str:
        """Serve for as long as `tasks` lasts, and return the proxy's URL."""
        listener = await anyio.create_tcp_listener(local_host="127.0.0.1")

        async def serve() -> None:
            async with listener:
                await listener.serve(self._admit)

        tasks.start_soon(serve)
        return f"socks5://127.0.0.1:{listener.extra(SocketAttribute.local_port)}"

    def obstacle_to(self, url: str) -> str | None:
        origin = origins.origin_of(url)
        return self.obstacles.get(origin[1:]) if origin else None

    async def _admit(self, near: SocketStream) -> None:
        with suppress(*CLOSED, anyio.IncompleteRead, anyio.DelimiterNotFound, UnicodeError):
            async with near:
                asked = BufferedByteReceiveStream(near)
                await asked.receive_exactly((await asked.receive_exactly(2))[1])
                await near.send(_NO_AUTHENTICATION)
                *_, form, length = await asked.receive_exactly(5)
                if form != _BY_NAME:  # Chromium sends even an address as a name
                    return
                host = (await asked.receive_exactly(length)).decode("ascii").strip("[]")
                port = int.from_bytes(await asked.receive_exactly(2))
                try:
                    far = await self._connect(host, port)
                except OSError as error:
                    self.obstacles[host, port] = _why(error)
                    await near.send(_REFUSED)
                    return
                async with far, anyio.create_task_group() as both:
                    await near.send(_GRANTED)
                    both.start_soon(_relay, asked, far)
                    await _relay(far, near)
                    both.cancel_scope.cancel()

    async def _connect(self, host: str, port: int) -> SocketStream:
        if host.endswith(OWN_DOMAIN):  # served inside the browser; whatever listens on that port is someone else's
            raise PermissionError("a local page has no server behind it: give the URL of one that has")
        is_local = origins.is_loopback(f"http://{_authority(host, port)}")
        name = "localhost" if host.endswith(".localhost") else host
        if (host, port) in self._home_and_https() or host in self._trusted:
            address = self._pinned.get(host, name)  # a second look-up must not lead somewhere else
        elif not (self._loopback if is_local else self._public):
            raise PermissionError("Wireproof blocked it: pass --trust-host to allow it")
        elif is_local:
            address = name
        elif vetted := await origins.permitted_address(name, loopback=self._loopback, resolver=self.resolver):
            address = vetted
        else:
            raise PermissionError("Wireproof blocked it, as it leads into a private network: pass --trust-host")
        if proxy := origins.proxy_for(f"https://{_authority(host, port)}"):
            return await _tunnel(proxy, _authority(address, port))
        far = await anyio.connect_tcp(address, port)
        if not is_local:
            self._pinned[host] = str(far.extra(SocketAttribute.remote_address)[0])
        return far

    def _home_and_https(self) -> list[tuple[str, int]]:
        return [self._home, (self._home[0], 443)] if self._home[1] == 80 else [self._home]


async def _relay(source: ByteReceiveStream, sink: SocketStream) -> None:
    with suppress(*CLOSED):
        async for chunk in source:
            await sink.send(chunk)
    with suppress(*CLOSED):
        await sink.send_eof()


def _authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _why(error: OSError) -> str:
    if isinstance(error, socket.gaierror):
        return "its name does not resolve"
    return "connection refused" if isinstance(error.__cause__, ConnectionRefusedError) else str(error)


async def _tunnel(proxy: str, authority: str) -> SocketStream:
    """Through the user's own HTTP proxy."""
    parts = urlsplit(proxy)
    lines = [f"CONNECT {authority} HTTP/1.1", f"Host: {authority}"]
    if parts.username:
        login = unquote(f"{parts.username}:{parts.password or ''}")
        lines.append(f"Proxy-Authorization: Basic {b64encode(login.encode()).decode()}")
    far = await anyio.connect_tcp(parts.hostname or "", parts.port or 80)
    await far.send("\r\n".join([*lines, "", ""]).encode())
    status = (await BufferedByteReceiveStream(far).receive_until(b"\r\n\r\n", 1 << 16))[9:12]
    if status != b"200":
        await far.aclose()
        raise ConnectionError(f"your proxy answered HTTP {status.decode(errors='replace')}")
    return far
