"""The server as a whole: its options, and the way from an HTTP request to a route.

It routes by hand because a framework's router answers 405 to a wrong method and redirects a trailing slash, and
does both before authentication. Serve it with `proxy_headers=False`, or a caller can choose its own address.
"""

import json
import sqlite3
import time
from argparse import ArgumentParser
from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import quote, urlsplit

from anyio.abc import ByteReceiveStream, ByteSendStream
lazy from starlette.requests import ClientDisconnect, Request
lazy from starlette.responses import PlainTextResponse, Response
lazy from starlette.types import ASGIApp, Receive, Scope, Send

from wireproof_providers.agent_post.admin_routes import ADMIN_ROUTES, CLEANUP, bearer
from wireproof_providers.agent_post.agent_routes import AGENT_ROUTES, TAKE_FILES, media_type_of
from wireproof_providers.agent_post.bodies import Bodies
from wireproof_providers.agent_post.calls import Call
from wireproof_providers.agent_post.refusals import Refusal
from wireproof_providers.agent_post.sending import Upload
from wireproof_providers.agent_post.store import Json
lazy from wireproof_providers.agent_post.adapter import Adapter

AGENT_PREFIX, ADMIN_PREFIX = "/api/v1/", "/admin/api/"
IN_MEMORY = ":memory:"
HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
}


class AgentPost(Bodies):
    """A polling mailbox for agents on HTTP; on stdio, the MCP adapter to such a server."""

    @classmethod
    def add_arguments(cls, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--data-dir",
            metavar="FOLDER",
            help=f"for the server's state, or {IN_MEMORY} (default: $AGENT_POST_DATA_DIR, else a folder for this port "
            "under ./agent-post-data; with port 0, nothing is kept)",
        )

    def __init__(
        self,
        *,
        admin_password: str = "",
        data_dir: str | Path = "",
        clock: Callable[[], float] = time.time,
        env: Mapping[str, str] | None = None,
        origin: str = "",
        is_port_fixed: bool = False,
    ) -> None:
        self.env = env or {}
        admin_password = admin_password or self.env.get("AGENT_POST_ADMIN_PASSWORD", "")
        if origin:
            if len(admin_password.encode()) < 12:
                raise ValueError("set AGENT_POST_ADMIN_PASSWORD to a password of 12 bytes or more")
            data_dir = data_dir or self.env.get("AGENT_POST_DATA_DIR", "")
            if not data_dir and is_port_fixed:  # a subclass has rules of its own, and so its own state
                data_dir = f"agent-post-data/{type(self).__name__}-{urlsplit(origin).port}"
        super().__init__(admin_password, None if data_dir in ("", IN_MEMORY) else Path(data_dir), clock)

    async def serve_stdio(self, stdin: ByteReceiveStream, stdout: ByteSendStream) -> int:
        return await Adapter(self.env).serve_stdio(stdin, stdout)

    def http_app(self) -> ASGIApp:
        # Imported here, so that a stdio launch does not wait for it.

        async def app(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["type"] != "http":
                return
            try:
                response = await self.respond(Request(scope, receive))
            except ClientDisconnect:
                return
            await response(scope, receive, send)

        return app

    async def respond(self, request: Request) -> Response:
        path = request.scope["path"]
        call = Call("", request.query_params, request.headers)
        if path == "/healthz":
            return self.render(call, {"status": "ok", "cleanup": CLEANUP})
        if not path.startswith((AGENT_PREFIX, ADMIN_PREFIX)):
            return PlainTextResponse("404 page not found\n", 404, HEADERS)
        try:
            return self.render(call, await self.handle(request, call))
        except Refusal as refusal:
            return self.refuse(call, refusal)
        except sqlite3.Error:
            return self.refuse(call, Refusal("internal_error", message="the change could not be saved"))

    async def handle(self, request: Request, call: Call) -> Json | Upload:
        route, call.id = self.route(request.method, request.scope["path"])
        self.identify(request, call, route)
        if route is None:
            raise Refusal("not_found")
        if request.method != "GET":
            is_multipart = media_type_of(call.headers.get("content-type", "")) == "multipart/form-data"
            receive = self.receive_multipart if is_multipart and route in TAKE_FILES else self.receive_json
            await receive(call, request.stream())
            self.identify(request, call, route)  # the key may have been revoked while the body arrived
        with self.transaction():
            if call.agent_id:
                self.note_access(call.agent_id)
            answer: Json | Upload = getattr(self, route)(call)
        return answer

    def route(self, method: str, path: str) -> tuple[str | None, str]:
        """The name of the method that answers, and the id in the path."""
        prefix, routes = (AGENT_PREFIX, AGENT_ROUTES) if path.startswith(AGENT_PREFIX) else (ADMIN_PREFIX, ADMIN_ROUTES)
        path = path.removeprefix(prefix)
        collection, *steps = path.split("/")
        if not steps or not steps[0] or f"{method} {path}" in routes:
            return routes.get(f"{method} {path}"), ""
        return routes.get(f"{method} {'/'.join([collection, '{id}', *steps[1:]])}"), steps[0]

    def source_address(self, request: Request) -> str:
        """The TCP peer. No header has a say."""
        assert request.client
        return request.client.host

    def identify(self, request: Request, call: Call, route: str | None) -> None:
        if request.scope["path"].startswith(AGENT_PREFIX):
            call.agent_id = self.authenticate(bearer(call), self.source_address(request))
        elif route != "admin_login":
            self.authenticate_admin(call, request.method)

    def refuse(self, call: Call, refusal: Refusal) -> Response:
        return self.render(call, {"error": refusal.error}, refusal.status)

    def render(self, call: Call, answer: Json | Upload, status: int = 200) -> Response:
        headers = HEADERS | call.response_headers
        if isinstance(answer, Upload):
            name = quote(answer.filename, safe="")
            parameter = f'filename="{name}"' if name == answer.filename else f"filename*=utf-8''{name}"
            headers |= {"Content-Type": answer.media_type, "Content-Disposition": f"attachment; {parameter}"}
            return Response(answer.content, status, headers)
        return Response(json.dumps(answer, ensure_ascii=False), status, headers, "application/json")
