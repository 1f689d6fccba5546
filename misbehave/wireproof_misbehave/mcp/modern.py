"""Faults of the modern era."""

from typing import Any, override

from wireproof import misbehaviour
from wireproof_misbehave.edits import DROP, edited
from wireproof_misbehave.mcp.overlays import (
    HANG,
    STDIO,
    Answers,
    EditsCapabilities,
    EditsResult,
    Interjects,
    Mishandles,
    Modern,
)
from wireproof_providers.mcp.protocol import Handler
from wireproof_providers.mcp.server import Json, Request, RpcError
from wireproof_spec.mcp.names import CAPABILITIES_KEY, CLIENT_KEY, MODERN, SERVER_KEY


@misbehaviour("no-discover", trips={"modern-discover": "server/discover ended so: …error -32601"})
class NoDiscover(Mishandles, Modern):
    """Speaks 2026-07-28, but has no server/discover."""

    method, answer = "server/discover", -32601

    @override
    def handlers(self, request: Request) -> dict[str, Handler]:
        return {name: one for name, one in super().handlers(request).items() if name != self.method}


@misbehaviour(
    "discover-without-capabilities",
    trips={"modern-discover": "/capabilities is missing", "caps-declared": "tools is not declared"},
)
class DiscoverWithoutCapabilities(EditsResult, Modern):
    """Leaves its capabilities out of discovery."""

    method, edits = "server/discover", {"capabilities": DROP}


@misbehaviour("discover-other-versions", trips={"modern-discover": 'supportedVersions is ["2026-06-01"]'})
class DiscoverOtherVersions(EditsResult, Modern):
    """Does not list the version that it speaks."""

    method, edits = "server/discover", {"supportedVersions": ["2026-06-01"]}


@misbehaviour("no-result-type", trips={"modern-result-type": "resultType is absent"})
class NoResultType(EditsResult, Modern):
    """Leaves resultType out."""

    edits = {"resultType": DROP}


@misbehaviour("anonymous", warns={"modern-server-info": 'serverInfo"] is absent'})
class Anonymous(EditsResult, Modern):
    """Does not name itself in its results."""

    edits = {"_meta": DROP}


@misbehaviour("versionless-server-info", warns={"modern-server-info": "/version is missing"})
class VersionlessServerInfo(EditsResult, Modern):
    """Names itself without a version."""

    edits = {"_meta": {SERVER_KEY: {"name": "harbour"}}}


@misbehaviour("no-cache-hints", trips={"modern-cache-hints": "the result of prompts/list: /ttlMs is missing"})
class NoCacheHints(EditsResult, Modern):
    """Leaves the cache hints out of a list."""

    method, edits = "prompts/list", {"ttlMs": DROP}


@misbehaviour("negative-ttl", trips={"modern-cache-hints": "/ttlMs is -1, expected at least 0"})
class NegativeTtl(EditsResult, Modern):
    """Gives a resource a negative time to live."""

    method, edits = "resources/read", {"ttlMs": -1}


@misbehaviour(
    "require-discover",
    trips={"modern-no-handshake": "tools/list before discovery ended so: error -32600"},
    transports=STDIO,
)
class RequireDiscover(Modern):
    """Serves nothing until it has been discovered."""

    is_discovered = False

    @override
    async def authorize(self, request: Request) -> None:
        self.is_discovered |= request.method == "server/discover"
        if not self.is_discovered:
            raise RpcError(-32600, "call server/discover first")


@misbehaviour("optional-meta", trips={"modern-meta-required": "a request with no clientCapabilities got a result"})
class OptionalMeta(Modern):
    """Does without the client's capabilities."""

    @override
    def check_metadata(self, request: Request) -> None:
        request.meta.setdefault(CAPABILITIES_KEY, {})
        super().check_metadata(request)


@misbehaviour(
    "remember-capabilities", trips={"modern-meta-required": "a request with no clientCapabilities got a result"}
)
class RememberCapabilities(Modern):
    """Takes the client's capabilities from an earlier request."""

    remembered: Json | None = None

    @override
    def check_metadata(self, request: Request) -> None:
        request.meta.setdefault(CAPABILITIES_KEY, self.remembered)
        super().check_metadata(request)
        self.remembered = request.meta[CAPABILITIES_KEY]


@misbehaviour("require-client-info", trips={"modern-client-info-optional": "got error -32602"})
class RequireClientInfo(Modern):
    """Refuses a client that does not name itself."""

    @override
    async def authorize(self, request: Request) -> None:
        if CLIENT_KEY not in request.meta:
            raise RpcError(-32602, "clientInfo is required")


@misbehaviour(
    "accept-any-version", trips={"modern-unsupported-version": "the version 2099-01-01 got a result"}, transports=STDIO
)
class AcceptAnyVersion(Modern):
    """Serves a request of any version."""

    @override
    def check_version(self, request: Request) -> None:
        pass


@misbehaviour(
    "remember-version",
    trips={"modern-unsupported-version": "after requests in a supported one, got a result"},
    transports=STDIO,
)
class RememberVersion(Modern):
    """Checks the version only until one request has passed."""

    is_settled = False

    @override
    def check_version(self, request: Request) -> None:
        if not self.is_settled:
            super().check_version(request)
        self.is_settled = True


@misbehaviour("draft-error-codes", trips={"modern-unsupported-version": "error -32004"})
class DraftErrorCodes(Modern):
    """Refuses a version with the code of a draft."""

    @override
    def refuse(self, request: Request, error: RpcError) -> Json:
        is_for_version = error.code == -32022
        return edited(super().refuse(request, error), {"error/code": -32004} if is_for_version else {})


@misbehaviour(
    "version-error-without-request",
    trips={"modern-unsupported-version": "the data of error -32022 is"},
    transports=STDIO,
)
class VersionErrorWithoutRequest(Modern):
    """Does not say which version it refused."""

    @override
    def unsupported(self, requested: Any) -> RpcError:
        return RpcError(-32022, "unsupported protocol version", {"supported": [MODERN]})


@misbehaviour("inconsistent-versions", warns={"modern-versions-agree": 'error -32022 names ["2026-07-28"]'})
class InconsistentVersions(EditsResult, Modern):
    """Lists a version in discovery that its errors do not."""

    method, edits = "server/discover", {"supportedVersions": [MODERN, "2026-12-01"]}


@misbehaviour("keep-ping", warns={"modern-removed-methods": "the removed method ping got a result"})
class KeepPing(Answers, Modern):
    """Still answers ping."""

    method = "ping"


@misbehaviour("reserved-error-code", trips={"modern-error-codes": "has the code -32050"})
class ReservedErrorCode(Answers, Modern):
    """Fails a call with a code that MCP reserves."""

    method, answer = "survey", -32050


@misbehaviour("server-request", trips={"modern-no-requests": 'the server sent the request "roots/list"'})
class ServerRequest(Interjects, Modern):
    """Sends a request of its own."""

    message = {"id": "r", "method": "roots/list"}


@misbehaviour("chatty", trips={"modern-no-unasked-logs": "yet the server sent notifications/message"})
class Chatty(Interjects, Modern):
    """Logs for a request that did not ask for logs."""

    message = {"method": "notifications/message", "params": {"level": "info", "data": "surveying"}}


@misbehaviour("input-required-on-list", trips={"modern-input-required": "prompts/list got an input_required result"})
class InputRequiredOnList(EditsResult, Modern):
    """Asks for input in a list's result."""

    method, edits = "prompts/list", {"resultType": "input_required", "requestState": "1"}


@misbehaviour("undeclared-elicitation", trips={"modern-input-required": 'asks for ["elicitation/create"]'})
class UndeclaredElicitation(Answers, Modern):
    """Asks for elicitation of a client that has not declared it."""

    method = "survey"
    answer = {"resultType": "input_required", "inputRequests": {"depth": {"method": "elicitation/create"}}}


@misbehaviour("input-required-for-nothing", trips={"modern-input-required": "has nothing to act on"})
class InputRequiredForNothing(Answers, Modern):
    """Asks for input, but not for any in particular."""

    method, answer = "survey", {"resultType": "input_required"}


@misbehaviour("bare-extension-id", trips={"modern-extension-ids": 'an extension is named "tides"'})
class BareExtensionId(EditsCapabilities, Modern):
    """Names an extension with no prefix."""

    edits = {"extensions": {"tides": {}}}


@misbehaviour("mute-refusal", warns={"modern-initialize-hint": "expected an error that names 2026-07-28"})
class MuteRefusal(Answers, Modern):
    """Refuses initialize without naming its versions."""

    method, answer = "initialize", -32601


@misbehaviour("ignore-initialize", warns={"modern-initialize-hint": "initialize: no answer"})
class IgnoreInitialize(Answers, Modern):
    """Does not answer initialize at all."""

    method, answer = "initialize", HANG
