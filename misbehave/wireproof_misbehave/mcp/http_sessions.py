"""Faults in legacy HTTP sessions."""

from typing import ClassVar, override

from wireproof import misbehaviour
from wireproof_misbehave.mcp.overlays import HTTP, Legacy
from wireproof_providers.mcp.messages import Session
from wireproof_providers.mcp.server import HttpCall, HttpRefusal, RpcError


@misbehaviour("session-with-space", trips={"http-session-charset": 'has the character " "'}, transports=HTTP)
class SessionWithSpace(Legacy):
    """Has a space in its session ids."""

    @override
    def new_session_id(self) -> str:
        return f"session {super().new_session_id()}"


@misbehaviour(
    "sequential-session",
    warns={"http-session-unique": "session ids differ in only 1 of their characters"},
    transports=HTTP,
)
class SequentialSession(Legacy):
    """Numbers its sessions."""

    opened = 0

    @override
    def new_session_id(self) -> str:
        self.opened += 1
        return f"session-{self.opened}"


class Restates(Legacy):
    """Changes the status with which a session is found wanting."""

    statuses: ClassVar[dict[int | None, int]] = {}

    @override
    def find_session(self, call: HttpCall) -> Session:
        try:
            return super().find_session(call)
        except RpcError as error:
            if "ession" in str(error):
                error.status = self.statuses.get(error.status, error.status)
            raise


@misbehaviour("missing-session-500", warns={"http-session-missing": "got HTTP 500"}, transports=HTTP)
class MissingSession500(Restates):
    """Answers a request that has no session id with 500."""

    statuses = {400: 500}


@misbehaviour(
    "dead-session-400",
    trips={"http-session-terminated": "a deleted session got HTTP 400"},
    warns={"http-session-unknown": "never issued got HTTP 400"},
    transports=HTTP,
)
class DeadSession400(Restates):
    """Answers a session that it does not have with 400."""

    statuses = {404: 400}


@misbehaviour("zombie-session", trips={"http-session-terminated": "a deleted session got a result"}, transports=HTTP)
class ZombieSession(Legacy):
    """Says that a session is deleted, and keeps it."""

    @override
    async def delete(self, call: HttpCall) -> None:
        call.status = 204


@misbehaviour("delete-500", warns={"http-session-delete": "got HTTP 500"}, transports=HTTP)
class Delete500(Legacy):
    """Fails on DELETE."""

    @override
    async def delete(self, call: HttpCall) -> None:
        raise HttpRefusal(500)
