"""Scenarios: a few agents act in a fixed order, and several checks judge what they saw."""

import math
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from functools import wraps
from typing import Any, Never

from wireproof import NotTested, Untestable, gather, probe
from wireproof.rawjson import Json, JsonObject, text_at
from wireproof.wire.exchange import Exchange
from wireproof_suite.agent_post.access import Lease, Room, items, pages
from wireproof_suite.agent_post.api import Agent, path
from wireproof_suite.agent_post.judging import Refusal, answer, receipt, turned_down
from wireproof_suite.agent_post.multipart import File, content
from wireproof_suite.agent_post.session import Session

Scenario = Callable[[Session], Coroutine[Any, Any, "Scene"]]

BODY_CODEPOINTS = 100  # enough for any body that a scenario labels


class _Facts(dict[str, Any]):
    """What a scenario knows and its checks need. One that it never came to know is `not_tested`, as a step is."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    def __missing__(self, name: str) -> Never:
        raise self._scene.obstacle


class Scene:
    """The exchanges of one scenario, each under the name of its step. A step that was never reached is `not_tested`."""

    def __init__(self, session: Session, title: str) -> None:
        self.session, self.run, self.access = session, session.run, session.access
        self.title = title
        self.setting = self.access.setting
        self.obstacle = NotTested("the scenario left this step out")
        self.ids: dict[str, str] = {}  # of the messages sent, by step
        self.facts: dict[str, Any] = _Facts(self)
        self.inboxes: list[tuple[Agent, str]] = []
        self.leases: dict[tuple[Agent, str], Lease] = {}
        self.leases_end = math.inf
        self._steps: dict[str, list[Exchange]] = {}

    def __setitem__(self, step: str, seen: Exchange | list[Exchange]) -> None:
        if self.leases_end < math.inf and self.run.now() >= self.leases_end:
            raise NotTested("a lease may have lapsed while it was needed: raise the server's claim_seconds")
        self._steps[step] = seen if isinstance(seen, list) else [seen]

    def __getitem__(self, step: str) -> Exchange:
        return self.all(step)[0]

    def __contains__(self, step: str) -> bool:
        return step in self._steps

    def all(self, *steps: str) -> list[Exchange]:
        if not all(step in self._steps for step in steps):
            raise self.obstacle
        return [exchange for step in steps for exchange in self._steps[step]]

    async def together(self, calls: dict[str, Awaitable[Exchange] | Awaitable[list[Exchange]]]) -> None:
        """Steps whose order does not matter."""
        seen: list[Any] = await gather(*calls.values())
        for step, exchange in zip(calls, seen, strict=True):
            self[step] = exchange

    def refused(self, refusals: dict[str, Refusal]) -> list[tuple[str, Exchange, Refusal]]:
        return [(step, self[step], refusal) for step, refusal in refusals.items()]

    def messages(self, step: str) -> list[JsonObject]:
        return items(self.all(step), "messages")

    def message(self, step: str, name: str) -> JsonObject:
        """One of the scenario's messages, as a step showed it."""
        for message in self.messages(step):
            if self.name_of(message.get("id")) == name:
                return message
        raise NotTested(f'needs the test message "{name}", which is not in the answer', exchange=self.all(step))

    def name_of(self, message_id: Json) -> str:
        return next((name for name, id in self.ids.items() if id == message_id), "another message")

    def names(self, step: str, among: Iterable[str] | None = None) -> list[str]:
        """The messages in an answer, by the steps that sent them: ids would tell a reader nothing."""
        names = [self.name_of(message.get("id")) for message in self.messages(step)]
        return names if among is None else [name for name in names if name in set(among)]

    def counts(self, step: str) -> JsonObject:
        return {name: answer(self[step]).get(name) for name in ("unread", "claimable", "leased")}

    def requires(self, **least: int) -> None:
        for name, value in least.items():
            if self.setting(name) < value:
                raise NotTested(f"needs the server's {name} to be at least {value}, and it is {self.setting(name)}")

    def sample_file(self) -> File | None:
        """None where the server takes no files."""
        return File() if self.setting("file_count") and self.setting("file_bytes") >= len(File.content) else None

    def body(self, name: str) -> str:
        """Unique, since an equal one would be a duplicate."""
        return f"{self.access.label} {self.title}: {name}"

    @property
    def nobody(self) -> str:
        """An id that nothing on the server has."""
        return f"{self.access.label}-nothing"

    async def room(self, sender: str, reader: str) -> Room:
        self.requires(body_codepoints=BODY_CODEPOINTS)
        return await self.access.room(sender, reader)

    async def private_room(self, sender: Agent, reader: Agent, messages: int) -> tuple[Room, File | None]:
        """A pair's own channel, and a file if there is space for one."""
        self.requires(body_codepoints=BODY_CODEPOINTS, message_count=messages)
        free, free_files = await self.access.space(sender, reader)
        if free < messages:
            raise NotTested("a send would evict a message that this run did not send: supply agents with less mail")
        return Room(sender, reader), self.sample_file() if free_files > 0 else None

    def route(self, room: Room, by: Agent, body: str) -> tuple[str, JsonObject]:
        if room.group_id:
            return path("groups/{}/messages", room.group_id), {"body": body}
        return "messages/direct", {
            "to_agent_ids": [(room.reader if by is room.sender else room.sender).id],
            "body": body,
        }

    async def offer(self, room: Room, body: str, *, by: Agent | None = None, file: File | None = None) -> Exchange:
        """A send whose outcome is for a check to judge."""
        route, request = self.route(room, by or room.sender, body)
        return await (by or room.sender).call("POST", route, **content(request, file))

    async def send(
        self, room: Room, name: str, *, by: Agent | None = None, body: str | None = None, file: File | None = None
    ) -> None:
        """A send that must succeed for the scenario to go on."""
        self[name] = exchange = await self.offer(room, self.body(name) if body is None else body, by=by, file=file)
        self.note_sent(room, name, exchange, receipt(exchange))

    def note_sent(self, room: Room, name: str, exchange: Exchange, result: JsonObject) -> None:
        answer(exchange)
        if result.get("status") in ("rejected", "duplicate"):
            raise turned_down(exchange)
        message_id, channel_id = text_at(result, "message_id"), text_at(result, "channel_id")
        if not message_id or not channel_id:
            raise NotTested("the answer to a send has no message_id, or no channel_id", exchange=exchange)
        self.ids[name], room.channel_id = message_id, room.channel_id or channel_id
        for agent in (room.reader, room.sender):
            if (agent, room.channel_id) not in self.inboxes:
                self.inboxes.append((agent, room.channel_id))

    async def inbox(self, room: Room, by: Agent | None = None, **query: str) -> Exchange:
        return await (by or room.reader).get("inbox", **{"channel_id": room.channel_id, **query})

    async def history(self, room: Room, by: Agent | None = None) -> list[Exchange]:
        return await pages(by or room.reader, "channels/{}/messages", room.channel_id)

    async def download(self, by: Agent, message: JsonObject) -> Exchange:
        if not (file_id := text_at(message, "attachment", "id")):
            raise NotTested("needs a message's attachment, which the server does not show")
        return await by.get("files/{}/content", file_id)

    async def claim(self, room: Room, *, burst: bool = False, **members: Any) -> Exchange:
        """Always within the room's channel, and only as far as the level of access finds safe."""
        limit = await self.access.claim_limit(room.reader, room.channel_id, members.get("limit", 1))
        request = {"channel_id": room.channel_id, **members} | ({"limit": limit} if "limit" in members else {})
        asked = self.run.now()
        exchange = await room.reader.call("POST", "inbox/claim", json=request, burst=burst)
        for message in filter(self.access.api.is_own, items([exchange], "messages") if exchange.status < 300 else []):
            if (id := text_at(message, "id")) and (token := text_at(message, "claim_token")):
                self.leases[room.reader, id] = Lease(room.reader, id, token)
                self.leases_end = min(self.leases_end, asked + self.setting("claim_seconds"))
        return exchange

    def lease(self, room: Room, name: str) -> Lease:
        """The latest on one of the scenario's messages."""
        if lease := self.leases.get((room.reader, self.ids[name])):
            return lease
        raise NotTested(f'needs a claim to give the test message "{name}" with a token, and none did')

    async def ack(self, *leases: Lease, burst: bool = False) -> Exchange:
        acks = [{"message_id": lease.message_id, "claim_token": lease.token} for lease in leases]
        return await leases[0].agent.call("POST", "inbox/ack", json={"acks": acks}, burst=burst)

    def statuses(self, *steps: str) -> list[Json]:
        """Of the items in ACKs, or the targets of sends."""
        return [result.get("status") for result in items(self.all(*steps), "results")]


def scenario(script: Callable[[Scene], Awaitable[None]]) -> Scenario:
    """Play a script once per run. If it cannot go on, what it saw until then is still judged."""

    @probe
    @wraps(script)
    async def play(session: Session) -> Scene:
        await session.ready()
        scene = Scene(session, script.__name__.replace("_", "-"))
        async with session.access.turn():
            try:
                await script(scene)
            except Untestable:
                raise
            except NotTested as obstacle:
                scene.obstacle = obstacle
            await session.access.tidy(scene.inboxes, list(scene.leases.values()))
        return scene

    return play
