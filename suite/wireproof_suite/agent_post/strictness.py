"""Requests that a server must refuse. Sends are addressed to nobody, so one that is taken stores nothing."""

from wireproof import Level, Outcome
from wireproof.rawjson import encode
from wireproof.wire.exchange import MALFORMED
from wireproof_suite.agent_post.access import HUB
from wireproof_suite.agent_post.capabilities import MESSAGES, WIRE
from wireproof_suite.agent_post.judging import Refusal, expect, expect_refusals, outcome
from wireproof_suite.agent_post.scenes import Scene, scenario

JSON = {"content-type": "application/json"}

_NOT_JSON = {
    "a body that is cut short": b'{%s,"body":"x"',
    "an unknown member": b'{%s,"body":"x","sender_id":"x"}',
    "a number for a string": b'{%s,"body":7}',
    "data after the object": b'{%s,"body":"x"}{}',
}
_NOT_TEXT = {"a byte that is not UTF-8": b'{%s,"body":"\xff"}', "a lone surrogate escape": b'{%s,"body":"\\ud800"}'}
_NO_ROUTE = {
    "an unknown route": ("GET", "wireproof"),
    "a wrong method": ("POST", "limits"),
    "a trailing slash": ("GET", "me/"),
}
_NO_SEND = {
    "no body": "empty_message",
    "no recipient": "invalid_recipients",
    "too many recipients": "invalid_recipients",
}


@scenario
async def misspeaking(scene: Scene) -> None:
    agent, to_nobody = await scene.access.agent(0, HUB), b'"to_agent_ids":' + encode([scene.nobody])
    crowd = [f"{scene.nobody}-{number}" for number in range(min(scene.setting("direct_recipients"), 1000) + 1)]
    too_long = scene.setting("page_size") + 1
    await scene.together(
        {
            **{
                step: agent.call("POST", "messages/direct", body=body % to_nobody, headers=JSON, tags=[MALFORMED])
                for step, body in (_NOT_JSON | _NOT_TEXT).items()
            },
            **{step: agent.call(method, route, tags=[MALFORMED]) for step, (method, route) in _NO_ROUTE.items()},
            "a send with no body": agent.post("messages/direct", to_agent_ids=[scene.nobody], body=""),
            "a send with no recipient": agent.post("messages/direct", to_agent_ids=[], body="x"),
            "a send with too many recipients": agent.post("messages/direct", to_agent_ids=crowd, body="x"),
            "a limit of 0": agent.get("channels", limit=0),
            "a limit over page_size": agent.get("channels", limit=too_long),
            "the cursor !!": agent.get("channels", cursor="!!"),
            "health": scene.session.api.request("GET", "/healthz", None),
        }
    )


@MESSAGES.check("send-validation", misspeaking, fix="Refuse the whole request before looking at any target.")
async def send_validation(scene: Scene) -> Outcome:
    """A send needs content, and from one to `direct_recipients` recipients.

    Sends an empty body, to no recipient, and to one too many.
    """
    refusals = {f"a send with {what}": Refusal(400, code) for what, code in _NO_SEND.items()}
    return expect_refusals(scene.refused(refusals)).conclude("all three got their 400s")


@WIRE.check("strict-json", misspeaking, fix="Decode strictly: one object, known members, exact types.")
async def strict_json(scene: Scene) -> Outcome:
    """Bad syntax, a wrong type, an unknown member or trailing data is 400 `invalid_json`.

    Sends one request of each kind.
    """
    return expect_refusals(scene.refused(dict.fromkeys(_NOT_JSON, Refusal(400, "invalid_json")))).conclude(
        "all got 400"
    )


@WIRE.check(
    "strict-unicode", misspeaking, fix="Check the bytes and the escapes: a JSON library may repair or pass both."
)
async def strict_unicode(scene: Scene) -> Outcome:
    """A body that is not Unicode text is 400 `invalid_unicode`. It is never repaired (REQ-35).

    Sends a byte that is not UTF-8, and an escaped lone surrogate.
    """
    refusals = dict.fromkeys(_NOT_TEXT, Refusal(400, "invalid_unicode"))
    return expect_refusals(scene.refused(refusals)).conclude("both got 400")


@WIRE.check("unknown-routes", misspeaking, fix="Turn off your framework's 405 and its redirect of a trailing slash.")
async def unknown_routes(scene: Scene) -> Outcome:
    """An unknown route or a wrong method is 404 `not_found`: never 405, and never a redirect, which no client follows.

    Asks for an unknown route, posts to one that only reads, and adds a slash to another.
    """
    return expect_refusals(scene.refused(dict.fromkeys(_NO_ROUTE, Refusal(404, "not_found")))).conclude("all got 404")


@WIRE.check("health", misspeaking, level=Level.SHOULD, fix="Answer GET /healthz without a credential.")
async def health(scene: Scene) -> str:
    """GET /healthz needs no credential, and says `ok`.

    Asks without one.
    """
    expect("GET /healthz gives", outcome(scene["health"]), "200 ok", scene["health"])
    return "200 ok"
