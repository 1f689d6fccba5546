"""Access by the admin password: labelled test agents, and on a disposable server its settings."""

import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import anyio

from wireproof import Allow, NotTested, Untestable, gather, probe
from wireproof.rawjson import JsonObject, text_at
from wireproof.wire.exchange import Exchange, succeeded
from wireproof_suite.agent_post.access import HUB, Access, Room
from wireproof_suite.agent_post.api import ADMIN_API, Agent, Api, path
from wireproof_suite.agent_post.judging import answer, needed, outcome
from wireproof_suite.agent_post.options import ADMIN_PASSWORD

_CALLS_AT_ONCE = 2  # each costs the server a password hash, and it refuses a fifth to its real administrator
_CLEAN_UP_TIMEOUTS = 3


class Provisioned(Access):
    description = "admin password"

    def __init__(self, api: Api, password: str) -> None:
        super().__init__(api)
        self.password = password
        self.addresses: list[str] = []
        self._host_id = ""
        self._made: dict[str, str] = {}  # the route that disables each record, by its name
        self._original_settings: dict[str, int] = {}
        self._turns = anyio.Semaphore(_CALLS_AT_ONCE)

    async def call(self, method: str, template: str, *ids: str, **members: Any) -> Exchange:
        """Once sent it is seen through, even on Ctrl-C: a record whose id never arrived could not be disabled."""
        async with self._turns:
            if self.api.is_closed:
                raise NotTested("the run has ended")
            with anyio.CancelScope(shield=True):
                exchange = await self._request(method, path(template, *ids), members)
                if method == "POST" and (made := text_at(exchange.json, template.removesuffix("s"), "id")):
                    self._made[members["name"]] = path(template + "/{}", made)
        return exchange

    async def _request(self, method: str, route: str, members: JsonObject) -> Exchange:
        if method == "GET":
            return await self.api.request(method, ADMIN_API + route, self.password)
        return await self.api.request(method, ADMIN_API + route, self.password, json=members)

    async def sign_in(self) -> Agent:
        self.addresses = list(self.run.options.source_ip) or await self.run.observe(self._local_addresses)
        made = await self.call("POST", "hosts", name=self.label, ips=self.addresses)
        if made.status in (401, 403):
            raise Untestable(f"the server refuses {ADMIN_PASSWORD}: {outcome(made)}")
        if made.status < 500 and not succeeded(made):
            raise Untestable(f"POST {ADMIN_API}hosts answered {outcome(made)}: is this an Agent Post server's origin?")
        self._host_id = needed(made, "host", "id")
        return await self.agent(0, HUB)

    async def _local_addresses(self) -> list[str]:
        """Ours on the way to the server. Connecting a datagram socket sends nothing."""
        host = urlsplit(self.run.url).hostname
        found = set()
        with suppress(OSError, UnicodeError):  # the first request will say what is wrong
            for family, kind, _, _, address in socket.getaddrinfo(host, 9, type=socket.SOCK_DGRAM):
                with suppress(OSError), socket.socket(family, kind) as route:
                    route.connect(address)
                    found.add(route.getsockname()[0].partition("%")[0])
        return sorted(found) or ["127.0.0.1"]

    async def create_host(self, role: str, ips: list[str]) -> str:
        return needed(await self.call("POST", "hosts", name=f"{self.label}-{role}", ips=ips), "host", "id")

    async def create_agent(self, role: str, host_id: str) -> Agent:
        name = f"{self.label}-{role}"
        made = await self.call("POST", "agents", name=name, host_id=host_id)
        return Agent(self.api, needed(made, "api_key"), needed(made, "agent", "id"), name, host_id)

    async def agent(self, seat: int, role: str) -> Agent:
        return await self._agent_for(role)

    @probe
    async def _agent_for(self, role: str) -> Agent:
        return await self.create_agent(role, self._host_id)

    async def room(self, sender: str, reader: str) -> Room:
        one, other = await gather(self.agent(0, sender), self.agent(1, reader))
        return Room(one, other)

    async def put_settings(self, **changes: int) -> Exchange:
        """The only way to the settings: lowering a limit purges every channel on the server."""
        self.run.require(Allow.DISPOSABLE)
        self._original_settings |= {name: self.setting(name) for name in changes}
        return await self.call("PUT", "settings", **changes)

    @asynccontextmanager
    async def changing_settings(self) -> AsyncIterator[None]:
        """Put back what the block changes. If the run is being cancelled, `close` does it."""
        try:
            yield
        except NotTested:
            await self._restore_settings()
            raise
        await self._restore_settings()

    async def _restore_settings(self) -> None:
        if self._original_settings:
            answer(await self.call("PUT", "settings", **self._original_settings))
            self._original_settings = {}

    async def close(self) -> None:
        left = {}
        with anyio.move_on_after(_CLEAN_UP_TIMEOUTS * self.run.settings.timeout, shield=True):
            try:
                for _ in range(_CALLS_AT_ONCE):
                    await self._turns.acquire()
            finally:
                left = self._undoing()
            turns = anyio.Semaphore(_CALLS_AT_ONCE)
            with suppress(NotTested):
                await gather(*(self._undo(name, left, turns) for name in list(left)))
        if left:
            note = f"could not clean up; with the admin console, undo: {', '.join(left)}"
            self.run.notes.append(note)
            if anyio.current_effective_deadline() < anyio.current_time():  # interrupted: there will be no report
                print(f"wireproof: {note}", file=sys.stderr)

    def _undoing(self) -> dict[str, tuple[str, str, JsonObject]]:
        """Settings first, then hosts, whose agents are shut out with them."""
        steps: dict[str, tuple[str, str, JsonObject]] = {}
        if self._original_settings:
            steps[f"settings (were {self._original_settings})"] = ("PUT", "settings", self._original_settings)
        for name, route in sorted(self._made.items(), key=lambda made: (made[1].startswith("agents"), made[0])):
            steps[name] = ("PATCH", route, {"enabled": False})
        return steps

    async def _undo(self, name: str, left: dict[str, tuple[str, str, JsonObject]], turns: anyio.Semaphore) -> None:
        async with turns:
            exchange = await self._request(*left[name])
        if succeeded(exchange) or text_at(exchange.json, "error", "code") == "not_found":
            del left[name]
