"""One era of a server, in the newest revision that it serves."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, nullcontext, suppress
from functools import wraps
from typing import Unpack

import anyio

from wireproof import NotApplicable, NotTested, Outcome, Status, each, probe
from wireproof.checks import Judge
from wireproof.rawjson import JsonObject, dig
from wireproof.wire.exchange import MALFORMED, MAY_GO_UNANSWERED, OPAQUE, NoAnswer, OverLimit, Silence, WireFailure
from wireproof_spec.mcp.names import LEGACY, LISTS, MODERN
from wireproof_suite.mcp.client import Connection
from wireproof_suite.mcp.links import HttpLink, Options, StdioLink
from wireproof_suite.mcp.replies import Listing, Reply
lazy from wireproof_suite.mcp.session import Session

FEATURES = ("tools", "resources", "prompts")

_MOST_SILENCES = 2  # in a row
_MOST_RELAUNCHES = 8


class Era:
    def __init__(self, session: Session, connection: Connection) -> None:
        assert connection.opening
        self.session = session
        self.run = session.run
        self.connection = connection
        self.opening = connection.opening
        self.revision = connection.revision
        self.is_modern = connection.is_modern
        self.capabilities = connection.capabilities
        self.is_http = isinstance(connection.link, HttpLink)
        self._turn = anyio.Lock(fast_acquire=True)
        self._failure: WireFailure | None = None
        self._silences = 0
        self._relaunches = 0

    def __repr__(self) -> str:
        return self.revision

    @property
    def http(self) -> HttpLink:
        assert isinstance(self.connection.link, HttpLink)
        return self.connection.link

    def declares(self, *path: str) -> bool:
        value = dig(self.capabilities, *path)
        return value is not None and value is not False

    def require(self, *path: str) -> None:
        if not self.declares(*path):
            raise NotApplicable(f"the server does not declare {'.'.join(path)}")

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[Connection]:
        """The live connection. On stdio one caller has it at a time, so that a crash or a hang has one suspect."""
        async with nullcontext() if self.is_http else self._turn:
            if self._failure and (self._silences >= _MOST_SILENCES or self._relaunches >= _MOST_RELAUNCHES):
                raise NotTested(f"not sent, because earlier requests ended so: {self._failure.evidence}")
            link = self.connection.link
            try:
                if isinstance(link, StdioLink) and self._failure:
                    self._relaunches += 1
                    await self.connection.close()
                    self.connection = await self.session.open(self.revision)
                    self._failure = None
                yield self.connection
                self._silences = 0
            except (NoAnswer, OverLimit) as failure:
                self._failure = failure
                self._silences += isinstance(failure, Silence) and OPAQUE not in failure.exchange.tags
                if isinstance(link, StdioLink):
                    await self.connection.close()
                raise

    def replace_process(self, failure: WireFailure) -> None:
        """Have the next turn start the server again."""
        self._failure = failure

    def message(self, method: str, params: JsonObject | None = None) -> JsonObject:
        return self.connection.message(method, params)

    async def send(self, message: JsonObject, body: bytes | None = None, **options: Unpack[Options]) -> Reply:
        """Whatever comes back, a refusal included."""
        async with self.turn() as connection:
            return await connection.send(message, body, **options)

    async def ask(self, method: str, params: JsonObject | None = None, **options: Unpack[Options]) -> Reply:
        """A reply that has a result or an error."""
        return (await self.send(self.message(method, params), **options)).required()

    async def ask_wrongly(self, method: str, params: JsonObject, *tags: str) -> Reply:
        """As `ask`, but a crash is returned too: no watch check judges the reply to a malformed request."""
        reply = await self.send(self.message(method, params), tags=[MALFORMED, *tags])
        return reply if reply.is_crash else reply.required()

    def absent_name(self) -> str:
        return f"wireproof_absent_{self.run.token(8)}"

    @probe
    async def ping(self) -> Reply:
        return await self.ask("ping")

    @probe
    async def plain_method(self) -> str:
        """A cheap request that the server answers with a result, for probes that are about something else."""
        if self.is_modern:
            return "server/discover"
        with suppress(NotTested):
            if (await self.ping()).has_result:
                return "ping"
        for feature in filter(self.declares, reversed(FEATURES)):
            if (await self.walk(f"{feature}/list")).pages[0].has_result:
                return f"{feature}/list"
        raise NotTested("neither ping nor a list gets a result, so there is no request to probe with; see ping-empty")

    async def plain(self, params: JsonObject | None = None) -> JsonObject:
        return self.message(await self.plain_method(), params)

    @probe
    async def unknown_method(self) -> Reply:
        return await self.send(self.message("wireproof/absent"), tags=[MAY_GO_UNANSWERED])

    async def require_refusals(self) -> None:
        """Before a method that the server may lack: if it hangs or dies on those, once is enough."""
        try:
            await self.unknown_method()
        except NoAnswer:
            raise NotTested("the server does not answer methods that it lacks; see rpc-unknown-method") from None

    @probe
    async def walk(self, method: str) -> Listing:
        return await self.walk_again(method)

    async def walk_again(self, method: str) -> Listing:
        async with self.turn() as connection:
            return await connection.walk(method)

    async def listing(self, method: str) -> Listing:
        """A list that is declared and served."""
        self.require(method.partition("/")[0])
        listing = await self.walk(method)
        if not listing.pages[0].required().has_result:
            raise NotTested(f"{method} got {listing.pages[0].describe()}; see caps-served")
        return listing

    async def items(self, method: str) -> list[JsonObject]:
        """There is at least one."""
        if items := (await self.listing(method)).items:
            return items
        raise NotTested(f"{method} lists nothing, so there is nothing to judge")

    async def served_listings(self) -> dict[str, Listing]:
        served = {}
        for method in LISTS:
            with suppress(NotApplicable, NotTested):
                served[method] = await (templates(self) if "templates" in method else self.listing(method))
        return served


async def templates(era: Era) -> Listing:
    era.require("resources")
    await era.require_refusals()
    return await era.listing("resources/templates/list")


def per_era(
    since: str = LEGACY[-1], until: str = MODERN
) -> Callable[[Callable[[Era], Awaitable[Outcome | str]]], Judge]:
    """Make a judge of one era into a check of every era whose revision has the rule."""

    def decorate(judge: Callable[[Era], Awaitable[Outcome | str]]) -> Judge:
        @wraps(judge)
        async def in_each(session: Session) -> Outcome:
            cases = await each(await session.eras(since, until), judge)
            outcome = cases.conclude()
            if outcome.status in (Status.FAIL, Status.WARN):
                revision = next(name for name, case in cases.outcomes if case.evidence == outcome.evidence)
                outcome.evidence += f" (in {revision})"
            return outcome

        return in_each

    return decorate


in_legacy = per_era(until=LEGACY[0])
in_modern = per_era(since=MODERN)


def without(message: JsonObject, *path: str) -> JsonObject:
    """A copy that lacks the member at `path`."""
    kept = {name: value for name, value in message.items() if name != path[0]}
    return kept | {path[0]: without(message[path[0]], *path[1:])} if path[1:] else kept
