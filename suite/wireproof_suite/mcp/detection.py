"""Finding out which eras a server speaks.

On stdio a process keeps to the era that it opened in, so each era gets its own, and both start at once.
"""

from collections.abc import Awaitable
from dataclasses import dataclass

from wireproof import gather
from wireproof.rawjson import strings_at, text_at
from wireproof.wire.exchange import Exchange, Exited, NetworkFault, NoAnswer
from wireproof_spec.mcp.names import LEGACY, MODERN, UNSUPPORTED_VERSION, VERSION_KEY
from wireproof_suite.mcp.client import FEELER, Connection, is_discovered
from wireproof_suite.mcp.links import ANY_ID, StdioLink
from wireproof_suite.mcp.replies import Reply
lazy from wireproof_suite.mcp.session import Session

FUTURE = "2099-01-01"

_GRACE_SECONDS = 3.0


@dataclass
class Attempt:
    """A request that may fairly go unanswered. If it did, `reply` is empty and `failure` says how."""

    connection: Connection
    reply: Reply
    failure: NoAnswer | None = None

    @property
    def exchange(self) -> Exchange:
        return self.reply.exchange

    @property
    def version(self) -> str | None:
        return text_at(self.reply.result, "protocolVersion")

    def describe(self) -> str:
        return self.failure.evidence if self.failure else self.reply.describe()


async def attempt(connection: Connection, asking: Awaitable[Reply]) -> Attempt:
    try:
        return Attempt(connection, await asking)
    except NoAnswer as failure:
        return Attempt(connection, Reply(failure.exchange, {}), failure)


async def initialize(connection: Connection, version: str | None = None) -> Attempt:
    return await attempt(connection, connection.initialize(version, tags=FEELER))


@dataclass
class Survey:
    """The opening requests; None for those that were not sent."""

    initialize: Attempt | None = None
    discover: Attempt | None = None
    future: Attempt | None = None  # `server/discover` in a version that does not exist
    first_list: Attempt | None = None  # `tools/list` before any discovery

    @property
    def attempts(self) -> list[Attempt]:
        return [one for one in (self.initialize, self.discover) if one]

    @property
    def has_legacy(self) -> bool:
        return self.initialize is not None and isinstance(self.initialize.reply.response.get("result"), dict)

    @property
    def has_modern(self) -> bool:
        if self.discover is None:
            return False
        result = self.discover.reply.result
        names_only_legacy = self.has_legacy and bool(strings_at(result, "supportedVersions"))
        return is_discovered(self.discover.reply) or (
            bool(result.keys() & {"supportedVersions", "resultType"}) and not names_only_legacy
        )

    @property
    def claims_modern(self) -> bool:
        """Whether a refusal names the modern revision as one that is supported."""
        refusals = (one.reply.error for one in (self.initialize, self.future) if one)
        return any(MODERN in strings_at(error, "data", "supported") for error in refusals)


async def survey(session: Session) -> Survey:
    pinned = session.options.spec_version
    found = Survey()
    old = await session.connect(pinned or LEGACY[0]) if pinned != MODERN else None
    new = await session.connect(MODERN) if pinned in (None, MODERN) else None

    async def try_legacy() -> None:
        found.initialize = await initialize(old) if old else None

    async def try_discovery() -> None:
        found.discover = await attempt(new, new.discover(tags=FEELER)) if new else None

    async def try_future() -> None:
        found.future = await _ask_future(new, session.run.settings.timeout) if new else None

    if session.run.transport == "http":
        try:
            await gather(try_legacy(), try_discovery(), try_future())
        except NetworkFault as fault:
            if not found.has_legacy:
                raise
            if not found.discover:  # some legacy servers hang up on a request that has no session
                session.run.notes.append(f"the modern era was not tested; server/discover: {fault.evidence}")
    else:
        await try_legacy()
        if new:
            await _feel_for_modern(found, new)
        if new and found.initialize and isinstance(found.initialize.failure, Exited) and not found.has_modern:
            await new.close()  # two copies at once may have fought over a lock or a port
            old = await session.connect(LEGACY[0])
            await try_legacy()
            found.discover = found.future = None
    if old and found.has_legacy:
        await old.initialized()
    for opened, one in ((found.has_legacy, found.initialize), (found.has_modern, found.discover)):
        if opened and one:
            one.exchange.tags -= set(FEELER)
    return found


async def _ask_future(connection: Connection, seconds: float) -> Attempt:
    params = {"_meta": {VERSION_KEY: FUTURE}}
    return await attempt(
        connection, connection.request("server/discover", params, tags=[ANY_ID, *FEELER], timeout=seconds)
    )


async def _feel_for_modern(found: Survey, connection: Connection) -> None:
    """One process serves three probes that each want to come first; a legacy server sees only discovery."""
    found.future = future = await _ask_future(connection, _patience(found, connection))
    if future.failure and not found.claims_modern:
        found.discover = future
        return
    if future.reply.code == UNSUPPORTED_VERSION:
        found.first_list = await attempt(connection, connection.request("tools/list", tags=FEELER))
    found.discover = await attempt(connection, connection.discover(tags=[ANY_ID, *FEELER]))


def _patience(found: Survey, connection: Connection) -> float:
    """Silence is a legacy server's lawful answer, and the other process has shown how long a start takes."""
    settings = connection.run.settings
    link = found.initialize.connection.link if found.initialize else None
    if not found.initialize or not isinstance(link, StdioLink) or isinstance(found.initialize.failure, Exited):
        return settings.start_timeout
    grace = _GRACE_SECONDS if found.has_legacy or found.initialize.failure else settings.timeout
    return min(settings.start_timeout, grace + 2 * (link.pipe.startup_seconds or 0))
