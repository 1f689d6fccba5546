"""Carrying JSON-RPC messages over stdio and Streamable HTTP. Nothing is repaired, but what can be read is read."""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from typing import TypedDict

import anyio

from wireproof import Run, gather, limits, rawjson
from wireproof.rawjson import Json, JsonObject
from wireproof.wire.exchange import Message, NetworkFault, OverLimit, WireFailure
from wireproof.wire.stdio import Pipe
from wireproof_spec.mcp.names import METHOD_NOT_FOUND
from wireproof_suite.mcp.replies import Reply, is_same_id, unbatched
from wireproof_suite.mcp.sse import EventReader
lazy from wireproof.wire.http import RequestOptions, Stream

SSE = "text/event-stream"
ANY_ID = "any-id"  # nothing else is in flight, so a response with a strange id can only be meant for this request

_CLOSING_SECONDS = 2.0  # for a stream to end after its response
_MOST_RESUMPTIONS = 20
_MOST_ANSWERS = 100


class Options(TypedDict, total=False):
    """headers: over the protocol's and the user's; None removes one.
    sign: given the final body and headers, returns more headers.
    credentials, accept, burst, tags, timeout: as for `run.http.request`; stdio knows only the last two.
    """

    headers: Mapping[str, str | None]
    sign: Callable[[bytes, Mapping[str, str]], Mapping[str, str]]
    credentials: bool
    accept: Collection[int]
    burst: bool
    tags: Iterable[str]
    timeout: float


def answer_to(message: JsonObject) -> bytes | None:
    """What a client with no capabilities says to a server's request."""
    if "id" not in message or not isinstance(message.get("method"), str):
        return None
    if message["method"].startswith("notifications/"):
        return None
    refusal = {"error": {"code": METHOD_NOT_FOUND, "message": "this client declared no capabilities"}}
    return rawjson.encode(
        {"jsonrpc": "2.0", "id": message["id"], **({"result": {}} if message["method"] == "ping" else refusal)}
    )


class _Ledger:
    """`replies` has an entry for everything sent, answered or not."""

    def __init__(self) -> None:
        self.replies: list[Reply] = []
        self.other_ids: list[Json] = []
        self.answers_requests = True

    def expect(self, message: JsonObject) -> None:
        """Note a request that went out by other means, so that a response to it is not thought unasked."""
        self.other_ids.append(message.get("id"))

    @property
    def ids(self) -> list[Json]:
        return [id for id in (*self.other_ids, *(reply.sent.get("id") for reply in self.replies)) if id is not None]


class StdioLink(_Ledger):
    """One launch of the server."""

    pipe: Pipe

    def __init__(self) -> None:
        super().__init__()
        self._loses_ids = False
        self._salvaged: dict[int, Json] = {}

    @classmethod
    async def launch(cls, run: Run) -> StdioLink:
        link = cls()
        link.pipe = await run.launch(link._respond)
        return link

    def messages_in(self, line: Message) -> list[JsonObject]:
        if line.json_error is None:
            return unbatched(line.json)
        if id(line) not in self._salvaged:
            self._salvaged[id(line)] = self._salvage(line)
        return unbatched(self._salvaged[id(line)])

    async def send(self, message: JsonObject, options: Options, body: bytes | None = None) -> Reply:
        """Wait for the response if `message` is a request. `body` is written in its place."""
        data = rawjson.encode(message) + b"\n" if body is None else body
        tags = set(options.get("tags", ()))
        if "id" not in message:
            return self._keep(Reply(await self.pipe.tell(data, tags=tags), message))

        def response_in(line: Message) -> JsonObject:
            responses = (one for one in self.messages_in(line) if "method" not in one)
            return next((one for one in responses if self._is_for(message, one, ANY_ID in tags)), {})

        def is_wanted(line: Message) -> bool:
            return bool(response_in(line)) or (not self.replies and line.body[:15].lower() == b"content-length:")

        try:
            exchange = await self.pipe.ask(data, is_wanted, tags=tags, timeout=options.get("timeout"))
        except WireFailure as failure:
            self._keep(Reply(failure.exchange, message))
            raise
        response = response_in(exchange.answer)
        if not self.replies and "result" in response and not is_same_id(message["id"], response.get("id")):
            self._loses_ids = True
        return self._keep(Reply(exchange, message, response))

    def _is_for(self, request: JsonObject, response: JsonObject, is_alone: bool) -> bool:
        if is_same_id(request["id"], response.get("id")):
            return True
        return (is_alone or self._loses_ids) and not any(is_same_id(id, response.get("id")) for id in self.ids)

    def _keep(self, reply: Reply) -> Reply:
        self.replies.append(reply)
        return reply

    def _respond(self, line: Message) -> bytes | None:
        answers = filter(None, map(answer_to, self.messages_in(line))) if self.answers_requests else ()
        return b"".join(answer + b"\n" for answer in answers) or None

    def _salvage(self, line: Message) -> Json:
        """A message that follows other text on its line, or that this line ends."""
        text = line.body[max(line.body.find(b'{"'), 0) :]
        if line.body.rstrip() == b"}":
            parts: list[bytes] = []
            for earlier in reversed(self.pipe.lines):
                if parts or earlier is line:
                    parts.append(earlier.body)
                    if earlier is not line and earlier.body[:1] in (b"{", b"}"):
                        break
            text = b"".join(reversed(parts))
        return None if rawjson.measure(text)[1] else Message(text).json


class HttpLink(_Ledger):
    """`headers` go on every request: the session id and the protocol version, once they are known."""

    def __init__(self, run: Run, url: str) -> None:
        super().__init__()
        self.run = run
        self.url = url
        self.headers: dict[str, str] = {}
        self._lingers = False
        self._answers = 0

    async def send(self, message: JsonObject, options: Options, body: bytes | None = None) -> Reply:
        """POST a message, or `body` in its place, and read up to the response."""
        async with self.open("POST", message, options, body) as (reply, stream):
            await self.read_reply(reply, stream, options)
        for _ in range(_MOST_RESUMPTIONS):
            if reply.response or "id" not in message or not await self._resume(reply, options):
                break
        return reply

    async def call(self, method: str, options: Options) -> Reply:
        """A GET or DELETE. The body of a stream is left unread, since it may stay silent for ever."""
        async with self.open(method, {}, options) as (reply, stream):
            if stream.exchange.answer.media_type != SSE:
                await stream.read_all()
        return reply

    @asynccontextmanager
    async def open(
        self, method: str, message: JsonObject, options: Options, body: bytes | None = None
    ) -> AsyncIterator[tuple[Reply, Stream]]:
        """A request whose response the caller reads, with `read_reply` or `read_events`."""
        data = body if body is not None else rawjson.encode(message) if method == "POST" else b""
        async with self.run.http.stream(method, self.url, **self._request(method, data, options)) as stream:
            reply = Reply(stream.exchange, message)
            self.replies.append(reply)
            yield reply, stream

    async def read_reply(self, reply: Reply, stream: Stream, options: Options) -> None:
        if stream.exchange.answer.media_type != SSE:
            body = (await stream.read_all()).answer
            if body.body.strip():
                self._note(reply, body)
            return
        reader = EventReader()
        try:
            await self.read_events(reply, stream, reader, lambda: bool(reply.response), options)
        except NetworkFault:
            if not any(event.id for event in reply.events):
                raise
        if reply.response and not self._lingers:
            with anyio.move_on_after(_CLOSING_SECONDS), suppress(WireFailure):
                await self.read_events(reply, stream, reader, lambda: False, options)
            self._lingers = reply.lingered = not (stream.exchange.is_complete or stream.exchange.failure)
            stream.exchange.provider_at_fault = False  # it has answered

    async def overhear(self, reply: Reply, stream: Stream, reader: EventReader, during: Awaitable[object]) -> None:
        """Read a stream that has no end, for as long as something else takes."""
        listening = anyio.CancelScope()

        async def listen() -> None:
            with listening, suppress(WireFailure):
                await self.read_events(reply, stream, reader, lambda: False, {})

        async def act() -> None:
            try:
                await during
            finally:
                listening.cancel()

        await gather(listen(), act())

    async def read_events(
        self, reply: Reply, stream: Stream, reader: EventReader, is_enough: Callable[[], bool], options: Options
    ) -> None:
        while not is_enough() and (chunk := await stream.read()) is not None:
            for event in reader.feed(chunk):
                if len(reply.events) >= limits.LINES_PER_PROCESS:
                    raise OverLimit(f"more than Wireproof's limit of {len(reply.events):,} events", stream.exchange)
                if excess := self.run.trace.excess_structure(event.data):
                    raise OverLimit(excess, stream.exchange)
                reply.events.append(event)
                if event.name == "message" and event.data.strip():
                    for message in self._note(reply, Message(event.data)):
                        await self._answer(message, options)

    def _note(self, reply: Reply, body: Message) -> list[JsonObject]:
        reply.bodies.append(body)
        messages = unbatched(body.json)
        if not reply.response:
            reply.response = next((one for one in messages if "method" not in one), {})
        return messages

    async def _answer(self, message: JsonObject, options: Options) -> None:
        if self.answers_requests and self._answers < _MOST_ANSWERS and (answer := answer_to(message)):
            self._answers += 1
            await self.run.http.request("POST", self.url, **self._request("POST", answer, options))

    async def _resume(self, reply: Reply, options: Options) -> bool:
        """A legacy server may close a stream after an event with an id, and send the rest on a GET."""
        last = next((event.id for event in reversed(reply.events) if event.id), None)
        if last is None or not self.answers_requests:
            return False
        pause = next((event.retry_ms for event in reversed(reply.events) if event.retry_ms is not None), 0)
        await self.run.http.pause(min(pause / 1000, limits.RETRY_AFTER_SECONDS))
        resuming: Options = {**options, "headers": {**options.get("headers", {}), "Last-Event-ID": last}}
        known = len(reply.events)
        async with self.run.http.stream("GET", self.url, **self._request("GET", b"", resuming)) as stream:
            if stream.exchange.answer.media_type == SSE:
                await self.read_events(reply, stream, EventReader(), lambda: bool(reply.response), options)
        return len(reply.events) > known

    def _request(self, method: str, body: bytes, options: Options) -> RequestOptions:
        usual = {"Accept": SSE if method == "GET" else f"application/json, {SSE}", **self.headers}
        if method == "POST":
            usual["Content-Type"] = "application/json"
        given = options.get("headers", {})
        replaced = {name.lower() for name in given}
        headers = {**{name: value for name, value in usual.items() if name.lower() not in replaced}, **given}
        if sign := options.get("sign"):
            headers |= sign(body, {name: value for name, value in headers.items() if value is not None})
        return {
            "headers": headers,
            "body": body,
            "credentials": options.get("credentials", True),
            "accept": options.get("accept", ()),
            "burst": options.get("burst", False),
            "tags": options.get("tags", ()),
            "timeout": options.get("timeout", self.run.settings.timeout),
        }


Link = StdioLink | HttpLink
