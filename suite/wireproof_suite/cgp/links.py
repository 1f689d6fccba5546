"""One conversation with the provider, on either transport."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from wireproof import Run, Untestable, gather, show
from wireproof.rawjson import JsonObject, encode, text_at
from wireproof.wire.exchange import MALFORMED, Exchange, Message
from wireproof.wire.stdio import Pipe
from wireproof_spec.cgp.schemas import HOST_ENVELOPES, PROVIDER_ENVELOPES

REPLY_TYPE = {"handshake": "handshake_ack", "query": "frames", "verify": "verified"}

_LATE_REPLY_SECONDS = 1.0


class Provoked(NamedTuple):
    """Bad input with its reply, if it got one; and the valid query that followed it."""

    bad: Exchange
    after: Exchange


def type_of(message: Message | None) -> str | None:
    return text_at(message.json, "type") if message else None


def is_envelope(message: Message | None) -> bool:
    return type_of(message) in PROVIDER_ENVELOPES


class Link(Protocol):
    async def send(self, envelopes: Sequence[JsonObject], tags: Sequence[str] = ()) -> list[Exchange]:
        """Put the envelopes in flight together, and wait for a reply to each."""

    async def provoke(self, bad: bytes, query: JsonObject, *, is_request: bool) -> Provoked:
        """Send bad input, then a valid query to see that the provider lives."""

    async def close(self) -> None: ...


class HttpLink:
    def __init__(self, run: Run) -> None:
        self._run = run

    async def send(self, envelopes: Sequence[JsonObject], tags: Sequence[str] = ()) -> list[Exchange]:
        return await gather(*(self.post(encode(envelope), tags) for envelope in envelopes))

    async def provoke(self, bad: bytes, query: JsonObject, *, is_request: bool) -> Provoked:
        return Provoked(await self.post(bad, [MALFORMED]), await self.post(encode(query), [MALFORMED]))

    async def close(self) -> None:
        pass

    async def post(self, body: bytes, tags: Sequence[str] = ()) -> Exchange:
        headers = {"content-type": "application/json"}
        exchange = await self._run.http.request("POST", self._run.url, headers=headers, body=body, tags=tags)
        if exchange.status in (401, 403) and MALFORMED not in tags:
            raise Untestable(f"HTTP {exchange.status}: credentials needed; pass --header 'Authorization: Bearer …'")
        return exchange


class StdioLink:
    """Takes the next envelope as the reply whatever its id, so that a wrong id is one finding and not a hang."""

    def __init__(self, run: Run, pipe: Pipe) -> None:
        self.pipe = pipe
        self._run = run
        self._spent_ids: set[str] = set()
        self._last_reply = b""

    async def send(self, envelopes: Sequence[JsonObject], tags: Sequence[str] = ()) -> list[Exchange]:
        ids = {envelope["id"] for envelope in envelopes if "id" in envelope}

        async def ask(envelope: JsonObject) -> Exchange:
            def wanted(line: Message) -> bool:
                is_anothers = text_at(line.json, "id") in ids - {envelope.get("id")}
                return self._answers(envelope["type"], line) and not is_anothers

            return await self.pipe.ask(encode(envelope) + b"\n", wanted, tags=tags)

        exchanges = await gather(*map(ask, envelopes))
        self._spent_ids |= ids
        self._last_reply = exchanges[-1].answer.body
        return exchanges

    async def provoke(self, bad: bytes, query: JsonObject, *, is_request: bool) -> Provoked:
        bad_id = text_at(Message(bad).json, "id")
        seen: list[Message] = []

        def ends(line: Message) -> bool:
            if not self._answers("query", line):
                return False
            id = text_at(line.json, "id")
            seen.append(line)
            is_for_bad = bad_id is not None and id == bad_id
            return (id is not None and id == query.get("id")) or (
                not is_for_bad and (type_of(line) == "frames" or len(seen) > 1)
            )

        after = await self.pipe.ask(bad + b"\n" + encode(query) + b"\n", ends, tags=[MALFORMED])
        self._spent_ids |= {query["id"]} if "id" in query else set()
        reply = next((line for line in after.meanwhile if is_envelope(line) and not self._is_spent(line)), None)
        if reply is None and is_request:  # a provider that correlates may answer out of order
            patience = min(_LATE_REPLY_SECONDS, self._run.settings.timeout)
            reply = await self.pipe.listen(
                lambda line: is_envelope(line) and not self._is_spent(line), after=after.reply, timeout=patience
            )
        self._spent_ids |= {bad_id} if bad_id else set()
        return Provoked(Exchange(Message(bad), reply, connection=self.pipe.name), after)

    async def close(self) -> None:
        await self.pipe.close()

    def _is_spent(self, line: Message) -> bool:
        return text_at(line.json, "id") in self._spent_ids

    def _answers(self, request_type: str, line: Message) -> bool:
        if request_type == "handshake":  # a program that speaks something else is told so at once
            return is_envelope(line) or type_of(line) in HOST_ENVELOPES or {"jsonrpc", "id"} <= line.object.keys()
        is_repeat = line.body == self._last_reply and type_of(line) not in (REPLY_TYPE[request_type], "error")
        return is_envelope(line) and not is_repeat and not self._is_spent(line)


def describe_reply(exchange: Exchange) -> str:
    """What came back, in a few words."""
    reply = exchange.reply
    if reply is None:
        return exchange.failure or "no reply"
    if type_of(reply) == "error":
        return f"the error {show(reply.object.get('code'))} ({show(reply.object.get('message'), 80)})"
    if is_envelope(reply):
        return f"a {type_of(reply)} envelope"
    if reply.status:
        return f"HTTP {reply.status} with " + (f"the body {show(reply.body, 60)}" if reply.body else "no body")
    return f"the line {show(reply.body, 80)}"
