"""What the levels of access have in common: they supply agents, and a channel to work in."""

from abc import ABC, abstractmethod
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass

from wireproof import NotTested, limits
from wireproof.rawjson import JsonObject, dig, is_integer, objects_at, text_at
from wireproof.wire.exchange import Exchange
from wireproof_suite.agent_post.api import Agent, Api
from wireproof_suite.agent_post.judging import answer

# Roles that scenarios share, because the API deletes no agent. A scenario needs only a pair of its own.
HUB, STRANGER, WRITER, REPEATER = "hub", "stranger", "writer", "repeater"


@dataclass
class Room:
    """Two agents and their channel: a group, or else the private one, whose id the first send gives."""

    sender: Agent
    reader: Agent
    channel_id: str = ""
    group_id: str = ""


@dataclass(frozen=True)
class Lease:
    agent: Agent
    message_id: str
    token: str


class Access(ABC):
    description: str

    def __init__(self, api: Api) -> None:
        self.api = api
        self.run = api.run
        self.label = f"wireproof-{api.run.token(8)}"
        self.limits: JsonObject = {}
        self.own_groups: set[str] = set()  # the channels of those that this run made

    def setting(self, name: str) -> int:
        value = dig(self.limits, "settings", name)
        if not is_integer(value) or value < (name != "file_count"):
            raise NotTested(f"GET limits gives no usable settings.{name}")
        return value

    @abstractmethod
    async def sign_in(self) -> Agent:
        """An agent that the server has been seen to admit."""

    @abstractmethod
    async def agent(self, seat: int, role: str) -> Agent:
        """Seats 0, 1 and 2 of one scenario are three different agents."""

    @abstractmethod
    async def room(self, sender: str, reader: str) -> Room:
        """A channel that holds only this run's messages, and none unread."""

    async def space(self, one: Agent, other: Agent) -> tuple[int, int]:
        """How many messages, and files, the pair's private channel takes before it evicts one."""
        return self.setting("message_count"), self.setting("file_count")

    async def claim_limit(self, agent: Agent, channel_id: str, wanted: int) -> int:
        """How many a claim may ask for here without reaching another's message."""
        return wanted

    def turn(self) -> AbstractAsyncContextManager[object]:
        """Held while a scenario plays."""
        return nullcontext()

    async def tidy(self, inboxes: list[tuple[Agent, str]], leases: list[Lease]) -> None:  # noqa: B027
        """After a scenario."""

    async def close(self) -> None:  # noqa: B027
        """After the run, however it ends."""


async def pages(agent: Agent, template: str, *ids: str, most: int = limits.PAGES, **query: object) -> list[Exchange]:
    """A listing to its end, to the first cursor that repeats, or to `most` pages."""
    found = [await agent.get(template, *ids, **query)]
    seen = {""}
    while (cursor := text_at(answer(found[-1]), "next_cursor") or "") not in seen and len(found) < most:
        seen.add(cursor)
        found.append(await agent.get(template, *ids, **query, cursor=cursor))
    return found


def items(exchanges: list[Exchange], member: str) -> list[JsonObject]:
    return [item for exchange in exchanges for item in objects_at(answer(exchange), member)]
