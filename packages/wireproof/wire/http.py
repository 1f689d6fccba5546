"""HTTP exchanges: bounded, recorded, and careful about where credentials go."""

from base64 import b64encode
from collections.abc import AsyncIterator, Collection, Iterable, Mapping
from contextlib import asynccontextmanager
from typing import Protocol, TypedDict, Unpack
from urllib.parse import unquote, urljoin, urlsplit
lazy from email.utils import mktime_tz, parsedate_tz

import anyio

from wireproof import __version__, limits, rawjson
from wireproof.outcomes import Untestable
from wireproof.rawjson import Json
from wireproof.targets import Url
from wireproof.text import show
from wireproof.wire import origins
from wireproof.wire.connections import CannotConnect, ConnectionLost, Connections, NotSendable
from wireproof.wire.exchange import (
    Exchange,
    Message,
    NetworkFault,
    OverLimit,
    Refused,
    WireFailure,
)
from wireproof.wire.pacing import Pace, Turn
lazy from wireproof import clock
lazy from wireproof.context import Run


class RequestOptions(TypedDict, total=False):
    """headers: over the user's `--header`s; None removes one.
    json, body: what to send.
    credentials: False leaves out the user's headers. No other origin than the target's ever gets either kind.
    accept: statuses to return as they are: 429 and gateway errors are otherwise the network's, and
        a redirect is otherwise followed when it keeps the method.
    burst: do not wait for a turn; for races, where requests must be in flight together.
    """

    headers: Mapping[str, str | None]
    json: Json
    body: bytes
    credentials: bool
    accept: Collection[int]
    burst: bool
    tags: Iterable[str]
    timeout: float


class Response(Protocol):
    status: int
    headers: dict[str, str]
    keeps_alive: bool

    async def read(self) -> bytes | None: ...

    async def close(self) -> None: ...


class Stream:
    """A response whose headers have arrived. What is read of its body is kept in `exchange`."""

    def __init__(self, run: Run, exchange: Exchange, response: Response, turn: Turn) -> None:
        self.exchange = exchange
        self._run = run
        self._response = response
        self._turn = turn
        self._has_begun = False
        self._body = bytearray()

    async def read(self) -> bytes | None:
        """The next piece of the body, or None at its end. Raises Silence at the exchange's deadline."""
        try:
            with self._turn.waiting("the reply did not end"):
                chunk = await self._response.read()
        except ConnectionLost as error:
            raise await _lost(self._run, f"the connection broke during the reply: {error}", self.exchange) from None
        self._has_begun = True
        self._turn.release()  # not at the headers, which a streaming server sends before it has done any work
        if chunk is None:
            self.exchange.is_complete = True
            return None
        if excess := self._run.trace.excess_bytes(len(chunk), len(self._body) + len(chunk)):
            self._body.clear()
            raise OverLimit(excess, self.exchange)
        self._body += chunk
        return chunk

    async def read_all(self) -> Exchange:
        while await self.read() is not None:
            pass
        self._settle()
        if excess := self._run.trace.excess_structure(self.exchange.answer.body):
            self.exchange.reply = None
            raise OverLimit(excess, self.exchange)
        return self.exchange

    async def close(self) -> None:
        self._settle()
        self._turn.end(answered=self._has_begun and not self.exchange.failure)
        await self._response.close()

    def _settle(self) -> None:
        if self._body and (head := self.exchange.reply):
            self.exchange.reply = Message(head.body + self._body, head.start, head.headers, head.status)
            self._body = bytearray()


class Http:
    def __init__(self, run: Run) -> None:
        self.resolver: origins.Resolver = origins.resolve
        self._run = run
        self._connections = Connections()
        self._pace = Pace()
        self._has_answered = False
        self._home = run.target.url if isinstance(run.target, Url) else ""
        self._named = {origins.origin_of(self._home)}

    def trust(self, url: str) -> None:
        """Allow an origin that the user named in an option. It gets the request's own headers, never `--header`s."""
        self._named.add(origins.origin_of(url))

    async def request(self, method: str, url: str, **options: Unpack[RequestOptions]) -> Exchange:
        """One whole exchange. Raises a WireFailure, or Untestable if the target was never reachable."""
        async with self.stream(method, url, **options) as stream:
            return await stream.read_all()

    @asynccontextmanager
    async def stream(self, method: str, url: str, **options: Unpack[RequestOptions]) -> AsyncIterator[Stream]:
        """An exchange whose body the caller reads, for as long as it wishes."""
        accepted = options.get("accept", ())
        redirects, retries = limits.REDIRECTS, limits.THROTTLE_RETRIES
        while True:
            stream = await self._open(method, url, options)
            exchange = stream.exchange
            try:
                if exchange.status in accepted or not _is_detour(method, exchange):
                    yield stream
                    return
                await stream.read_all()
                exchange.is_complete = False
            finally:
                await stream.close()
            if exchange.status == 429:
                pause = _retry_after(exchange)
                if not retries or pause > limits.RETRY_AFTER_SECONDS:
                    raise NetworkFault("throttled with HTTP 429: try later, or with fewer checks", exchange)
                retries -= 1
                await self.pause(pause)
            elif exchange.status >= 500:
                raise NetworkFault(f"a gateway answered HTTP {exchange.status} for the provider", exchange)
            else:
                if not redirects:
                    raise Refused(f"more than Wireproof's limit of {limits.REDIRECTS} redirects", exchange)
                redirects -= 1
                url = _redirected(method, url, exchange)

    async def pause(self, seconds: float) -> None:
        await anyio.sleep(seconds)

    async def close(self) -> None:
        await self._connections.close()

    async def _open(self, method: str, url: str, options: RequestOptions) -> Stream:
        body = rawjson.encode(options["json"]) if "json" in options else options.get("body", b"")
        headers = self._headers(url, options)
        exchange = Exchange(Message(body, f"{method} {url}", headers), tags=options.get("tags", ()))
        self._run.trace.add(exchange)
        seconds = options.get("timeout", self._run.settings.timeout)
        turn = await self._pace.turn(exchange, seconds, burst=options.get("burst", False))
        try:
            with turn.waiting("no answer"):
                response = await self._send(method, url, exchange, seconds)
        except BaseException:
            turn.end(answered=False)
            raise
        self._has_answered = True
        if response.keeps_alive:
            self._pace.widen(is_loopback=origins.is_loopback(self._home))
        if method == "GET":  # it may be a stream to listen on while other requests go
            turn.release()
        exchange.reply = Message(b"", f"HTTP {response.status}", response.headers, response.status)
        return Stream(self._run, exchange, response, turn)

    async def _send(self, method: str, url: str, exchange: Exchange, seconds: float) -> Response:
        assert exchange.request
        headers, body = exchange.request.headers, exchange.request.body
        try:
            address = await self._vetted_address(url, exchange)
            return await self._connections.open(
                method, url, headers, body, connect_timeout=seconds * 0.9, address=address
            )
        except (CannotConnect, OSError) as error:
            problem = f"cannot connect to {urlsplit(url).netloc.rpartition('@')[2]}: {error}"
            is_home = origins.origin_of(url) == origins.origin_of(self._home)
            if is_home and not self._has_answered and not self._run.server:
                raise Untestable(problem) from None
            raise await _lost(self._run, problem, exchange) from None
        except ConnectionLost as error:
            raise await _lost(self._run, f"the connection broke before a reply: {error}", exchange) from None
        except (NotSendable, UnicodeError) as error:
            raise Refused(f"the request cannot be sent: {error}", exchange) from None

    async def _vetted_address(self, url: str, exchange: Exchange) -> str | None:
        """None for an origin that the user named; for one that the provider named, where it is safe to connect."""
        origin = origins.origin_of(url)
        if origin is None:
            raise Refused(f"{show(url)} is not an HTTP URL, so it was not fetched", exchange)
        if origin in self._named:
            return None
        if self._run.is_fixture:
            raise Refused(f"{show(url)} was not fetched: an in-process run keeps to its own origin", exchange)
        loopback = origins.is_loopback(self._home) or self._run.started_provider
        if address := await origins.permitted_address(origin[1], loopback=loopback, resolver=self.resolver):
            return address
        raise Refused(f"{show(url)} was not fetched: it leads into a private network", exchange)

    def _headers(self, url: str, options: RequestOptions) -> dict[str, str]:
        origin = origins.origin_of(url)
        headers: dict[str, str | None] = {"user-agent": f"wireproof/{__version__}", "accept-encoding": "identity"}
        if "json" in options:
            headers["content-type"] = "application/json"
        if options.get("credentials", True) and origin == origins.origin_of(self._home):
            headers |= _basic_credentials(self._home)
            headers |= {name.lower(): value for name, value in self._run.headers.items()}
        for name, value in options.get("headers", {}).items():
            holds_secret = value is not None and self._run.secrets.redact(value) != value
            if origin in self._named or not (holds_secret or name.lower() == "authorization"):
                headers.pop(name.lower(), None)
                headers[name] = value
        return {name: value for name, value in headers.items() if value is not None}


async def _lost(run: Run, problem: str, exchange: Exchange) -> WireFailure:
    """The network's fault, unless it is a server that we started that has died."""
    death = await run.server.death(exchange) if run.server else None
    return death or NetworkFault(problem, exchange)


def _basic_credentials(url: str) -> dict[str, str]:
    parts = urlsplit(url)
    if parts.username is None:
        return {}
    return {
        "authorization": "Basic " + b64encode(unquote(f"{parts.username}:{parts.password or ''}").encode()).decode()
    }


def _is_detour(method: str, exchange: Exchange) -> bool:
    """Whether the response is something other than the provider's answer."""
    if exchange.status in (429, 502, 504):
        return True
    if exchange.status == 503:
        return "json" not in exchange.answer.media_type
    keeps_method = exchange.status in (307, 308) or (exchange.status in (301, 302, 303) and method in ("GET", "HEAD"))
    return keeps_method and "location" in exchange.headers


def _redirected(method: str, url: str, exchange: Exchange) -> str:
    location = exchange.headers["location"]
    try:
        destination = urljoin(url, location)
    except ValueError:
        raise Refused(f"redirected to {show(location)}, which is not a URL", exchange) from None
    if method not in ("GET", "HEAD") and origins.origin_of(destination) != origins.origin_of(url):
        raise Refused(f"redirected to another origin, {show(destination)}: name that URL if you trust it", exchange)
    return destination


def _retry_after(exchange: Exchange) -> float:
    said = exchange.headers.get("retry-after", "1").strip()
    if said.isdecimal():
        return float(said)
    date = parsedate_tz(said)
    return max(0.0, mktime_tz(date) - clock.now()) if date and 0 < date[0] < 10_000 else 1.0
