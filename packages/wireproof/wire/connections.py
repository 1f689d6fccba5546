"""The one module that knows httpx: connections, TLS, proxies and content encodings."""

import ssl
import zlib
from collections import defaultdict
from collections.abc import AsyncIterable, Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import cast

import anyio
import httpx

from wireproof import limits
from wireproof.wire.origins import Origin, origin_of, proxy_for


class CannotConnect(Exception):
    """Nothing was sent: the name, the port or TLS refused."""


class ConnectionLost(Exception):
    """The connection broke after the request may have been sent."""


class NotSendable(Exception):
    """The URL or a header cannot be put on the wire."""


@cache
def _tls_context(is_needed: bool) -> ssl.SSLContext:
    return httpx.create_ssl_context() if is_needed else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
        raise CannotConnect(_root_cause(error)) from None
    except (httpx.InvalidURL, httpx.LocalProtocolError, httpx.UnsupportedProtocol, UnicodeError) as error:
        raise NotSendable(str(error)) from None
    except (httpx.TransportError, zlib.error, ssl.SSLError, anyio.EndOfStream) as error:
        raise ConnectionLost(_root_cause(error)) from None


def _root_cause(error: BaseException) -> str:
    said = str(error) or "the connection was reset"
    while cause := (error.exceptions[0] if isinstance(error, ExceptionGroup) else error.__cause__ or error.__context__):
        error = cause
        if isinstance(error, ConnectionRefusedError):
            return "connection refused"
        if isinstance(error, OSError):
            said = error.strerror or said
    return said


class Response:
    def __init__(self, response: httpx.Response, release: Callable[[], None]) -> None:
        self._response = response
        self._release = release
        self._chunks = aiter(cast(AsyncIterable[bytes], response.stream))
        self.status = response.status_code
        self.headers = dict(response.headers.items())
        self.keeps_alive = response.http_version != "HTTP/1.0" and self.headers.get("connection") != "close"
        compressed = self.headers.get("content-encoding", "").lower() in ("gzip", "deflate")
        # httpx would inflate a whole chunk at once, which a bomb turns into gigabytes.
        self._inflater = zlib.decompressobj(zlib.MAX_WBITS | 32) if compressed else None

    async def read(self) -> bytes | None:
        """The next piece of the body, or None at its end."""
        with _translated():
            if self._inflater is None:
                return await anext(self._chunks, None)
            data = self._inflater.unconsumed_tail or await anext(self._chunks, b"")
            return None if not data or self._inflater.eof else self._inflater.decompress(data, limits.MIB)

    async def close(self) -> None:
        with anyio.CancelScope(shield=True):
            # Servers hang up after an error without saying so, and the next request would race with that.
            if self.status >= 500 and (stream := self._response.extensions.get("network_stream")):
                await stream.aclose()
            await self._response.aclose()
        self._release()


class Connections:
    """Keep-alive connections, each in a pool of its own: httpx's pool polls every idle socket on every request.

    No `AsyncClient` stands above them, since the caller decides on redirects, credentials and cookies.
    """

    def __init__(self) -> None:
        self._opened: list[httpx.AsyncHTTPTransport] = []
        self._idle: dict[Origin | None, list[httpx.AsyncHTTPTransport]] = defaultdict(list)

    async def open(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes,
        *,
        connect_timeout: float,
        address: str | None = None,
    ) -> Response:
        """Send a request and return at its response's headers. `address` pins where the URL's host is."""
        with _translated():
            timeouts = httpx.Timeout(None, connect=connect_timeout).as_dict()
            encoded = [(name.encode("ascii"), value.encode()) for name, value in headers.items()]
            request = httpx.Request(method, url, headers=encoded, content=body, extensions={"timeout": timeouts})
            if address:
                request.extensions["sni_hostname"] = request.url.host
                request.url = request.url.copy_with(host=address)
            idle = self._idle[origin_of(url)]
            connection = idle.pop() if idle else self._new(url)
            return Response(await connection.handle_async_request(request), lambda: idle.append(connection))

    def _new(self, url: str) -> httpx.AsyncHTTPTransport:
        """Plain HTTP never pays for loading certificate authorities."""
        try:
            connection = httpx.AsyncHTTPTransport(
                verify=_tls_context(url.lower().startswith("https:")),
                proxy=proxy_for(url),
                limits=httpx.Limits(keepalive_expiry=1),  # sooner than servers close theirs
            )
        except (ImportError, ValueError, OSError) as error:
            raise CannotConnect(f"the proxy or CA settings in the environment cannot be used: {error}") from None
        self._opened.append(connection)
        return connection

    async def close(self) -> None:
        for connection in self._opened:
            await connection.aclose()
