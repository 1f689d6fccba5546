"""A protected server, and faults in its challenge."""

from collections.abc import Sequence
from typing import Any, override

from wireproof import Verdict, misbehaviour, variant
from wireproof_misbehave.mcp.overlays import HTTP, Legacy
from wireproof_providers.mcp.server import HttpCall, HttpRefusal

_WITH_TOKEN = ("--header", "Authorization: Bearer harbour-key")


_WELL_KNOWN = "/.well-known/oauth-protected-resource"


class Protected(Legacy):
    servers: Sequence[str] = ("https://login.invalid",)

    def __init__(self, origin: str = "") -> None:
        super().__init__()
        self.origin = origin

    def challenge(self) -> str:
        return f'Bearer resource_metadata="{self.origin}{_WELL_KNOWN}"'

    def accepts(self, authorization: str) -> bool:
        return authorization == "Bearer harbour-key"

    @override
    async def admit(self, call: HttpCall) -> None:
        if call.request.url.path == _WELL_KNOWN:
            raise HttpRefusal(200, {"resource": self.origin + self.path, "authorization_servers": list(self.servers)})
        if not self.accepts(call.headers.get("authorization", "")):
            raise HttpRefusal(401, headers={"www-authenticate": self.challenge()})
        await super().admit(call)

    @override
    def route(self, path: str | None = None) -> Any:
        return super().route("/{anything:path}")


@variant("oauth", transports=HTTP, needs=_WITH_TOKEN)
class Oauth(Protected):
    """Needs a bearer token, and names its metadata in the challenge."""


@variant("well-known-only", transports=HTTP, needs=_WITH_TOKEN)
class WellKnownOnly(Protected):
    """Has its metadata at the well-known address only."""

    @override
    def challenge(self) -> str:
        return "Bearer"


@misbehaviour("locked", untested={"handshake": "credentials needed"}, transports=HTTP, verdict=Verdict.UNTESTED)
class Locked(Protected):
    """Needs a token that the run was not given, which is no fault."""


@misbehaviour(
    "bare-401",
    warns={"auth-challenge": "the 401 leads to no resource metadata"},
    transports=HTTP,
    verdict=Verdict.UNTESTED,
)
class Bare401(Legacy):
    """Answers 401, with no way to learn how to get a token."""

    @override
    async def admit(self, call: HttpCall) -> None:
        raise HttpRefusal(401)


@misbehaviour(
    "bare-401-with-oauth",
    trips={"auth-challenge": "the 401 leads to no resource metadata"},
    transports=HTTP,
    needs=("--oauth",),
)
class Bare401WithOauth(Bare401):
    """Does the same, although its operator says that it uses OAuth."""


@misbehaviour("empty-metadata", trips={"auth-metadata": '"authorization_servers": []'}, transports=HTTP)
class EmptyMetadata(Protected):
    """Names no authorization server."""

    servers = ()


@misbehaviour("accept-any-token", trips={"auth-bad-token": "an invented bearer token got a result"}, transports=HTTP)
class AcceptAnyToken(Protected):
    """Asks for a token, and takes any."""

    @override
    def accepts(self, authorization: str) -> bool:
        return authorization.startswith("Bearer ")
