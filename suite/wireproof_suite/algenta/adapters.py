"""Calling the engine's tools through a framework: a JSON request on a line of stdin, a JSON answer on one of stdout."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, Protocol
from urllib.parse import urlsplit

import anyio
from anyio.streams.buffered import BufferedByteReceiveStream

from wireproof import NotTested, Owner, Untestable, UsageError, gather, limits, rawjson, show
from wireproof.rawjson import Json, JsonObject, object_at
from wireproof.wire.exchange import Exchange, Message
from wireproof.wire.origins import is_loopback
from wireproof.wire.process import CLOSED, Program
from wireproof_suite.algenta.launch import OFFLINE, Launch
from wireproof_suite.algenta.options import BASE_URL, KEY, KEYS
from wireproof_suite.algenta.session import Session
from wireproof_suite.algenta.tools import connection

_STARTING_AT_ONCE = 2  # some import for many seconds, and each has a deadline
_CLOSING_SECONDS = 2


class Answer(NamedTuple):
    """`outcome` is how the call looks to a program: "returned", "failed", or "denied" (a type made for denials)."""

    outcome: str
    value: Json
    exchange: Exchange

    @property
    def returned(self) -> bool:
        return self.outcome == "returned"

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else json.dumps(self.value)

    def __str__(self) -> str:
        return f"{self.outcome} with {show(self.value, 200)}"


class Caller(Protocol):
    async def call(self, profile: str, tool: str, arguments: JsonObject) -> Answer: ...


class Direct:
    """No framework: the control that tells a framework's fault from the engine's."""

    def __init__(self, engine: Session) -> None:
        self._engine = engine

    async def call(self, profile: str, tool: str, arguments: JsonObject) -> Answer:
        reply = await (await connection(self._engine)).call_tool(tool, arguments)
        value: Json = "".join(reply.texts) or reply.error
        with suppress(ValueError):
            value = rawjson.parse(value) if isinstance(value, str) else value
        return Answer("returned" if reply.has_result and not reply.is_tool_error else "failed", value, reply.exchange)


class Adapter:
    def __init__(self, name: str, program: Program, seconds: float) -> None:
        self.name = name
        self.hello: JsonObject = {}
        self._program = program
        self._lines = BufferedByteReceiveStream(program.stdout)
        self._seconds = seconds
        self._turn = anyio.Lock()
        self._lost: str | None = None

    def __repr__(self) -> str:
        return self.name

    async def tools(self, profile: str) -> tuple[JsonObject, Exchange]:
        """The input schemas that a model would be shown, by tool."""
        exchange = await self.ask({"op": "tools", "profile": profile})
        return object_at(exchange.json, "tools"), exchange

    async def call(self, profile: str, tool: str, arguments: JsonObject) -> Answer:
        exchange = await self.ask({"op": "call", "profile": profile, "tool": tool, "arguments": arguments})
        if (outcome := exchange.object.get("outcome")) not in ("returned", "failed", "denied"):
            raise self._trouble(f"gave the outcome {show(outcome)}, not returned, failed or denied", exchange)
        return Answer(str(outcome), exchange.object.get("value"), exchange)

    async def ask(self, request: JsonObject) -> Exchange:
        line = rawjson.encode(request)
        exchange = Exchange(Message(line, f"to {self.name}:"))
        async with self._turn:
            if not self._lost:
                await self._converse(line, exchange)
        if exchange.reply is None or not exchange.object:
            raise self._trouble(self._lost or "said nothing", exchange)
        if "error" in exchange.object:
            raise self._trouble(f"could not go on: {show(exchange.object['error'], 300)}", exchange)
        return exchange

    async def close(self) -> None:
        """Let it tidy up. Whatever is left is killed when the run ends."""
        with anyio.move_on_after(_CLOSING_SECONDS), suppress(*CLOSED):
            await self._program.stdin.aclose()
            await self._program.wait()

    async def _converse(self, line: bytes, exchange: Exchange) -> None:
        """After one missing or garbled answer, no later one can be matched with its request."""
        try:
            with anyio.fail_after(self._seconds):
                await self._program.stdin.send(line + b"\n")
                exchange.reply = Message(await self._lines.receive_until(b"\n", limits.MESSAGE_BYTES))
            if not exchange.object:
                self._lost = f"printed {show(exchange.answer.body)}, which is not an answer"
        except TimeoutError:
            self._lost = f"did not answer within {self._seconds:g} s (--start-timeout)"
        except (*CLOSED, anyio.IncompleteRead, anyio.DelimiterNotFound):
            with anyio.move_on_after(1):
                await self._program.wait()
            last_words = self._program.stderr.strip().splitlines()[-1:]
            self._lost = "ended" + "".join(f", saying {show(words, 300)}" for words in last_words)

    def _trouble(self, what: str, exchange: Exchange) -> NotTested:
        return NotTested(f"the adapter {self.name} {what}", exchange=exchange, owner=Owner.HARNESS)


async def start_adapters(engine: Session) -> list[Adapter]:
    run, launches = engine.run, [*engine.options.adapter, *engine.options.adapter_command]
    _require_distinct([launch.name for launch in launches])
    turns = anyio.Semaphore(_STARTING_AT_ONCE)

    async def start(launch: Launch) -> Adapter:
        async with turns:
            program = await run.processes.start(launch.argv, _environment(engine), run.tasks)
            adapter = Adapter(launch.name, program, run.settings.start_timeout)
            try:
                adapter.hello = (await adapter.ask({"op": "hello"})).object
            except NotTested as trouble:
                raise Untestable(trouble.evidence + launch.advice) from None
            return adapter

    return await gather(*map(start, launches))


def _require_distinct(names: Sequence[str]) -> None:
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise UsageError(f"the adapter {repeated[0]} is named twice")


def _environment(engine: Session) -> dict[str, str]:
    """To the framework packages ALGENTA_BASE_URL means the MCP endpoint, and unset it has a default."""
    env = {name: value for name, value in engine.run.provider_env.items() if name not in KEYS}
    if is_loopback(engine.mcp_url):
        env |= dict.fromkeys(("NO_PROXY", "no_proxy"), f"127.0.0.1,localhost,{urlsplit(engine.mcp_url).hostname}")
    return env | OFFLINE | {BASE_URL: engine.mcp_url, "ALGENTA_MCP_URL": engine.mcp_url, KEY: engine.key}
