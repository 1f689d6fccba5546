"""The webhook that the engine delivers to. It is the only URL that an engine is ever handed."""

from contextlib import suppress
from dataclasses import dataclass

import anyio
from anyio.abc import SocketAttribute, SocketStream
from anyio.streams.buffered import BufferedByteReceiveStream

from wireproof import UsageError, probe
from wireproof.wire.origins import is_loopback
from wireproof_suite.algenta.session import Blocked, Session

_ANSWER = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: 2\r\nconnection: close\r\n\r\n{}"
_HEAD_BYTES = 1 << 16
_GONE = (anyio.IncompleteRead, anyio.DelimiterNotFound, anyio.BrokenResourceError, anyio.ClosedResourceError, OSError)

HOW_TO_REACH = "pass --webhook-listen and --webhook-url with an address that the engine can reach"


@dataclass
class Hook:
    """One path. If it stalls, it takes the request and never says anything."""

    url: str
    stalls: bool
    arrivals: int = 0


class Listener:
    def __init__(self, engine: Session, url: str) -> None:
        self._run = engine.run
        self._url = url.rstrip("/")
        self._hooks: dict[bytes, Hook] = {}

    def hook(self, *, stalls: bool = False) -> Hook:
        token = f"wireproof-{self._run.token(16)}"
        self._hooks[token.encode()] = hook = Hook(f"{self._url}/{token}", stalls)
        return hook

    async def handle(self, stream: SocketStream) -> None:
        """Any method and any body will do: the request's form is unspecified."""
        with suppress(*_GONE):
            async with stream:
                head = await BufferedByteReceiveStream(stream).receive_until(b"\r\n\r\n", _HEAD_BYTES)
                request_line = head.partition(b"\r\n")[0]
                if hook := next((hook for token, hook in self._hooks.items() if token in request_line), None):
                    hook.arrivals += 1
                    if not hook.stalls:
                        await stream.send(_ANSWER)
                    async for _ in stream:  # closing on an unread body would reset the connection
                        pass


@probe
async def listener(engine: Session) -> Listener:
    options, run = engine.options, engine.run
    host, port = options.webhook_listen or ("127.0.0.1", 0)
    is_local = is_loopback(engine.base)
    # To a remote engine, a loopback address would mean its own machine.
    if not (is_local or options.webhook_url) and (is_loopback(_origin(host, 1)) or host in ("0.0.0.0", "::")):
        raise Blocked(f"a remote engine cannot deliver to this machine's loopback: {HOW_TO_REACH}", "needs_infra")
    try:
        sockets = await anyio.create_tcp_listener(local_host=host, local_port=port)
    except OSError as error:
        raise UsageError(f"cannot listen for webhooks on {host}:{port}: {error.strerror or error}") from None
    webhooks = Listener(engine, options.webhook_url or _origin(host, sockets.extra(SocketAttribute.local_port)))

    async def serve() -> None:
        async with sockets:
            await sockets.serve(webhooks.handle)

    run.tasks.start_soon(serve)
    return webhooks


def _origin(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
