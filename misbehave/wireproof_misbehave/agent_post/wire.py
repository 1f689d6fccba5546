"""Faults in decoding, routing and answering."""

import json
from dataclasses import replace
from typing import Any, override

import anyio
lazy from starlette.requests import Request
lazy from starlette.responses import Response

from wireproof import misbehaviour
from wireproof_providers.agent_post import AgentPost
from wireproof_providers.agent_post.calls import Call
from wireproof_providers.agent_post.refusals import Refusal
from wireproof_providers.agent_post.sending import Upload
from wireproof_providers.agent_post.store import Json


@misbehaviour(
    "ignore-unknown-members", trips={"strict-json": "an unknown member got 200 rejected invalid_target, expected 400"}
)
class IgnoreUnknownMembers(AgentPost):
    """Drops from a send the members that it does not know."""

    @override
    def post_direct(self, call: Call) -> Json:
        known = {name: value for name, value in self.decode(call.body).items() if name in ("to_agent_ids", "body")}
        return super().post_direct(replace(call, body=json.dumps(known).encode()))


@misbehaviour("repair-unicode", trips={"strict-unicode": "a byte that is not UTF-8 got 200 rejected invalid_target"})
class RepairUnicode(AgentPost):
    """Puts U+FFFD for bytes that are not UTF-8."""

    @override
    def decode(self, data: bytes) -> Any:
        return super().decode(data.decode(errors="replace").encode())


@misbehaviour("framework-routing", trips={"unknown-routes": "a wrong method got 405 method_not_allowed, expected 404"})
class FrameworkRouting(AgentPost):
    """Answers 405 to a wrong method, and redirects a trailing slash, as Starlette's router does."""

    @override
    async def respond(self, request: Request) -> Response:
        response, path = await super().respond(request), request.scope["path"]
        if path.endswith("/"):
            response.status_code, response.headers["location"] = 307, path.rstrip("/")
        elif not self.route(request.method, path)[0] and self.route("GET", path)[0]:
            return self.render(Call("", {}, {}), {"error": {"code": "method_not_allowed"}}, 405)
        return response


@misbehaviour("health-needs-key", warns={"health": 'GET /healthz gives "401 unauthorized", expected "200 ok"'})
class HealthNeedsKey(AgentPost):
    """Puts the health route behind authentication."""

    @override
    async def respond(self, request: Request) -> Response:
        if request.scope["path"] == "/healthz":
            return self.refuse(Call("", {}, {}), Refusal("unauthorized"))
        return await super().respond(request)


@misbehaviour("null-for-empty", trips={"response-shapes": "/next_cursor is null, expected a string"})
class NullForEmpty(AgentPost):
    """Writes null for an empty list and an empty cursor, as Go's encoder may."""

    @override
    def render(self, call: Call, answer: Json | Upload, status: int = 200) -> Response:
        if isinstance(answer, dict):
            answer = {name: None if value in ("", []) else value for name, value in answer.items()}
        return super().render(call, answer, status)


@misbehaviour("created-201", trips={"success-status": "POST /api/v1/groups succeeds with the status 201, expected 200"})
class Created201(AgentPost):
    """Answers 201 when it has made a group."""

    @override
    async def respond(self, request: Request) -> Response:
        response = await super().respond(request)
        if response.status_code == 200 and self.route(request.method, request.scope["path"])[0] == "post_group":
            response.status_code = 201
        return response


@misbehaviour("flat-errors", trips={"error-format": '/error is "…", expected an object'})
class FlatErrors(AgentPost):
    """Gives an error's code in place of the error."""

    @override
    def refuse(self, call: Call, refusal: Refusal) -> Response:
        return self.render(call, {"error": refusal.code}, refusal.status)


@misbehaviour("cacheable", warns={"response-headers": 'has cache-control: "", expected no-store'})
class Cacheable(AgentPost):
    """Lets caches keep its answers."""

    @override
    async def respond(self, request: Request) -> Response:
        response = await super().respond(request)
        del response.headers["cache-control"]
        return response


@misbehaviour(
    "groups-unsaved",
    trips={"valid-requests": "POST /api/v1/groups answered a valid request with 500 internal_error"},
    untested={"group-creation": "needs POST /api/v1/groups, which answered a valid request with 500"},
)
class GroupsUnsaved(AgentPost):
    """Fails whenever it is asked for a group."""

    @override
    def post_group(self, call: Call) -> Json:
        raise Refusal("internal_error")


@misbehaviour("hang", trips={"liveness": "no answer within 10 s, after the request"})
class Hang(AgentPost):
    """Accepts connections, and answers nothing."""

    @override
    async def respond(self, request: Request) -> Response:
        await anyio.sleep_forever()
        return await super().respond(request)
