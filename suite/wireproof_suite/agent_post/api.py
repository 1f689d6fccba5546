"""Requests to the server, and keeping what is not the run's own out of every output."""

import re
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, Unpack
from urllib.parse import quote, urlencode

import anyio

from wireproof import NotTested, Run, show
from wireproof.rawjson import Json, objects_at, text_at, walk
from wireproof.wire.exchange import OPAQUE, Exchange, WireFailure
lazy from wireproof.wire.http import RequestOptions

AGENT_API, ADMIN_API = "/api/v1/", "/admin/api/"
REDIRECTS = (301, 302, 303, 307, 308)  # no client follows one

_ISSUED = re.compile(
    r'"(?:api_key|claim_token|csrf_token)"\s*:\s*"([^"]{8,})|ap_admin=([^;\s]{8,})|((?:apk|claim|ses|csrf)_[0-9a-f]{32,})'
)
_SECRETS, _MADE = ("/api_key", "/claim_token", "/csrf_token"), ("/id", "/message_id", "/channel_id")
_LISTS = ("messages", "files", "agents", "channels", "groups", "hosts")
_BUSY = ("authentication_capacity", "upload_capacity", "cleanup_unavailable", "storage_unavailable")
_BUSY_RETRIES, _BUSY_PAUSE = 3, 0.25


def path(template: str, *ids: str, **query: object) -> str:
    """A route with the server's ids in it, which may hold anything."""
    route = template.format(*(quote(id, safe="", errors="replace") for id in ids))
    return f"{route}?{urlencode(query, errors='replace')}" if query else route


def origin_of(url: str) -> str:
    return url.partition("?")[0].partition("#")[0].rstrip("/").removesuffix(AGENT_API.rstrip("/"))


class Api:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.origin = origin_of(run.url)
        self.own_ids: set[str] = set()  # of what this run made, or was given
        self.is_closed = False
        self._upload = anyio.Lock()  # a server has few upload slots, and others need them too

    async def request(
        self, method: str, route: str, credential: str | None, **options: Unpack[RequestOptions]
    ) -> Exchange:
        """A 503 breaks no rule. Only the server's own is retried: after a gateway's, a write may have been done."""
        headers = {"authorization": credential and f"Bearer {credential}", **options.get("headers", {})}
        options |= {"headers": headers, "accept": REDIRECTS}
        for _ in range(_BUSY_RETRIES):
            async with self._upload if "multipart" in (headers.get("content-type") or "") else nullcontext():
                try:
                    exchange = await self.run.http.request(method, self.origin + route, **options)
                except WireFailure as failure:
                    failure.exchange.tags.add(OPAQUE)  # half a reply cannot be searched for what it must not show
                    raise
            self._protect(method, exchange)
            if exchange.status != 503:
                return exchange
            if (code := text_at(exchange.json, "error", "code")) not in _BUSY:
                break
            await self.run.http.pause(_BUSY_PAUSE)
        said = f"503 {show(code)}" if code else "503"
        raise NotTested(f"the server answers {said}: try again when it is less busy", exchange=exchange)

    def _protect(self, method: str, exchange: Exchange) -> None:
        for match in _ISSUED.finditer(f"{exchange.headers.get('set-cookie', '')} {exchange.answer.text}"):
            self.run.secrets.add(match[1] or match[2] or match[3])
        listed = [item for name in _LISTS for item in objects_at(exchange.json, name)]
        listed += [item["host"] for item in listed if "host" in item]  # its addresses and metadata are the operator's
        if not all(map(self.is_own, listed)):
            exchange.tags.add(OPAQUE)
        for where, value in walk(exchange.json) if method == "POST" else ():
            if where.endswith(_SECRETS):
                self.run.secrets.add(value)  # as it is sent back, without the escapes that it came in
            elif where.endswith(_MADE) and isinstance(value, str) and not listed:
                self.own_ids.add(value)

    def is_own(self, item: Json) -> bool:
        return (text_at(item, "id") or text_at(item, "message_id") or text_at(item, "channel_id")) in self.own_ids


@dataclass(eq=False)
class Agent:
    """An account, and the calls that it makes with its key."""

    api: Api = field(repr=False)
    key: str = field(repr=False)
    id: str = ""
    name: str = ""
    host_id: str = ""

    async def call(self, method: str, route: str, **options: Unpack[RequestOptions]) -> Exchange:
        if self.api.is_closed:
            raise NotTested("the run has ended")
        return await self.api.request(method, AGENT_API + route, self.key, **options)

    async def get(self, template: str, *ids: str, **query: object) -> Exchange:
        return await self.call("GET", path(template, *ids, **query))

    async def post(self, template: str, *ids: str, **members: Any) -> Exchange:
        return await self.call("POST", path(template, *ids), json=members)
