"""Serves the shop's files. All of WebMCP is in the page: see site/tools.js, and the form in site/index.html."""

import mimetypes
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

SITE = Path(__file__).parent / "site"


class Shop:
    """A tea shop with five tools in script and one as a form."""

    path = "/"

    def http_app(self) -> Starlette:
        return Starlette(routes=[Route("/", self.respond), Route("/{name}", self.respond)])

    async def respond(self, request: Request) -> Response:
        name = request.path_params.get("name", "index.html")
        text = self.file(name)
        if text is None:
            return Response("not found", 404)
        return Response(text, headers=self.headers(), media_type=mimetypes.guess_type(name)[0])

    def file(self, name: str) -> str | None:
        return next((path.read_text(encoding="utf-8") for path in SITE.iterdir() if path.name == name), None)

    def headers(self) -> dict[str, str]:
        return {"cache-control": "no-cache"}
