"""Who gets in: a key for an agent, the password for the administrator."""

from typing import Any

from wireproof import NotTested, Outcome, show
from wireproof.wire.exchange import OPAQUE, Exchange, succeeded
from wireproof_suite.agent_post.access import HUB
from wireproof_suite.agent_post.api import ADMIN_API, AGENT_API
from wireproof_suite.agent_post.capabilities import AUTHENTICATION
from wireproof_suite.agent_post.judging import Refusal, answer, expect, expect_refusals, needed, picked
from wireproof_suite.agent_post.provisioned import Provisioned
from wireproof_suite.agent_post.scenes import Scene, scenario

UNAUTHORIZED = Refusal(401, "unauthorized")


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
    unheard = {"to_agent_ids": [scene.nobody], "body": "x"}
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
