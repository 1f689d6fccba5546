"""Faults in who gets in."""

from typing import override

lazy from starlette.requests import Request

from wireproof import misbehaviour
from wireproof_providers.agent_post import AgentPost
from wireproof_providers.agent_post.admin_routes import bearer
from wireproof_providers.agent_post.calls import Call
from wireproof_providers.agent_post.store import Json


@misbehaviour("me-gives-host-id", trips={"identity": 'REQ-09: GET me gives {"id": "host_'})
class MeGivesHostId(AgentPost):
    """Answers GET me with the id of the agent's host."""

    @override
    def get_me(self, call: Call) -> Json:
        me = super().get_me(call)
        return me | {"id": me["host_id"]}


@misbehaviour("accept-any-key", trips={"key-required": "GET limits with no key got 200, expected 401 unauthorized"})
class AcceptAnyKey(AgentPost):
    """Takes a caller with no known key for the first agent."""

    @override
    def key_holder(self, key: str) -> str | None:
        return super().key_holder(key) or next(
            (row["id"] for row in self.sql("SELECT id FROM agents ORDER BY rowid")), None
        )


@misbehaviour("agent-is-admin", trips={"admin-separate": "GET state with an agent's key got 200, expected 401"})
class AgentIsAdmin(AgentPost):
    """Lets any agent's key into the admin API."""

    @override
    def authenticate_admin(self, call: Call, method: str) -> None:
        if not self.key_holder(bearer(call)):
            super().authenticate_admin(call, method)


@misbehaviour("no-csrf", trips={"admin-csrf": "a POST with a login's cookie alone got 200, expected 403 csrf_required"})
class NoCsrf(AgentPost):
    """Never asks for the CSRF token."""

    @override
    def authenticate_admin(self, call: Call, method: str) -> None:
        super().authenticate_admin(call, "GET")


@misbehaviour("ignore-source-ip", trips={"source-address": "a key whose host lists only … got 200, expected 403"})
class IgnoreSourceIp(AgentPost):
    """Admits a key from anywhere."""

    @override
    def admits(self, host: Json, address: str) -> bool:
        return True


@misbehaviour("subnet-match-ip", trips={"source-address": "a key whose host lists only … got 200, expected 403"})
class SubnetMatchIp(AgentPost):
    """Admits the whole /24 of each listed address."""

    @override
    def admits(self, host: Json, address: str) -> bool:
        return any(listed.rpartition(".")[0] == address.rpartition(".")[0] for listed in host["ips"])


@misbehaviour("first-ip-only", trips={"source-address": 'after other addresses gets "403 source_ip_denied"'})
class FirstIpOnly(AgentPost):
    """Looks only at a host's first address."""

    @override
    def admits(self, host: Json, address: str) -> bool:
        return super().admits(host | {"ips": host["ips"][:1]}, address)


@misbehaviour("trust-forwarded-for", trips={"forwarded-headers": "with X-Forwarded-For got 200, expected 403"})
class TrustForwardedFor(AgentPost):
    """Believes X-Forwarded-For, as uvicorn does by default on loopback."""

    @override
    def source_address(self, request: Request) -> str:
        return request.headers.get("x-forwarded-for") or super().source_address(request)


@misbehaviour("revoked-key-works", trips={"key-revocation": "a revoked key got 200, expected 401 unauthorized"})
class RevokedKeyWorks(AgentPost):
    """Says that a key is revoked, and keeps it."""

    @override
    def revoke_key(self, agent_id: str) -> None:
        pass


@misbehaviour(
    "ignore-disabled-host",
    trips={
        "disabled-accounts": "the key of an agent on a disabled host got 200, expected 401 unauthorized",
        "disabled-targets": 'a send to an agent on a disabled host gives "sent", expected "rejected invalid_target"',
        "directory": 'once its host is disabled, the directory lists ["the test agent"], expected []',
    },
)
class IgnoreDisabledHost(AgentPost):
    """Looks at an agent's own `enabled`, and never at its host's."""

    @override
    def is_enabled(self, agent_id: str) -> bool:
        return bool(self.row("SELECT 1 FROM agents WHERE id = ? AND enabled", agent_id))


@misbehaviour("never-seen", trips={"last-access": 'last_access is [null, null], expected [null, "a time"]'})
class NeverSeen(AgentPost):
    """Never notes when an agent last called."""

    @override
    def note_access(self, agent_id: str) -> None:
        pass
