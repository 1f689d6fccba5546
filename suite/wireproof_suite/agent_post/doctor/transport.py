"""The doctor's only way to a server. It has no means to send anything but a few GETs."""

from typing import Self

import anyio

from wireproof import __version__, limits
from wireproof.wire.connections import CannotConnect, ConnectionLost, Connections, NotSendable
from wireproof.wire.exchange import Message
from wireproof_spec.agent_post.config import Credentials

# None of these shows another party's messages or address.
HEALTH, ME, LIMITS, INBOX = ROUTES = ("/healthz", "/api/v1/me", "/api/v1/limits", "/api/v1/inbox?limit=1")


class NoReply(Exception):
    """Says why."""


class GetOnly:
    """No redirect is followed, so the key goes to the configured origin alone."""

    def __init__(self, credentials: Credentials, timeout: float) -> None:
        self._credentials = credentials
        self._timeout = timeout
        self._connections = Connections()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        with anyio.CancelScope(shield=True):
            await self._connections.close()

    async def get(self, route: str) -> Message:
        if route not in ROUTES:
            raise PermissionError(f"the doctor may not ask for {route}")
        try:
            with anyio.fail_after(self._timeout):
                return await self._read(route)
        except TimeoutError:
            raise NoReply(f"no answer within {self._timeout:g} s") from None
        except (CannotConnect, NotSendable, OSError) as error:
            raise NoReply(f"cannot connect: {error}") from None
        except ConnectionLost as error:
            raise NoReply(f"the connection broke: {error}") from None

    async def _read(self, route: str) -> Message:
        headers = {"user-agent": f"wireproof/{__version__}"}
        if route != HEALTH:
            headers["authorization"] = f"Bearer {self._credentials.key}"
        url, body = self._credentials.origin + route, bytearray()
        response = await self._connections.open("GET", url, headers, b"", connect_timeout=self._timeout)
        try:
            while (chunk := await response.read()) is not None:
                body += chunk
                if len(body) > limits.MIB:
                    raise NoReply("the answer is larger than 1 MiB")
        finally:
            await response.close()
        return Message(bytes(body), headers=response.headers, status=response.status)
