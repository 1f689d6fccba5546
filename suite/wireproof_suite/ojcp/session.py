"""A careers site as the checks see it: its manifest, its MCP connection, and the jobs that it lists."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from typing import Unpack
from urllib.parse import urlsplit

from wireproof import Allow, NotApplicable, NotTested, Owner, Run, Untestable, __version__, gather, limits, probe, show
from wireproof.rawjson import Json, JsonObject, dig, is_integer, list_at, strings_at, text_at, walk
from wireproof.wire.exchange import Exchange, WireFailure
from wireproof.wire.http import RequestOptions
from wireproof.wire.origins import is_loopback, origin_of
from wireproof_spec.mcp.names import LEGACY, MODERN
from wireproof_spec.ojcp.vocabulary import MANIFEST_PATH, RATE_LIMITED
from wireproof_suite.mcp import client
from wireproof_suite.mcp.client import Connection, CredentialsNeeded, Listing, NotOpened
from wireproof_suite.ojcp.answers import Answer
from wireproof_suite.ojcp.options import Options
from wireproof_suite.ojcp.pacing import Pace
from wireproof_suite.ojcp.signing import Key, Signer

AGENT_ID = "test.wireproof.conformance"
PAGE_LIMIT = 50

_PAGES_AT_ONCE = 4
_FALLBACK_QUERIES = ("", "manager", "assistant", "specialist", "a", "*")


class Session:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.options: Options = run.options
        self.answers: list[Answer] = []
        self.mcp: Connection | None = None
        for place, value in walk(self.options.keyring):
            if place.endswith(("/d", "/p", "/q")):
                run.secrets.add(value)

    def _manifest_urls(self) -> list[str]:
        """The user may name the site, the manifest itself, or any page: the last place tried is the origin's own."""
        parts = urlsplit(self.run.url)
        folders = [parts.path.removesuffix(MANIFEST_PATH).rstrip("/")]
        folders += [""] if folders[0] and not parts.path.endswith(MANIFEST_PATH) else []
        return [parts._replace(path=folder + MANIFEST_PATH, fragment="").geturl() for folder in folders]

    @probe
    async def discovery(self) -> Exchange:
        for url in self._manifest_urls():
            exchange = await self.run.http.request("GET", url, headers={"accept": "application/json"})
            if exchange.status in (401, 403) or (exchange.status // 100 == 2 and exchange.object):
                break
        if exchange.status in (401, 403):
            raise Untestable(CredentialsNeeded(exchange).evidence, exchange=exchange)
        self.run.provider_name = text_at(exchange.json, "provider", "name")
        self.run.revisions = list(filter(None, [text_at(exchange.json, "ojcp_version")]))
        return exchange

    async def manifest(self) -> JsonObject:
        exchange = await self.discovery()
        if exchange.status // 100 != 2 or not isinstance(exchange.json, dict):
            raise NotTested("there is no manifest to go by: see manifest-fetch")
        return exchange.object

    async def signature_contexts(self) -> list[str]:
        return strings_at(await self.manifest(), "auth", "agent_signatures", "required_for")

    async def require_tool(self, tool: str) -> None:
        manifest = await self.manifest()
        if isinstance(manifest.get("tools"), list) and tool not in strings_at(manifest, "tools"):
            raise NotApplicable(f"the manifest does not declare {tool}")
        listing = await self.listing()
        if listing.items and not listing.stopped and not any(one.get("name") == tool for one in listing.items):
            raise NotTested(f"the MCP endpoint does not list {tool}: see declared-tools-exist")

    async def endpoint(self) -> str:
        manifest = await self.manifest()
        if self.options.mcp_endpoint:
            self.run.http.trust(self.options.mcp_endpoint)
        url = self.options.mcp_endpoint or text_at(manifest, "mcp_endpoint")
        if not url or origin_of(url) is None:
            raise NotTested(
                "the manifest has no usable mcp_endpoint, and REST has no portable probe: pass --mcp-endpoint"
            )
        return url

    async def is_endpoint_named(self) -> bool:
        url, home = await self.endpoint(), self.run.url
        return (
            bool(self.options.mcp_endpoint)
            or origin_of(url) == origin_of(home)
            or (is_loopback(url) and is_loopback(home))
        )

    async def require(self, level: Allow) -> None:
        """Leave to do more than read covers what the user named: a staging site's manifest may point to production."""
        self.run.require(level)
        if not await self.is_endpoint_named():
            url = show(await self.endpoint())
            raise NotTested(
                f"the manifest points to {url}, on another origin: name it with --mcp-endpoint if it may be used"
            )

    @probe
    async def pace(self) -> Pace:
        return Pace(self.run, await self.manifest())

    async def request(self, method: str, url: str, **options: Unpack[RequestOptions]) -> Exchange:
        """Plain HTTP, within the declared rate."""
        async with (await self.pace()).turn():
            return await self.run.http.request(method, url, **options)

    @probe
    async def connection(self) -> Connection:
        """Careers sites speak the legacy handshake, so trying it first saves a round trip."""
        link = await client.new_link(self.run, await self.endpoint())
        headers = self.run.headers if self.options.mcp_endpoint else {}  # the user named that origin too
        mcp, pace = Connection(self.run, link, LEGACY[0], headers=headers), await self.pace()
        async with pace.turn():
            reply = await mcp.initialize()
        if reply.needs_credentials:
            hint = "" if await self.is_endpoint_named() else ", and name this other origin with --mcp-endpoint"
            raise Untestable(CredentialsNeeded(reply.exchange).evidence + hint, exchange=reply.exchange)
        if reply.code == RATE_LIMITED:
            raise NotTested("initialize was throttled: try later", exchange=reply.exchange, owner=Owner.NETWORK)
        async with pace.turn():
            if reply.has_result:
                await mcp.initialized()
            else:
                mcp = Connection(self.run, link, MODERN, headers=headers)
                if not client.is_discovered(await mcp.discover(tags=client.FEELER)):
                    raise NotOpened(reply)
        self.mcp, self.run.provider_version = mcp, text_at(mcp.server_info, "version")
        return mcp

    @probe
    async def listing(self) -> Listing:
        mcp = await self.connection()
        async with (await self.pace()).turn():
            return await mcp.list_tools()

    @cached_property
    def signers(self) -> list[Signer]:
        return [
            Signer(one["agent_id"], one["origin"], Key(one["key"])) for one in list_at(self.options.keyring, "agents")
        ]

    def declaration(self, agent_id: str = AGENT_ID, *, applying: bool = False) -> JsonObject:
        consent = {"user_consent_token": self.options.consent_token} if applying and self.options.consent_token else {}
        return {
            "agent_id": agent_id,
            "agent_version": __version__,
            "acting_on_behalf_of": "autonomous_workflow",
            **consent,
        }

    async def send(
        self, tool: str, arguments: JsonObject, signer: Signer | None = None, **options: Unpack[client.Options]
    ) -> Answer:
        """One call, at once, whatever the rate."""
        mcp, url = await self.connection(), await self.endpoint()
        options["accept"] = (429,)
        if signer:
            arguments = {"agent_declaration": self.declaration(signer.agent_id), **arguments}
            options["sign"] = lambda body, headers: signer.headers(self.run, url, body)
        answer = Answer(tool, arguments, await mcp.call_tool(tool, arguments, **options), signer is not None)
        self.run.secrets.add(dig(answer.content, "session_token"))
        self.answers.append(answer)
        return answer

    async def call(
        self, tool: str, arguments: JsonObject, signer: Signer | None = None, **options: Unpack[client.Options]
    ) -> Answer:
        """A call within the declared rate, which waits when it is told to."""
        await self.connection()
        if tool != "search_jobs":
            await self.require_tool(tool)
        for retries_left in reversed(range(limits.THROTTLE_RETRIES + 1)):
            async with (await self.pace()).turn():
                answer = await self.send(tool, arguments, signer, **options)
            if not answer.is_throttled:
                return answer
            if not retries_left or answer.retry_after > limits.RETRY_AFTER_SECONDS:
                break
            await self.run.http.pause(answer.retry_after)
        raise NotTested(
            f"{tool} was throttled: try later, or with fewer checks", exchange=answer.exchange, owner=Owner.NETWORK
        )

    def traffic(self) -> list[Answer]:
        """Every call so far, in probe order."""
        return sorted(self.answers, key=lambda answer: answer.exchange.rank)

    @probe
    async def plain_search(self, query: str) -> Answer:
        return await self.call("search_jobs", {"query": query})

    async def first_search(self) -> Answer:
        return await self.plain_search((*self.options.query, "engineer")[0])

    @probe
    async def sample(self) -> Answer:
        """The first search that finds a job, or else the first one made."""
        first = await self.first_search()
        if list_at(first.payload, "jobs") or not first.payload:
            return first
        name = text_at(await self.manifest(), "provider", "name") or ""
        queries = dict.fromkeys([*self.options.query, "engineer", *_FALLBACK_QUERIES, *name.split()[:1]])
        for query in queries:
            with suppress(WireFailure):
                if (found := await self.plain_search(query)).jobs:
                    return found
        return first

    async def search(self, signer: Signer | None = None, **arguments: Json) -> Answer:
        """The sample's search again, with more arguments."""
        sample = await self.sample()
        sample.served()
        return await self.call("search_jobs", sample.arguments | arguments, signer)

    async def first_page(self) -> Answer:
        """The sample. Raises NotTested if it has no job."""
        sample = await self.sample()
        if not list_at(sample.served(), "jobs"):
            asked = show(sample.arguments["query"])
            raise NotTested(
                f"no job came back for {asked} or the fallbacks: pass --query with a search that finds some"
            )
        return sample

    @probe
    async def pages(self) -> list[Answer]:
        """The first page and those after it, asked for a few at a time."""
        pages = [await self.first_page()]
        offset, total = len(list_at(pages[0].payload, "jobs")), pages[0].payload.get("total_results")
        seen, end = set(pages[0].job_ids), min(total, self.options.max_jobs) if is_integer(total) else 0
        size = PAGE_LIMIT
        ahead: dict[int, Answer] = {}
        while offset < end and len(pages) < limits.PAGES:
            if offset not in ahead:  # as also when the site gave fewer than was expected
                offsets = range(offset, end, size)[:_PAGES_AT_ONCE]
                ahead = dict(zip(offsets, await gather(*map(self._page_at, offsets)), strict=True))
            page = ahead[offset]
            if seen.issuperset(page.job_ids):
                break
            pages.append(page)
            seen.update(page.job_ids)
            offset += (size := len(list_at(page.payload, "jobs")))
        return pages

    async def _page_at(self, offset: int) -> Answer:
        limit = min(PAGE_LIMIT, self.options.max_jobs - offset)
        return await self.search(pagination={"limit": limit, "offset": offset})

    async def summaries(self) -> dict[str, JsonObject]:
        found = {id: job for page in await self.pages() for job in page.jobs if (id := text_at(job, "ojcp_id"))}
        if not found:
            raise NotTested("no job has an ojcp_id: see search-jobs-valid-schema")
        return found

    async def some_job_id(self) -> str:
        return next(iter((await self.first_page()).job_ids or await self.summaries()))

    @probe
    async def details(self) -> list[Answer]:
        """Of jobs spread evenly over the results."""
        await self.require_tool("get_job_detail")
        ids = list(await self.summaries())
        wanted = min(len(ids), self.options.max_details)
        chosen = [ids[index * len(ids) // wanted] for index in range(wanted)]
        return await gather(*(self.call("get_job_detail", {"job_id": id}) for id in chosen))

    async def all_jobs(self) -> list[tuple[JsonObject, Answer]]:
        """Every summary, and every detail that can be had, each with the answer that held it."""
        answers = list(await self.pages())
        with suppress(NotApplicable, NotTested):
            answers += await self.details()
        if not (jobs := [(job, answer) for answer in answers for job in answer.jobs]):
            raise NotTested("no job is an object: see search-jobs-valid-schema")
        return jobs

    def unknown_id(self) -> str:
        """Shaped as a UUID, which a provider that checks the form of its ids is most likely to take."""
        return "-".join(
            [self.run.token(8), self.run.token(4), f"4{self.run.token(3)}", f"8{self.run.token(3)}", self.run.token(12)]
        )


@asynccontextmanager
async def open_session(run: Run) -> AsyncIterator[Session]:
    session = Session(run)
    yield session
    if session.mcp and session.mcp.session_id:
        async with (await session.pace()).turn():
            await session.mcp.close()
