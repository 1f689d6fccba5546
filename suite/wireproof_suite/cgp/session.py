"""Speaking the protocol as a host does, and starting the provider again when a probe kills it."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

import anyio

from wireproof import NotTested, Run, Untestable, gather, probe
from wireproof.rawjson import Json, JsonObject, dig, object_at, text_at
from wireproof.wire.exchange import MAY_GO_UNANSWERED, Exchange, NoAnswer, Silence, WireFailure
from wireproof_suite.cgp.answers import Answer
from wireproof_suite.cgp.links import HttpLink, Link, Provoked, StdioLink, describe_reply, is_envelope, type_of
from wireproof_suite.cgp.options import Options

VERSION = "contextgraph/1.0"
NO_FRAMES = "no frame came back, so there is nothing to judge: pass --query with a goal that the provider can answer"
PIPELINED = "pipelined"  # which reply is whose depends on the very ids that are being tested

_SAMPLE = {
    "goal": "conformance probe: return your most relevant frames",
    "query_text": "conformance probe",
    "max_frames": 8,
    "max_tokens": 4096,
}
_MOST_SILENCES = 2
_MOST_LAUNCHES = 16
_EXIT_SECONDS = 5.0


class Farewell(NamedTuple):
    exchange: Exchange
    waited: float = 0
    status: int | None = None
    has_survivors: bool = False


class Session:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.options: Options = run.options
        self.farewell: Farewell | None = None
        self._answers: list[Answer] = []
        self._link: Link | None = None
        self._acks: dict[str, JsonObject] = {}
        self._turn = anyio.Semaphore(1 if run.transport == "stdio" else 16)
        self._failures: list[WireFailure] = []

    @property
    def answers(self) -> list[Answer]:
        """Every `frames` reply of the run, in probe order."""
        return sorted((one for one in self._answers if one.has_frames), key=lambda one: one.exchange.rank)

    def served(self) -> list[tuple[Answer, JsonObject]]:
        """Every frame of every answer. There is at least one."""
        if served := [(answer, frame) for answer in self.answers for frame in answer.frames]:
            return served
        raise NotTested(NO_FRAMES if self.answers else "no query was answered with frames; see the other results")

    async def _greet(self, hello: JsonObject, tags: Sequence[str] = ()) -> tuple[Link, Exchange]:
        """A handshake on a new connection."""
        link = HttpLink(self.run) if self.run.transport == "http" else StdioLink(self.run, await self.run.launch())
        try:
            (exchange,) = await link.send([{"type": "handshake", "protocol_version": VERSION, **hello}], tags)
        except WireFailure:
            await link.close()
            raise
        if type_of(exchange.reply) == "handshake_ack":
            self._acks.setdefault(exchange.connection, exchange.object)
        return link, exchange

    async def greet_once(self, hello: JsonObject, tags: Sequence[str] = ()) -> Exchange:
        """A handshake and nothing more. It ends in a reply, or in a failure that the exchange records."""
        try:
            link, exchange = await self._greet(hello, tags)
        except NoAnswer as failure:
            return failure.exchange
        await link.close()
        return exchange

    async def hang_up(self) -> None:
        """Close the connection; the next request opens another."""
        link, self._link = self._link, None
        if link:
            await link.close()

    @probe
    async def opening(self) -> Exchange:
        self._link, exchange = await self._greet({})
        if exchange.status and not is_envelope(exchange.reply) and exchange.status < 500 and not exchange.object:
            kind = exchange.answer.media_type or "no content type"
            raise Untestable(
                f"the URL answered HTTP {exchange.status} with {kind}, which is not a CGP provider's reply"
            )
        self.run.provider_name = text_at(exchange.json, "provider", "name")
        self.run.provider_version = text_at(exchange.json, "provider", "version")
        self.run.revisions = list(filter(None, [text_at(exchange.json, "protocol_version")]))
        return exchange

    async def ack(self) -> JsonObject:
        try:
            exchange = await self.opening()
        except NoAnswer as failure:
            raise NotTested(f"the handshake failed: {failure.evidence}") from None
        if type_of(exchange.reply) != "handshake_ack":
            raise NotTested(f"the handshake failed: it got {describe_reply(exchange)}")
        return exchange.object

    async def capabilities(self) -> JsonObject:
        return object_at(await self.ack(), "capabilities")

    async def declares(self, capability: str) -> bool:
        return dig(await self.capabilities(), capability) is True

    @probe
    async def samples(self) -> list[Answer]:
        """The answers to the user's goals, then to upstream's sample query."""
        goals = [_SAMPLE | {"goal": goal, "query_text": goal} for goal in self.options.query]
        return await gather(*(self.ask(query) for query in [*goals, _SAMPLE]))

    async def sample(self) -> Answer:
        """The fullest of those, from which the other probes are derived."""
        try:
            samples = await self.samples()
        except NoAnswer as failure:
            raise NotTested(f"the sample query failed: {failure.evidence}") from None
        return max(samples, key=lambda answer: (answer.has_frames, len(answer.frames))).required()

    async def served_sample(self) -> Answer:
        sample = await self.sample()
        if not sample.frames:
            raise NotTested(NO_FRAMES)
        return sample

    async def query(self, **changes: Json) -> Answer:
        """The sample query with some members changed."""
        return await self.ask((await self.sample()).query | changes)

    async def ask(self, query: JsonObject, **members: Json) -> Answer:
        (answer,) = await self.ask_together([await self.envelope(query) | members])
        return answer

    async def envelope(self, query: JsonObject) -> JsonObject:
        correlation = {"id": f"q-{self.run.token(8)}"} if await self.declares("correlation") else {}
        return {"type": "query", **correlation, "query": query}

    async def ask_together(self, envelopes: Sequence[JsonObject], tags: Sequence[str] = ()) -> list[Answer]:
        async with self._connected() as link:
            exchanges = await link.send(envelopes, tags)
        ack = self._acks.get(exchanges[0].connection, {})
        answers = [Answer(exchange, sent["query"], ack) for exchange, sent in zip(exchanges, envelopes, strict=True)]
        self._answers += answers
        return answers

    async def verify(self, identities: list[JsonObject]) -> Exchange:
        async with self._connected() as link:
            (exchange,) = await link.send([{"type": "verify", "request": {"frames": identities}}])
        return exchange

    async def provoke(self, bad: bytes, *, is_request: bool) -> Provoked:
        query = await self.envelope((await self.sample()).query)
        async with self._connected() as link:
            return await link.provoke(bad, query, is_request=is_request)

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[Link]:
        """The live connection; on stdio, for one request at a time."""
        await self.ack()
        async with self._turn:
            silences = [failure for failure in self._failures if isinstance(failure, Silence)]
            if len(silences) >= _MOST_SILENCES or len(self._failures) >= _MOST_LAUNCHES:
                raise NotTested(f"not sent, because earlier requests ended so: {self._failures[0].evidence}")
            try:
                if self._link is None:
                    self._link, _ = await self._greet({})
                yield self._link
            except WireFailure as failure:
                if isinstance(failure, NoAnswer):
                    self._failures.append(failure)
                if self.run.transport == "stdio":
                    await self.hang_up()
                raise

    async def shut_down(self) -> None:
        """Send `shutdown` with stdin left open, so that only the message can end the program."""
        self._failures.clear()
        async with self._connected() as link:
            if isinstance(link, HttpLink):
                self.farewell = Farewell(await link.post(b'{"type":"shutdown"}', [MAY_GO_UNANSWERED]))
            elif isinstance(link, StdioLink):
                patience = min(_EXIT_SECONDS, self.run.settings.timeout)
                exchange = await link.pipe.tell(b'{"type":"shutdown"}\n')
                status = await link.pipe.exit_status(patience)
                self.farewell = Farewell(exchange, patience, status, status is not None and link.pipe.has_survivors())


@asynccontextmanager
async def open_session(run: Run) -> AsyncIterator[Session]:
    session = Session(run)
    yield session
    with suppress(NotTested):
        await session.shut_down()
