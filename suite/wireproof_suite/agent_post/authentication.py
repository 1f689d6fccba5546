"""Who gets in: a key and a source address for an agent, the password for the administrator."""

from dataclasses import replace
from ipaddress import ip_address
from typing import Any

from wireproof import NotTested, Outcome, show
from wireproof.rawjson import dig, text_at
from wireproof.wire.exchange import OPAQUE, Exchange
from wireproof_suite.agent_post.access import HUB, Room, items
from wireproof_suite.agent_post.api import ADMIN_API, AGENT_API, Agent
from wireproof_suite.agent_post.capabilities import AUTHENTICATION, MESSAGES
from wireproof_suite.agent_post.judging import (
    Refusal,
    answer,
    expect,
    expect_refusals,
    needed,
    outcome,
    picked,
    succeeded,
)
from wireproof_suite.agent_post.provisioned import Provisioned
from wireproof_suite.agent_post.scenes import Scene, scenario

UNAUTHORIZED = Refusal(401, "unauthorized")
DENIED = Refusal(403, "source_ip_denied")


@scenario
async def entering(scene: Scene) -> None:
    async def request(method: str, route: str, credential: str | None, **options: Any) -> Exchange:
        exchange = await scene.session.api.request(method, route, credential, **options)
        if method == "GET" and succeeded(exchange):
            exchange.tags.add(OPAQUE)  # what the caller should not have been shown
        return exchange

    agent = await scene.access.agent(0, HUB)
    scene.facts["agent"] = agent
    scene["me"] = await scene.session.ready()
    unheard = {"to_agent_ids": [scene.nobody], "body": scene.body("no key")}
    await scene.together(
        {
            "GET limits with no key": request("GET", AGENT_API + "limits", None),
            "a send with no key": request("POST", AGENT_API + "messages/direct", None, json=unheard),
            "GET me with an unknown key": request("GET", AGENT_API + "me", scene.nobody),
            "GET state with no credential": request("GET", ADMIN_API + "state", None),
            "GET state with an agent's key": request("GET", ADMIN_API + "state", agent.key),
        }
    )
    password = scene.session.admin.password
    scene["GET me with the admin password"] = await request("GET", AGENT_API + "me", password)
    scene["login"] = login = await request("POST", ADMIN_API + "login", None, json={"password": password})
    cookie = {"cookie": login.headers.get("set-cookie", "").partition(";")[0]}
    scene.run.secrets.add_named("cookie", cookie["cookie"])
    logout = ADMIN_API + "logout"
    scene["a POST with a login's cookie alone"] = refused = await request("POST", logout, None, headers=cookie)
    if refused.status == 403:
        answer(await request("POST", logout, None, headers=cookie | {"x-csrf-token": needed(login, "csrf_token")}))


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
    await scene.send(room, "greeting", by=agent)
    for kind, id in (("agent", agent.id), ("host", agent.host_id)):
        answer(await admin.call("PATCH", kind + "s/{}", id, enabled=False))
        await scene.together(
            {
                f"the key of a disabled {kind}": agent.get("me"),
                f"send, {kind}": scene.offer(room, scene.body(kind)),
                f"directory, {kind}": hub.get("directory", host_id=agent.host_id, name=agent.name),
            }
        )
        if kind == "agent":
            answer(await admin.call("PATCH", "agents/{}", id, enabled=True))
    if scene.session.advertises("route_reply_v1"):
        reply = hub.post("messages/{}/reply", scene.ids["greeting"], body=scene.body("reply"))
        scene["a reply to an agent on a disabled host"] = await reply


@AUTHENTICATION.check("identity", entering, fix="Answer GET me with the agent that holds the key.", core=True)
async def identity(scene: Scene) -> str:
    """A key stands for one agent (REQ-09).

    Calls GET me with a test agent's key. Supplied keys have no known owner, but must be of three agents.
    """
    me, agent = scene["me"], scene.facts["agent"]
    expected = {"id": agent.id, "name": agent.name, "host_id": agent.host_id, "enabled": True}
    got = picked(answer(me), expected)
    if not isinstance(scene.access, Provisioned):
        owners = {(await scene.access.agent(seat, HUB)).id for seat in range(3)}
        got["agents for three keys"], expected["agents for three keys"] = len(owners), 3
    expect("REQ-09: GET me gives", got, expected, me)
    return f"GET me gives {show(agent.name)}"


@AUTHENTICATION.check("key-required", entering, fix="Look the bearer key up before routing, on every agent route.")
async def key_required(scene: Scene) -> Outcome:
    """A request without a known key is 401 `unauthorized` (REQ-10).

    Reads and sends with no key, and reads with a made-up one.
    """
    steps = ("GET limits with no key", "a send with no key", "GET me with an unknown key")
    return expect_refusals(scene.refused(dict.fromkeys(steps, UNAUTHORIZED))).conclude(
        "no key and an unknown key get 401"
    )


@AUTHENTICATION.check(
    "admin-separate", entering, needs=("key-required",), fix="Accept only the password or a login under /admin/api/."
)
async def admin_separate(scene: Scene) -> Outcome:
    """An agent's key opens no admin route, and the admin password no agent route (REQ-03).

    Asks for the admin state with no credential and with a key; then for GET me with the password, if it has that.
    """
    steps = ["GET state with no credential", "GET state with an agent's key"]
    if isinstance(scene.access, Provisioned):
        steps.append("GET me with the admin password")
    elif all(scene[step].status in (403, 404) for step in steps):
        raise NotTested("the admin API is not reachable at this origin")
    return expect_refusals(scene.refused(dict.fromkeys(steps, UNAUTHORIZED))).conclude(
        "each gets 401 on the other's routes"
    )


@AUTHENTICATION.check(
    "admin-csrf", entering, replayable=False, fix="With a login's cookie, demand X-CSRF-Token on all but GET."
)
async def admin_csrf(scene: Scene) -> Outcome:
    """An administrator's cookie alone changes nothing (REQ-03).

    Logs in, and tries to log out without the CSRF token.
    """
    answer(scene["login"])
    return expect_refusals(
        scene.refused({"a POST with a login's cookie alone": Refusal(403, "csrf_required")})
    ).conclude()


@AUTHENTICATION.check("source-address", accounts, fix="Admit a key from any of its host's addresses, matched exactly.")
async def source_address(scene: Scene) -> Outcome:
    """A key works from each address of its host, and from no other (REQ-10, REQ-11).

    Calls as an agent whose host lists only this machine's neighbours, and again once it lists this machine last.
    """
    unlisted, listed = scene.all("unlisted", "listed")
    cases = expect_refusals([(f"a key whose host lists only {', '.join(scene.facts['listed'])}", unlisted, DENIED)])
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
    return expect_refusals([("an unlisted caller with X-Forwarded-For", scene["forwarded"], DENIED)]).conclude()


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
    steps = ("the key of a disabled agent", "the key of a disabled host")
    return expect_refusals(scene.refused(dict.fromkeys(steps, UNAUTHORIZED))).conclude("both get 401")


@MESSAGES.check("disabled-targets", accounts, fix="Reject a target that is disabled, or whose host is.")
async def disabled_targets(scene: Scene) -> str:
    """Nothing is sent to a disabled agent, or to one on a disabled host.

    Sends to a test agent that is disabled, and again when its host is.
    """
    for kind in ("agent", "host"):
        sent = scene[f"send, {kind}"]
        got = outcome(sent).partition(" ")[2] if answer(sent) else ""
        expect(f"a send to a disabled {kind} gives", got, "rejected invalid_target", sent)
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
        ids = [text_at(agent, "id") for agent in items(scene.all(step), "agents")]
        found = sorted({"the test agent" if id == scene.facts["agent"].id else "others" for id in ids})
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
