"""What the administrator decides of an account: its addresses, its key, and whether it is enabled."""

from dataclasses import replace
from ipaddress import ip_address

from wireproof import NotTested, Outcome
from wireproof.rawjson import JsonObject, dig
from wireproof_suite.agent_post.access import HUB, Room, items
from wireproof_suite.agent_post.api import Agent
from wireproof_suite.agent_post.authentication import UNAUTHORIZED
from wireproof_suite.agent_post.capabilities import AUTHENTICATION, MESSAGES
from wireproof_suite.agent_post.judging import (
    Refusal,
    answer,
    expect,
    expect_refusals,
    needed,
    outcome,
)
from wireproof_suite.agent_post.provisioned import Provisioned
from wireproof_suite.agent_post.scenes import Scene, scenario

_DENIED = Refusal(403, "source_ip_denied")
_DISABLED = {"agent": "a disabled agent", "host": "an agent on a disabled host"}


def _near_misses(addresses: list[str]) -> list[str]:
    """Addresses that a match by subnet, or by text prefix, would take for ours. Nothing is sent to them."""
    own = ip_address(addresses[0])
    near = [str(type(own)(int(own) ^ bits)) for bits in (3, 2, 1)] + ([f"{own}0"] if str(own).endswith(".1") else [])
    return [address for address in near if address not in addresses]


@scenario
async def accounts(scene: Scene) -> None:
    admin = scene.session.admin
    scene.facts["listed"] = elsewhere = _near_misses(admin.addresses)
    host_id = await admin.create_host("elsewhere", elsewhere)
    hub = await admin.agent(0, HUB)
    scene.facts["agent"] = agent = await admin.create_agent("visitor", host_id)
    forwarded = dict.fromkeys(("x-forwarded-for", "x-real-ip"), elsewhere[0]) | {"forwarded": f'for="{elsewhere[0]}"'}
    scene["directory, new"] = await hub.get("directory", host_id=host_id)
    await scene.together(
        {
            "name": hub.get("directory", name=agent.name[1:].upper()),
            "unlisted": agent.get("me"),
            "forwarded": agent.call("GET", "me", headers=forwarded),
        }
    )
    answer(await admin.call("PATCH", "hosts/{}", host_id, ips=elsewhere + admin.addresses))
    scene["listed"] = await agent.get("me")
    if scene["listed"].status == 403:
        raise NotTested("needs source-address, which failed")
    scene["directory, seen"] = await hub.get("directory", host_id=host_id, name=agent.name)
    await _replace_keys(scene, admin, agent)
    await _disable(scene, admin, Room(hub, agent))


async def _replace_keys(scene: Scene, admin: Provisioned, agent: Agent) -> None:
    async def rotate() -> None:
        agent.key = needed(await admin.call("POST", "agents/{}/rotate-key", agent.id), "api_key")

    first = replace(agent)
    await rotate()
    scene["a key that was rotated away"] = await first.get("me")
    answer(await admin.call("POST", "agents/{}/revoke-key", agent.id))
    scene["a revoked key"] = await agent.get("me")
    await rotate()


async def _disable(scene: Scene, admin: Provisioned, room: Room) -> None:
    hub, agent = room.sender, room.reader
    await scene.send(room, "greeting", by=agent, body="1")  # bodies that fit the smallest body_codepoints
    for kind, id in (("agent", agent.id), ("host", agent.host_id)):
        answer(await admin.call("PATCH", kind + "s/{}", id, enabled=False))
        await scene.together(
            {
                f"the key of {_DISABLED[kind]}": agent.get("me"),
                f"send, {kind}": scene.offer(room, kind[0]),
                f"directory, {kind}": hub.get("directory", host_id=agent.host_id, name=agent.name),
            }
        )
        if kind == "agent":
            answer(await admin.call("PATCH", "agents/{}", id, enabled=True))
    if scene.session.advertises("route_reply_v1"):
        reply = hub.post("messages/{}/reply", scene.ids["greeting"], body="2")
        scene["a reply to an agent on a disabled host"] = await reply


def _who(scene: Scene, entry: JsonObject) -> str:
    agent = scene.facts["agent"]
    if entry.get("id") != agent.id:
        return "others"
    host_ids = (entry.get("host_id"), dig(entry, "host", "id"))
    is_right = entry.get("name") == agent.name and host_ids == (agent.host_id,) * 2
    return "the test agent" if is_right else "the test agent, with another name or host"


@AUTHENTICATION.check("source-address", accounts, fix="Admit a key from any of its host's addresses, matched exactly.")
async def source_address(scene: Scene) -> Outcome:
    """A key works from each address of its host, and from no other (REQ-10, REQ-11).

    Calls as an agent whose host lists only this machine's neighbours, and again once it lists this machine last.
    """
    unlisted, listed = scene.all("unlisted", "listed")
    cases = expect_refusals([(f"a key whose host lists only {', '.join(scene.facts['listed'])}", unlisted, _DENIED)])
    with cases.of("a key whose host lists this machine last"):
        got = outcome(listed) if listed.status == 403 else "admitted"
        expect("REQ-11: a key whose host lists this machine after other addresses gets", got, "admitted", listed)
    return cases.conclude("403 while the host lists only this machine's neighbours; admitted once it is listed")


@AUTHENTICATION.check(
    "forwarded-headers",
    accounts,
    needs=("source-address",),
    fix="Take the address from the socket. Under uvicorn, pass proxy_headers=False.",
)
async def forwarded_headers(scene: Scene) -> Outcome:
    """No header changes a request's source address (REQ-10).

    From an unlisted address, names a listed one in X-Forwarded-For, X-Real-IP and Forwarded.
    """
    return expect_refusals([("an unlisted caller with X-Forwarded-For", scene["forwarded"], _DENIED)]).conclude()


@AUTHENTICATION.check("key-revocation", accounts, needs=("key-required",), fix="Forget the old key's digest at once.")
async def key_revocation(scene: Scene) -> Outcome:
    """A rotated or revoked key stops working at once (REQ-09).

    Rotates a test agent's key, then revokes the new one, and tries each.
    """
    steps = ("a key that was rotated away", "a revoked key")
    return expect_refusals(scene.refused(dict.fromkeys(steps, UNAUTHORIZED))).conclude(
        "rotated and revoked keys get 401"
    )


@AUTHENTICATION.check(
    "disabled-accounts", accounts, needs=("key-required",), fix="Check `enabled` on the agent and on its host."
)
async def disabled_accounts(scene: Scene) -> Outcome:
    """A disabled agent, or one on a disabled host, cannot authenticate.

    Disables a test agent, and then its host instead.
    """
    steps = [f"the key of {who}" for who in _DISABLED.values()]
    return expect_refusals(scene.refused(dict.fromkeys(steps, UNAUTHORIZED))).conclude("both get 401")


@MESSAGES.check("disabled-targets", accounts, fix="Reject a target that is disabled, or whose host is.")
async def disabled_targets(scene: Scene) -> str:
    """Nothing is sent to a disabled agent, or to one on a disabled host.

    Sends to a test agent that is disabled, and again when its host is.
    """
    for kind, who in _DISABLED.items():
        sent = scene[f"send, {kind}"]
        got = outcome(sent).partition(" ")[2] if answer(sent) else ""
        expect(f"a send to {who} gives", got, "rejected invalid_target", sent)
    return "both sends were rejected with invalid_target"


@MESSAGES.check("directory", accounts, fix="List enabled agents on enabled hosts, and apply both filters.")
async def directory(scene: Scene) -> str:
    """The directory lists each enabled agent, even one never seen, and can be filtered (REQ-12).

    Looks for a new agent by host and by part of its name in capitals; then again while it, or its host, is disabled.
    """
    for step, what, is_listed in (
        ("directory, new", "filtered by host_id", True),
        ("name", "filtered by name", True),
        ("directory, agent", "once the agent is disabled", False),
        ("directory, host", "once its host is disabled", False),
    ):
        found = sorted({_who(scene, entry) for entry in items(scene.all(step), "agents")})
        expect(f"REQ-12: {what}, the directory lists", found, ["the test agent"] * is_listed, scene[step])
    return "a new agent is found by host and by name, and not once disabled"


@MESSAGES.check("last-access", accounts, needs=("directory",), fix="Note the time of each request that is admitted.")
async def last_access(scene: Scene) -> str:
    """An agent's `last_access` is null until it makes a request, and a time from then on (REQ-12).

    Looks a new agent up before and after it is first admitted.
    """
    seen = scene.all("directory, new", "directory, seen")
    got = ["a time" if dig(answer(one), "agents", 0, "last_access") else None for one in seen]
    expect("REQ-12: before and after an agent's first request, last_access is", got, [None, "a time"], seen)
    return "null for a new agent, and a time after its first request"
