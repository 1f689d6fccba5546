"""Access by the keys of three agents, whose inboxes and channels may hold other people's messages.

None of those is claimed, acknowledged or evicted. Scenarios take turns in a group that the run makes; a private
channel is used only while it has space, and claimed from only while every unread message in it is the run's.
"""

from contextlib import AbstractAsyncContextManager, suppress

import anyio

from wireproof import NotTested, Run, Untestable, UsageError, gather, limits, probe
from wireproof.rawjson import dig, is_integer, list_at, objects_at, strings_at, text_at
from wireproof.wire.exchange import Exchange
from wireproof_suite.agent_post.access import Access, Lease, Room, items, pages
from wireproof_suite.agent_post.api import Agent, Api
from wireproof_suite.agent_post.judging import answer, needed, outcome
from wireproof_suite.agent_post.options import API_KEYS

_AGENTS = 3
_USE_IDLE_AGENTS = "supply agents that have no other mail, or the admin password"


async def supplied_keys(run: Run) -> list[str]:
    keys = (run.settings.variable(API_KEYS) or "").replace(",", " ").split()
    for key in keys:
        run.secrets.add(key)
    if keys and (len(set(keys)) != _AGENTS or not all(key.isascii() and key.isprintable() for key in keys)):
        raise UsageError(f"{API_KEYS} takes the keys of three different agents, with commas between")
    return list(dict.fromkeys(keys))


def require_group_quota(exchange: Exchange) -> Exchange:
    if text_at(exchange.json, "error", "code") in ("group_limit", "group_member_limit"):
        raise NotTested(f"no group can be made ({outcome(exchange)}): supply new agents", exchange=exchange)
    return exchange


class Supplied(Access):
    description = "supplied agent keys"

    def __init__(self, api: Api, keys: list[str]) -> None:
        super().__init__(api)
        self._agents = [Agent(api, key) for key in keys]
        self._turn = anyio.Lock()
        self._is_looking_safe = False
        self._earlier: dict[str, set[str]] = {}  # by private channel, the messages that it held when last looked at
        self._had_unread: set[tuple[Agent, str]] = set()

    async def sign_in(self) -> Agent:
        for number, agent in enumerate(self._agents, 1):
            me = await agent.get("me")
            if 300 <= me.status < 500:
                raise Untestable(f"the server answers key {number} of {API_KEYS} with {outcome(me)}")
            agent.id, agent.name, agent.host_id = (needed(me, name) for name in ("id", "name", "host_id"))
            self.api.own_ids.add(agent.id)
        # A group is never freed, so the agent that owns the fewest makes this run's.
        owned = dict(zip(self._agents, await gather(*map(self._groups_owned, self._agents)), strict=True))
        self._agents.sort(key=owned.__getitem__)
        return self._agents[0]

    async def _groups_owned(self, agent: Agent) -> int:
        return sum(group.get("owner_id") == agent.id for group in items(await pages(agent, "groups"), "groups"))

    async def agent(self, seat: int, role: str) -> Agent:
        return self._agents[seat]

    def turn(self) -> AbstractAsyncContextManager[object]:
        return self._turn

    async def room(self, sender: str, reader: str) -> Room:
        return await self._group()

    @probe
    async def _group(self) -> Room:
        owner, member, _ = self._agents
        made = require_group_quota(await owner.post("groups", name=self.label, invitee_ids=[member.id]))
        room = Room(owner, member, needed(made, "channel_id"), needed(made, "group", "id"))
        self.own_groups.add(room.channel_id)
        answer(await member.post("groups/{}/join", room.group_id))
        # Only the channel filter keeps a claim off other mail. If it is ignored, the newest message is this one.
        answer(await owner.post("groups/{}/messages", room.group_id, body=f"{self.label}: a test of the server"))
        strayed = await member.post("inbox/claim", channel_id=f"{self.label}-nowhere", order="newest")
        if list_at(strayed.json, "messages"):
            raise NotTested("claims ignore channel_id, so they could take other mail: use the admin password")
        await member.get("channels/{}/messages", room.channel_id)
        claimable = await self._claimable(member, room.channel_id)
        self._is_looking_safe = claimable > 0
        await self._drain(member, room.channel_id, claimable)
        return room

    async def space(self, one: Agent, other: Agent) -> tuple[int, int]:
        await self._group()
        if not self._is_looking_safe:
            raise NotTested(
                "reading a history changes the inbox, so it could consume other mail: use the admin password"
            )
        messages, files = await super().space(one, other)
        for channel in await self._whole(one, "channels", "channels"):
            if other.id in strings_at(channel, "agent_ids") and (channel_id := text_at(channel, "id")):
                held = await self._whole(one, "messages", "channels/{}/messages", channel_id)
                self._earlier[channel_id] = {str(dig(message, "id")) for message in held}
                for agent in (one, other):
                    if answer(await agent.get("inbox", channel_id=channel_id)).get("unread") != 0:
                        self._had_unread.add((agent, channel_id))
                return messages - len(held), files - sum(bool(dig(message, "attachment")) for message in held)
        return messages, files

    async def _whole(self, agent: Agent, member: str, template: str, *ids: str) -> list[object]:
        """What cannot be read to its end might hide something that a send would evict."""
        found = await pages(agent, template, *ids)
        if found[-1].object.get("next_cursor") or not all(isinstance(one.object.get(member), list) for one in found):
            raise NotTested(f"the agents' {member} cannot be listed to the end, so nothing is sent", exchange=found[-1])
        return list(items(found, member))

    async def claim_limit(self, agent: Agent, channel_id: str, wanted: int) -> int:
        await self._group()
        if channel_id in self.own_groups:
            return wanted
        # Counted before the history is read: whatever arrives later is behind these in an oldest-first claim.
        claimable = await self._claimable(agent, channel_id)
        held = await self._whole(agent, "messages", "channels/{}/messages", channel_id)
        known = self.api.own_ids | self._earlier.get(channel_id, set())
        if (agent, channel_id) in self._had_unread or any(text_at(message, "id") not in known for message in held):
            self._had_unread.add((agent, channel_id))
            raise NotTested(f"a claim could take an unread message that this run did not send: {_USE_IDLE_AGENTS}")
        if not claimable:
            raise NotTested("another reader has taken the test message: stop whatever else uses these keys")
        return min(wanted, claimable)

    async def _claimable(self, agent: Agent, channel_id: str) -> int:
        claimable = answer(await agent.get("inbox", channel_id=channel_id)).get("claimable")
        return claimable if is_integer(claimable) else 0

    async def tidy(self, inboxes: list[tuple[Agent, str]], leases: list[Lease]) -> None:
        """Mark the scenario's messages read, so that neither the next one nor the agents' real readers meet them."""
        for lease in leases:
            with suppress(NotTested):
                await lease.agent.post("inbox/ack", acks=[{"message_id": lease.message_id, "claim_token": lease.token}])
        for agent, channel_id in inboxes:
            with suppress(NotTested):
                if claimable := await self._claimable(agent, channel_id):
                    await self._drain(agent, channel_id, await self.claim_limit(agent, channel_id, claimable))

    async def _drain(self, agent: Agent, channel_id: str, count: int) -> None:
        batch = self.setting("claim_batch")
        for remaining in range(count, 0, -batch)[: limits.PAGES]:
            claimed = await agent.post("inbox/claim", channel_id=channel_id, limit=min(batch, remaining))
            own = filter(self.api.is_own, objects_at(claimed.json, "messages"))
            if not (acks := [{"message_id": one.get("id"), "claim_token": one.get("claim_token")} for one in own]):
                return
            await agent.post("inbox/ack", acks=acks)
