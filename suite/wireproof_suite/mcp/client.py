"""An MCP client that hides nothing. The suites of protocols that ride on MCP use it too."""

import base64
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Unpack

from wireproof import NotTested, Run, __version__, limits
from wireproof.rawjson import Json, JsonObject, dig, object_at, strings_at, text_at
from wireproof.wire.exchange import MALFORMED, MAY_GO_UNANSWERED, NoAnswer, WireFailure
from wireproof_spec.mcp import names
from wireproof_spec.mcp.names import LEGACY, MODERN
from wireproof_suite.mcp.links import ANY_ID, HttpLink, Link, Options, StdioLink
from wireproof_suite.mcp.replies import CredentialsNeeded, Listing, Reply

__all__ = ["Connection", "CredentialsNeeded", "Listing", "NotOpened", "Options", "Reply", "connect"]

CLIENT = {"name": "wireproof", "version": __version__}
FEELER = (MALFORMED, MAY_GO_UNANSWERED)  # tags for a request that the server's era may not have


class NotOpened(NotTested):
    """The server answered the opening request, but not with a result."""

    def __init__(self, reply: Reply) -> None:
        super().__init__(f"{reply.method} got {reply.describe()}, so no MCP session opened", exchange=reply.exchange)
        self.reply = reply


class Connection:
    """One revision on one link. `defaults` apply to every request; headers and tags add to a request's own."""

    def __init__(self, run: Run, link: Link, revision: str, **defaults: Unpack[Options]) -> None:
        self.run = run
        self.link = link
        self.revision = revision
        self.defaults = defaults
        self.opening: Reply | None = None
        self.greeting: Reply | None = None  # to `notifications/initialized`
        self.early_lines = 0  # printed before that
        self.farewell: Reply | None = None  # to DELETE
        self.input_schemas: dict[str, Json] = {}
        link.answers_requests = not self.is_modern

    @property
    def is_modern(self) -> bool:
        return self.revision == MODERN

    @property
    def capabilities(self) -> JsonObject:
        return object_at(self.opening.result, "capabilities") if self.opening else {}

    @property
    def server_info(self) -> JsonObject:
        result = self.opening.result if self.opening else {}
        return object_at(result, "_meta", names.SERVER_KEY) or object_at(result, "serverInfo")

    @property
    def session_id(self) -> str | None:
        return self.link.headers.get("Mcp-Session-Id") if isinstance(self.link, HttpLink) else None

    async def open(self) -> Connection:
        reply = await (self.discover(tags=[ANY_ID]) if self.is_modern else self.initialize())
        if not reply.has_result:
            raise CredentialsNeeded(reply.exchange) if reply.needs_credentials else NotOpened(reply)
        if not self.is_modern:
            await self.initialized()
        return self

    async def discover(self, **options: Unpack[Options]) -> Reply:
        self.opening = await self.request("server/discover", **options)
        return self.opening

    async def initialize(self, version: str | None = None, **options: Unpack[Options]) -> Reply:
        """The first half of the handshake. The connection takes on the revision that comes back, if it is known."""
        options["tags"] = [ANY_ID, *options.get("tags", ())]
        self.opening = reply = await self.request("initialize", hello(version or self.revision), **options)
        answered = text_at(reply.result, "protocolVersion")
        if answered in LEGACY:
            self.revision = answered
        if isinstance(self.link, HttpLink) and reply.has_result:
            if session_id := reply.exchange.headers.get("mcp-session-id"):
                self.link.headers["Mcp-Session-Id"] = session_id
                if len(session_id) >= 16:  # a shorter one would blank out ordinary text
                    self.run.secrets.add(session_id)
            if self.revision >= "2025-06-18":
                self.link.headers["MCP-Protocol-Version"] = self.revision
        return reply

    async def initialized(self) -> None:
        if isinstance(self.link, StdioLink):
            self.early_lines = len(self.link.pipe.lines)
        self.greeting = await self.notify("notifications/initialized")

    def message(self, method: str, params: JsonObject | None = None) -> JsonObject:
        """A request with a new id; in the modern era, with the `_meta` that it needs under any that is given."""
        message = {"jsonrpc": "2.0", "id": 100 + self.run.random.getrandbits(30), "method": method}
        if self.is_modern:
            meta = {names.VERSION_KEY: MODERN, names.CAPABILITIES_KEY: {}, names.CLIENT_KEY: CLIENT}
            params = {**(params or {}), "_meta": meta | object_at(params, "_meta")}
        return message if params is None else message | {"params": params}

    async def send(self, message: JsonObject, body: bytes | None = None, **options: Unpack[Options]) -> Reply:
        """Send a message as it is, or `body` in its place. Raises a WireFailure if nothing comes back."""
        return await self.link.send(message, self.options_for(message, options), body)

    async def request(self, method: str, params: JsonObject | None = None, **options: Unpack[Options]) -> Reply:
        return await self.send(self.message(method, params), **options)

    async def notify(self, method: str, params: JsonObject | None = None, **options: Unpack[Options]) -> Reply:
        return await self.send(
            {"jsonrpc": "2.0", "method": method, **({"params": params} if params else {})}, **options
        )

    async def call_tool(self, name: str, arguments: Json, **options: Unpack[Options]) -> Reply:
        return await self.request("tools/call", {"name": name, "arguments": arguments}, **options)

    async def list_tools(self, **options: Unpack[Options]) -> Listing:
        return await self.walk("tools/list", **options)

    async def walk(self, method: str, **options: Unpack[Options]) -> Listing:
        """Every page of a list."""
        listing = Listing(names.LISTS[method], [await self.request(method, **options)])
        followed: dict[str, list[Json]] = {}
        while (cursor := text_at(listing.pages[-1].result, "nextCursor")) is not None:
            # A cursor may stand for a position that the server keeps, so only the same page again is a loop.
            items = listing.items_of(listing.pages[-1])
            if followed.get(cursor) == items or len(listing.pages) >= limits.PAGES:
                listing.stopped = "loop" if followed.get(cursor) == items else "limit"
                break
            followed[cursor] = items
            listing.pages.append(await self.request(method, {"cursor": cursor}, **options))
        if not listing.pages[-1].has_result:
            listing.stopped = "error"
        if method == "tools/list":
            self.input_schemas |= {str(tool.get("name")): tool.get("inputSchema") for tool in listing.items}
        return listing

    async def close(self) -> None:
        """End the HTTP session, if there is one; or the program."""
        if isinstance(self.link, StdioLink):
            await self.link.pipe.close()
        elif self.session_id and not self.farewell:
            with suppress(WireFailure):
                self.farewell = await self.link.call("DELETE", self.options_for({}, {"tags": [MAY_GO_UNANSWERED]}))

    def options_for(self, message: JsonObject, options: Options) -> Options:
        mirrored = dict(self._mirrored(message)) if self.is_modern and isinstance(self.link, HttpLink) else {}
        layers = (mirrored, self.defaults.get("headers", {}), options.get("headers", {}))
        headers = {name.lower(): (name, value) for layer in layers for name, value in layer.items()}
        tags = [*self.defaults.get("tags", ()), *options.get("tags", ())]
        return {**self.defaults, **options, "headers": dict(headers.values()), "tags": tags}

    def _mirrored(self, message: JsonObject) -> Iterator[tuple[str, str]]:
        yield "MCP-Protocol-Version", text_at(message, "params", "_meta", names.VERSION_KEY) or MODERN
        if method := text_at(message, "method"):
            yield "Mcp-Method", method
            if (name := text_at(message, "params", names.NAMED_BY.get(method, ""))) is not None:
                yield "Mcp-Name", header_text(name)
                if method == "tools/call":
                    yield from parameter_headers(self.input_schemas.get(name), dig(message, "params", "arguments"))


def hello(version: str) -> JsonObject:
    return {"protocolVersion": version, "capabilities": {}, "clientInfo": CLIENT}


def parameter_headers(schema: Json, value: Json) -> Iterator[tuple[str, str]]:
    """The `Mcp-Param-*` headers that a tool's schema asks for."""
    name = text_at(schema, "x-mcp-header")
    if name and isinstance(value, str | int | float):
        yield f"Mcp-Param-{name}", header_text(value if isinstance(value, str) else json.dumps(value))
    for member, subschema in object_at(schema, "properties").items():
        yield from parameter_headers(subschema, dig(value, member))


def header_text(text: str) -> str:
    is_plain = text.isascii() and text.isprintable() and text == text.strip() and not text.startswith("=?base64?")
    return text if is_plain else wrapped(text)


def wrapped(text: str) -> str:
    return f"=?base64?{base64.b64encode(text.encode(errors='replace')).decode()}?="


def is_discovered(reply: Reply) -> bool:
    return MODERN in strings_at(reply.result, "supportedVersions")


async def new_link(run: Run, url: str | None = None) -> Link:
    if url or run.transport == "http":
        return HttpLink(run, url or run.url)
    return await StdioLink.launch(run)


async def connect(
    run: Run, url: str | None = None, *, revision: str | None = None, **defaults: Unpack[Options]
) -> Connection:
    """Open a connection to `url`, or else to the run's target. With no revision, the modern era is tried first.

    Raises CredentialsNeeded, NotOpened or a WireFailure, which are all NotTested.
    """
    connection = Connection(run, await new_link(run, url), revision or MODERN, **defaults)
    if revision is None:
        with suppress(NoAnswer):
            if is_discovered(await connection.discover(tags=[ANY_ID, *FEELER])):
                return connection
        await connection.close()
        return await connect(run, url, revision=LEGACY[0], **defaults)
    return await connection.open()
