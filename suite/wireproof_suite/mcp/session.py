"""Every connection of a run, and the eras that they found."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from typing import Unpack

from wireproof import NotApplicable, NotTested, Run, Untestable, gather, probe, show
from wireproof.rawjson import strings_at, text_at
from wireproof.wire.exchange import WireFailure
from wireproof_spec.mcp.names import LEGACY, MODERN
from wireproof_suite.mcp import detection, links
from wireproof_suite.mcp.client import FEELER, Connection, CredentialsNeeded, new_link
from wireproof_suite.mcp.era import Era
from wireproof_suite.mcp.links import SSE, HttpLink
from wireproof_suite.mcp.options import Options
from wireproof_suite.mcp.sse import EventReader
from wireproof_suite.mcp.traffic import Said, heard_on

_FIRST_EVENT_SECONDS = 3.0


class Session:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.options: Options = run.options
        self.connections: list[Connection] = []

    async def connect(self, revision: str, **defaults: Unpack[links.Options]) -> Connection:
        """A new connection, on which nothing has been said."""
        connection = Connection(self.run, await new_link(self.run), revision, **defaults)
        self.connections.append(connection)
        return connection

    async def open(self, revision: str) -> Connection:
        return await (await self.connect(revision)).open()

    @probe
    async def survey(self) -> detection.Survey:
        return await detection.survey(self)

    @probe
    async def served_eras(self) -> list[Era]:
        """Newest first. Empty if the server is at fault for opening neither."""
        found = await self.survey()
        opened = ((found.has_modern, found.discover), (found.has_legacy, found.initialize))
        eras = [Era(self, one.connection) for is_open, one in opened if is_open and one]
        self._require_pinned(found)
        if not eras:
            await self._explain_refusal(found)
        for one in found.attempts:
            if one.reply.needs_credentials:
                self.run.notes.append(f"{one.reply.method} got HTTP {one.reply.status}, so its era was not tested")
        self.run.revisions = [era.revision for era in eras]
        for era in eras:
            self.run.provider_name = text_at(era.connection.server_info, "name") or self.run.provider_name
            self.run.provider_version = text_at(era.connection.server_info, "version") or self.run.provider_version
        return eras

    async def eras(self, since: str = LEGACY[-1], until: str = MODERN) -> list[Era]:
        """Those whose revision is in the range. There is at least one."""
        served = await self.served_eras()
        if not served:
            raise NotTested("no session opened; see handshake")
        if eras := [era for era in served if since <= era.revision <= until]:
            return eras
        span = since if since == until else f"{since} to {until}"
        raise NotApplicable(f"this is a rule of {span}, and the run speaks {' and '.join(map(repr, served))}")

    async def is_modern_only(self) -> bool:
        found = await self.survey()
        is_refused = found.initialize is not None and not found.initialize.reply.needs_credentials
        return found.has_modern and is_refused and not found.has_legacy

    @cached_property
    def traffic(self) -> list[Said]:
        """Every JSON-RPC message that the server sent. For watch checks only."""
        return [said for connection in self.in_order() for said in heard_on(connection)]

    def in_order(self) -> list[Connection]:
        used = [connection for connection in self.connections if connection.link.replies]
        return sorted(used, key=lambda connection: connection.link.replies[0].exchange.rank)

    async def heard(self, since: str = LEGACY[-1], until: str = MODERN) -> list[Said]:
        """The part of the traffic that was in an era of the range."""
        kinds = {era.is_modern for era in await self.eras(since, until)}
        return [said for said in self.traffic if said.connection.is_modern in kinds]

    def _require_pinned(self, found: detection.Survey) -> None:
        pinned = self.options.spec_version
        if not pinned or found.has_modern:
            return
        (opening,) = found.attempts
        offered = [opening.version] if opening.version else strings_at(opening.reply.error, "data", "supported")
        is_refused = opening.reply.has_error or pinned == MODERN
        if pinned not in offered and (offered or is_refused) and not opening.reply.needs_credentials:
            instead = f"it offers {show(offered)}" if offered else f"the opening request got {opening.describe()}"
            raise Untestable(f"the server does not serve {pinned}: {instead}; change or drop --spec-version")

    async def _explain_refusal(self, found: detection.Survey) -> None:
        """Raise if the URL is not ours to judge."""
        for one in found.attempts:
            if one.reply.needs_credentials:
                raise CredentialsNeeded(one.exchange)
        reply = found.attempts[0].reply
        if not reply.status or reply.status >= 500 or any(one.failure for one in found.attempts):
            return
        if reply.status >= 400 and await self._is_old_transport():
            raise Untestable(
                "this is an HTTP+SSE endpoint, the deprecated transport of 2024-11-05, which Wireproof does not test: "
                "give the server's Streamable HTTP URL (often /mcp), or its stdio command"
            )
        if not any(one.reply.response for one in found.attempts):
            kind = reply.exchange.answer.media_type or "no content type"
            raise Untestable(f"the URL answered HTTP {reply.status} with {kind}, which is not an MCP server's reply")

    async def _is_old_transport(self) -> bool:
        link = HttpLink(self.run, self.run.url)
        options: links.Options = {"tags": FEELER, "timeout": min(self.run.settings.timeout, _FIRST_EVENT_SECONDS)}
        with suppress(WireFailure):
            async with link.open("GET", {}, options) as (reply, stream):
                if stream.exchange.answer.media_type == SSE:
                    await link.read_events(reply, stream, EventReader(), lambda: bool(reply.events), options)
                return any(event.name == "endpoint" for event in reply.events[:1])
        return False


@asynccontextmanager
async def open_session(run: Run) -> AsyncIterator[Session]:
    session = Session(run)
    yield session
    if run.transport == "http":
        await gather(*(connection.close() for connection in session.in_order() if connection.session_id))
