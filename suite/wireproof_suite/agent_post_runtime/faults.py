"""The layer between the runtime and the honest server: it records every request, and springs the scenario's traps."""

from collections.abc import Awaitable, Callable
from typing import Any

import anyio
lazy from starlette.types import ASGIApp, Receive, Scope, Send

from wireproof import rawjson
from wireproof.rawjson import Json
from wireproof.wire.exchange import Message
from wireproof_suite.agent_post_runtime.events import Call, Delivery
from wireproof_suite.agent_post_runtime.launch import KEPT_BYTES

_DRIP_SECONDS = 0.2
_JSON = {"content-type": "application/json"}


class Held:
    """A request that has arrived, and that the server has not yet seen."""

    def __init__(self, call: Call, server: ASGIApp, scope: Scope) -> None:
        self.call = call
        self._server = server
        self._scope = scope

    async def commit(self) -> None:
        """Let the server act on it."""
        parts: list[Any] = []

        async def receive() -> dict[str, Any]:
            return {"type": "http.request", "body": self.call.request.body}

        async def send(part: Any) -> None:
            parts.append(part)

        await self._server(self._scope, receive, send)
        headers = {name.decode(): value.decode("latin-1") for name, value in parts[0]["headers"]}
        body = b"".join(part.get("body", b"") for part in parts[1:])
        self.call.reply = Message(body, headers=headers, status=parts[0]["status"])

    def answer(self, status: int, document: Json) -> None:
        """Answer in the server's place."""
        self.call.reply = Message(rawjson.encode(document), headers=_JSON, status=status)

    def fault(self, description: str, delivery: Delivery = Delivery.WHOLE) -> None:
        self.call.fault, self.call.delivery = description, delivery


class FaultLayer:
    def __init__(self, server: ASGIApp, handle: Callable[[Held], Awaitable[None]]) -> None:
        self._server = server
        self._handle = handle

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or (body := await _body(receive)) is None:
            return
        call = Call(scope["method"], scope["path"], scope["query_string"].decode("latin-1"), Message(body))
        held = Held(call, self._server, scope)
        await self._handle(held)
        if call.reply and call.delivery is not Delivery.CLOSED:
            await _deliver(call.reply, call.delivery, receive, send)
        if call.delivery is not Delivery.WHOLE:
            # ASGI cannot hang up, but uvicorn's `send` is a method of the object that holds the socket.
            send.__self__.transport.close()  # type: ignore[attr-defined]
            await receive()


async def _body(receive: Receive) -> bytes | None:
    body = bytearray()
    while (part := await receive())["type"] == "http.request":
        body += part.get("body", b"")
        if not part.get("more_body") or len(body) > KEPT_BYTES:
            return bytes(body)
    return None


async def _deliver(reply: Message, delivery: Delivery, receive: Receive, send: Send) -> None:
    headers = _JSON if delivery is Delivery.DRIPPED else {**reply.headers, "content-length": str(len(reply.body))}
    raw = [(name.encode(), value.encode("latin-1")) for name, value in headers.items()]
    await send({"type": "http.response.start", "status": reply.status, "headers": raw})
    while delivery is Delivery.DRIPPED:
        await send({"type": "http.response.body", "body": b" ", "more_body": True})
        with anyio.move_on_after(_DRIP_SECONDS):
            await receive()  # the runtime has hung up
            return
    is_cut = delivery is Delivery.TRUNCATED
    body = reply.body[: len(reply.body) // 2] if is_cut else reply.body
    await send({"type": "http.response.body", "body": body, "more_body": is_cut})
