"""One HTTP request and its response, which is plain JSON unless something has to be sent first."""

from collections.abc import Callable

lazy from starlette.requests import Request as StarletteRequest
lazy from starlette.types import Send

from wireproof_providers.mcp.messages import Json


class HttpCall:
    """A handler may read `headers`, `body` and `request`, and set `status` and `reply_headers`."""

    def __init__(self, request: StarletteRequest, body: bytes, send: Send, event: Callable[[Json], bytes]) -> None:
        self.request = request
        self.headers = request.headers
        self.body = body
        self.status = 200
        self.reply_headers: dict[str, str] = {}
        self.is_streaming = False
        self._send = send
        self._event = event

    async def open_stream(self) -> None:
        if not self.is_streaming:
            self.is_streaming = True
            await self._start(
                {"content-type": "text/event-stream", "cache-control": "no-cache", "x-accel-buffering": "no"}
            )

    async def send(self, message: Json) -> None:
        await self.write(self._event(message))

    async def write(self, data: bytes) -> None:
        await self.open_stream()
        await self._send({"type": "http.response.body", "body": data, "more_body": True})

    async def finish(self, body: bytes = b"") -> None:
        if not self.is_streaming:
            await self._start(
                {"content-length": str(len(body))} | ({"content-type": "application/json"} if body else {})
            )
        await self._send({"type": "http.response.body", "body": body})

    async def wait_closed(self) -> None:
        while (await self.request.receive())["type"] != "http.disconnect":
            pass

    async def _start(self, defaults: dict[str, str]) -> None:
        headers = defaults | {name.lower(): value for name, value in self.reply_headers.items()}
        encoded = [(name.encode(), value.encode("latin-1")) for name, value in headers.items()]
        await self._send({"type": "http.response.start", "status": self.status, "headers": encoded})
