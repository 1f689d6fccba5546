"""Faults in opening a session, and in keeping to what was declared."""

from typing import override

from wireproof import misbehaviour
from wireproof_misbehave.edits import DROP, Crash
from wireproof_misbehave.mcp.overlays import (
    HANG,
    HTTP,
    STDIO,
    Answers,
    Crashes,
    EditsCapabilities,
    EditsResult,
    Interjects,
    Legacy,
    Mishandles,
)
from wireproof_providers.mcp.harbour import HarbourServer
from wireproof_providers.mcp.messages import Session
from wireproof_providers.mcp.server import Json, Request, text_result
from wireproof_providers.mcp.stdio import Output
from wireproof_spec.mcp.names import LEGACY, MODERN


@misbehaviour("refuse-everyone", trips={"handshake": "initialize got error -32603"})
class RefuseEveryone(Answers):
    """Answers every request, the opening ones too, with an internal error."""

    answer = -32603


@misbehaviour("exit-at-once", trips={"handshake": "initialize: the provider exited with status 1"}, transports=STDIO)
class ExitAtOnce(Crashes):
    """Dies on its first message."""


@misbehaviour("never-answer", trips={"handshake": "initialize: no answer within"})
class NeverAnswer(Answers):
    """Reads requests and answers none."""

    answer = HANG


@misbehaviour("die-on-call", trips={"liveness": "exited with status 1, after the request …survey"}, transports=STDIO)
class DieOnCall(Crashes):
    """Dies when one of its tools is called."""

    method = "survey"


@misbehaviour("hang-on-list", trips={"liveness": "no answer within …prompts/list"})
class HangOnList(Answers, Legacy):
    """Never answers prompts/list."""

    method, answer = "prompts/list", HANG


@misbehaviour("no-server-info", trips={"init-result": "/serverInfo is missing"})
class NoServerInfo(EditsResult, Legacy):
    """Leaves serverInfo out of the handshake."""

    method, edits = "initialize", {"serverInfo": DROP}


@misbehaviour("capability-true", trips={"init-result": "/capabilities/logging is true, expected an object"})
class CapabilityTrue(EditsCapabilities, Legacy):
    """Declares a capability with true, not an object."""

    edits = {"logging": True}


@misbehaviour("own-version-number", trips={"init-result": 'protocolVersion is "1.0.0"'})
class OwnVersionNumber(EditsResult, Legacy):
    """Gives its own version as the protocol's."""

    method, edits = "initialize", {"protocolVersion": "1.0.0"}


@misbehaviour("unpublished-revision", warns={"init-result": 'protocolVersion is "2024-10-07"'})
class UnpublishedRevision(EditsResult, Legacy):
    """Speaks only a draft that was never published."""

    method, edits = "initialize", {"protocolVersion": "2024-10-07"}


@misbehaviour("echo-any-version", trips={"init-version-unknown": "asked for 1999-01-01, the server agreed to it"})
class EchoAnyVersion(HarbourServer):
    """Agrees to whatever version the client names."""

    @override
    def negotiate(self, wanted: str) -> str:
        return wanted


@misbehaviour(
    "crash-on-unknown-version",
    trips={"init-version-unknown": "asking for 1999-01-01: the provider exited"},
    transports=STDIO,
)
class CrashOnUnknownVersion(Legacy):
    """Dies when the client names a version that it does not know."""

    @override
    async def respond(self, request: Request) -> Json | None:
        if request.method == "initialize" and request.params["protocolVersion"] not in LEGACY:
            raise Crash
        return await super().respond(request)


@misbehaviour(
    "500-on-unknown-version", trips={"init-version-unknown": "asking for 1999-01-01 got HTTP 500"}, transports=HTTP
)
class ErrorPageOnUnknownVersion(CrashOnUnknownVersion):
    """Lets an exception out when the client names a version that it does not know."""


@misbehaviour(
    "version-flip",
    trips={"init-version-stable": 'asked for 2025-11-25, which it had offered, the server answered "2025-06-18"'},
)
class VersionFlip(Legacy):
    """Offers its newest version to everyone but a client that asks for it."""

    @override
    def negotiate(self, wanted: str) -> str:
        return LEGACY[1] if wanted == LEGACY[0] else super().negotiate(wanted)


@misbehaviour("fallback-oldest", warns={"init-version-latest": "falls back to 2024-11-05, expected 2025-11-25"})
class FallbackOldest(HarbourServer):
    """Falls back to its oldest revision."""

    @override
    def negotiate(self, wanted: str) -> str:
        return wanted if wanted in LEGACY else LEGACY[-1]


@misbehaviour("modern-handshake", trips={"init-no-modern-handshake": "initialize agreed to 2026-07-28"})
class ModernHandshake(HarbourServer):
    """Agrees to 2026-07-28 in initialize."""

    @override
    async def initialize(self, request: Request) -> Json:
        result = await super().initialize(request)
        return result | {"protocolVersion": MODERN} if request.text("protocolVersion") == MODERN else result


@misbehaviour(
    "early-roots-request",
    trips={"init-client-capabilities": "did not declare roots"},
    warns={"init-no-early-requests": 'the server sent "roots/list"'},
)
class EarlyRootsRequest(Interjects):
    """Asks for roots during the handshake, of a client that has none."""

    method, message = "initialize", {"id": "early", "method": "roots/list"}


@misbehaviour("undeclared-sampling", trips={"init-client-capabilities": "did not declare sampling"})
class UndeclaredSampling(Interjects, Legacy):
    """Asks for sampling of a client that has not declared it."""

    message = {"id": "s", "method": "sampling/createMessage", "params": {"messages": [], "maxTokens": 1}}


@misbehaviour(
    "undeclared-log", trips={"init-server-capabilities": "does not declare logging, yet it sent notifications/message"}
)
class UndeclaredLog(EditsCapabilities, Legacy):
    """Sends logs without declaring logging."""

    edits = {"logging": DROP}


@misbehaviour("undeclared-list-change", trips={"init-server-capabilities": "does not declare resources.listChanged"})
class UndeclaredListChange(Interjects, Legacy):
    """Announces a change to a list that it declared to be fixed."""

    message = {"method": "notifications/resources/list_changed"}


@misbehaviour(
    "log-bad-input", warns={"init-server-capabilities": "notifications/message after malformed input"}, transports=STDIO
)
class LogBadInput(EditsCapabilities, Legacy):
    """Reports unreadable input in a log, without declaring logging."""

    edits = {"logging": DROP}

    @override
    async def survey(self, arguments: Json, request: Request) -> Json:
        return text_result("Surveyed.")

    @override
    async def answer_line(self, line: bytes, session: Session, output: Output) -> None:
        if not line.endswith(b"}"):
            await Request({}, session, output, revision=LEGACY[0]).log("error", "unreadable input")
        await super().answer_line(line, session, output)


@misbehaviour("no-ping", trips={"ping-empty": "ping got error -32601"})
class NoPing(Answers, Legacy):
    """Does not implement ping."""

    method, answer = "ping", -32601


@misbehaviour("ping-pong", trips={"ping-empty": 'the result of ping is {"pong": true}'})
class PingPong(Answers, Legacy):
    """Answers ping with a pong."""

    method, answer = "ping", {"pong": True}


@misbehaviour(
    "declare-without-handler", trips={"caps-served": "prompts is declared, but prompts/list got error -32601"}
)
class DeclareWithoutHandler(Answers, Legacy):
    """Declares prompts, but has no prompts/list."""

    method, answer = "prompts/list", -32601


@misbehaviour("failing-list", warns={"caps-served": "resources/list got error -32603"})
class FailingList(Answers, Legacy):
    """Fails whenever its resources are listed."""

    method, answer = "resources/list", -32603


@misbehaviour("serve-undeclared", trips={"caps-declared": "prompts is not declared, yet prompts/list has 2 items"})
class ServeUndeclared(EditsCapabilities):
    """Serves prompts without declaring them."""

    edits = {"prompts": DROP}


@misbehaviour("fake-logging", trips={"logging-set-level": "logging/setLevel got error -32601"})
class FakeLogging(Answers, Legacy):
    """Declares logging, but has no logging/setLevel."""

    method, answer = "logging/setLevel", -32601


@misbehaviour("accept-any-level", warns={"logging-bad-level": 'the log level "loud" got a result'})
class AcceptAnyLevel(Mishandles, Legacy):
    """Accepts a log level that does not exist."""

    method = "logging/setLevel"


@misbehaviour("level-warn", trips={"logging-message-shape": '/params/level is "warn"'})
class LevelWarn(Interjects, Legacy):
    """Logs at the level warn, which is spelt warning."""

    message = {"method": "notifications/message", "params": {"level": "warn", "data": "low tide"}}
