"""The routes under /admin/api/, which take the admin password or a login's cookie."""

from collections.abc import Callable
from hmac import compare_digest
from pathlib import Path

lazy from starlette.requests import cookie_parser

from wireproof_providers.agent_post.agent_routes import AgentRoutes
from wireproof_providers.agent_post.calls import Call
from wireproof_providers.agent_post.channels import KINDS
from wireproof_providers.agent_post.refusals import Refusal
from wireproof_providers.agent_post.store import Json
from wireproof_spec.agent_post.models import AgentFields, HostFields, Login

ADMIN_ROUTES = {
    "POST login": "admin_login",
    "GET session": "admin_session",
    "POST logout": "admin_logout",
    "GET state": "admin_state",
    "POST hosts": "admin_create_host",
    "PATCH hosts/{id}": "admin_update_host",
    "POST agents": "admin_create_agent",
    "PATCH agents/{id}": "admin_update_agent",
    "POST agents/{id}/rotate-key": "admin_rotate_key",
    "POST agents/{id}/revoke-key": "admin_revoke_key",
    "PUT settings": "admin_settings",
    "GET channels": "admin_channels",
    "GET channels/{id}/messages": "admin_messages",
    "POST cleanup": "admin_cleanup",
}

# Files are rows, so deleting one never has to be tried again.
CLEANUP = {"pending_files": 0, "last_error": ""}
_LOGIN_SECONDS = 8 * 3600


def bearer(call: Call) -> str:
    scheme, _, credential = call.headers.get("authorization", "").partition(" ")
    return credential if scheme == "Bearer" else ""


class AdminRoutes(AgentRoutes):
    def __init__(self, admin_password: str, data_dir: Path | None, clock: Callable[[], float]) -> None:
        super().__init__(data_dir, clock)
        self.admin_password = admin_password
        self.logins: dict[str, tuple[str, float]] = {}  # cookie: its CSRF token and its end

    def is_admin_password(self, offered: bytes) -> bool:
        return bool(offered) and compare_digest(offered, self.admin_password.encode())

    def login_cookie(self, call: Call) -> str:
        return cookie_parser(call.headers.get("cookie", "")).get("ap_admin", "")

    def authenticate_admin(self, call: Call, method: str) -> None:
        if self.is_admin_password(bearer(call).encode("latin-1")):
            return
        csrf_token, end = self.logins.get(self.login_cookie(call), ("", 0))
        if self.clock() >= end:
            raise Refusal("unauthorized")
        if method != "GET" and not compare_digest(call.headers.get("x-csrf-token", "").encode(), csrf_token.encode()):
            raise Refusal("csrf_required")

    def admin_login(self, call: Call) -> Json:
        if not self.is_admin_password(self.parse(Login, call.body).password.encode()):
            raise Refusal("unauthorized")
        cookie, csrf_token = self.new_id("ses"), self.new_id("csrf")
        self.logins[cookie] = csrf_token, self.clock() + _LOGIN_SECONDS
        attributes = f"Path=/admin; Max-Age={_LOGIN_SECONDS}; HttpOnly; SameSite=Strict"
        call.response_headers["Set-Cookie"] = f"ap_admin={cookie}; {attributes}"
        return {"csrf_token": csrf_token}

    def admin_session(self, call: Call) -> Json:
        return {"csrf_token": self.logins.get(self.login_cookie(call), ("", 0))[0]}

    def admin_logout(self, call: Call) -> Json:
        self.logins.pop(self.login_cookie(call), None)
        return {}

    def admin_state(self, call: Call) -> Json:
        return {
            "hosts": [self.host(row["id"]) for row in self.sql("SELECT id FROM hosts")],
            "agents": [self.agent(row["id"]) for row in self.sql("SELECT id FROM agents")],
            "groups": [self.group(row["id"]) for row in self.sql("SELECT id FROM channels WHERE kind = 'group'")],
            "settings": self.settings.model_dump(),
            "cleanup": CLEANUP,
        }

    def admin_create_host(self, call: Call) -> Json:
        return {"host": self.create_host(**self.parse(HostFields, call.body).model_dump())}

    def admin_update_host(self, call: Call) -> Json:
        return {"host": self.update_host(call.id, **self.parse(HostFields, call.body).model_dump(exclude_unset=True))}

    def admin_create_agent(self, call: Call) -> Json:
        return self.create_agent(**self.parse(AgentFields, call.body).model_dump())

    def admin_update_agent(self, call: Call) -> Json:
        changes = self.parse(AgentFields, call.body).model_dump(exclude_unset=True)
        return {"agent": self.update_agent(call.id, **changes)}

    def admin_rotate_key(self, call: Call) -> Json:
        return {"api_key": self.rotate_key(call.id)}

    def admin_revoke_key(self, call: Call) -> Json:
        self.revoke_key(call.id)
        return {}

    def admin_settings(self, call: Call) -> Json:
        changes = self.decode(call.body)
        if not isinstance(changes, dict) or not changes.keys() <= type(self.settings).model_fields.keys():
            raise Refusal("invalid_json")
        return {"settings": self.change_settings(**changes).model_dump(), "cleanup": CLEANUP}

    def admin_channels(self, call: Call) -> Json:
        kind, participant, owner = (call.query.get(name, "") for name in ("kind", "participant_id", "owner_id"))
        if kind and kind not in KINDS:
            raise Refusal("invalid_kind")
        matching = self.sql(
            "SELECT c.id, count(m.id) AS message_count, count(file_id) AS file_count, max(created_at) AS "
            "last_message_at"
            " FROM channels c LEFT JOIN messages m ON channel_id = c.id"
            " WHERE ? IN ('', kind) AND ? IN ('', owner_id) GROUP BY c.id ORDER BY c.id",
            *(kind, owner),
        )
        rows, cursor = self.page(
            call.query, (row for row in matching if not participant or self.may_read(participant, row["id"]))
        )
        return {"channels": [self.channel(row["id"]) | dict(row) for row in rows], "next_cursor": cursor}

    def admin_messages(self, call: Call) -> Json:
        newest_first, wanted = self.is_newest_first(call.query), call.query.get("q", "").lower()
        history = self.history(self.channel(call.id)["id"], newest_first=newest_first)
        rows, cursor = self.page(
            call.query, (row for row in history if wanted in row["body"].lower()), "sequence", newest_first
        )
        return {"messages": [self.message(row) for row in rows], "next_cursor": cursor}

    def admin_cleanup(self, call: Call) -> Json:
        return CLEANUP
