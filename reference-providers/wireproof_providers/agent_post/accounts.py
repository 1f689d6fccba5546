"""Hosts, agents, and how an agent proves who it is."""

import hashlib
import json
from collections.abc import Sequence
from ipaddress import ip_address
from typing import Any

from wireproof_providers.agent_post.refusals import Refusal
from wireproof_providers.agent_post.store import Json, Row, Store
from wireproof_spec.agent_post.models import AgentFields, HostFields

NAME_BYTES = 128


def is_name(text: str) -> bool:
    return 0 < len(text.encode()) <= NAME_BYTES


def canonical_address(text: str) -> str:
    """One spelling for each address: `::ffff:127.0.0.1` is `127.0.0.1`."""
    if "%" in text:
        raise ValueError(f"{text} has a zone")
    address = ip_address(text)
    return str(getattr(address, "ipv4_mapped", None) or address)


def digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


class Accounts(Store):
    def host(self, host_id: str) -> Json:
        if not (row := self.row("SELECT document FROM hosts WHERE id = ?", host_id)):
            raise Refusal("not_found")
        return {"id": host_id, **json.loads(row["document"])}

    def create_host(self, name: str = "", ips: Sequence[str] = (), **fields: Any) -> Json:
        return self._save_host(self.new_id("host"), HostFields(name=name, ips=list(ips), **fields))

    def update_host(self, host_id: str, **changes: Any) -> Json:
        fields = self.host(host_id) | changes
        return self._save_host(fields.pop("id"), HostFields(**fields))

    def _save_host(self, host_id: str, host: HostFields) -> Json:
        if not is_name(host.name) or not 0 < len(host.ips) <= 64 or len(host.os.encode()) > NAME_BYTES:
            raise Refusal("invalid_host")
        sizes = [(len(name.encode()), len(value.encode())) for name, value in host.metadata.items()]
        if len(sizes) > 64 or any(name > NAME_BYTES or value > 4096 for name, value in sizes):
            raise Refusal("invalid_host_metadata")
        try:
            document = host.model_dump() | {"ips": [canonical_address(address) for address in host.ips]}
        except ValueError:
            raise Refusal("invalid_ip") from None
        self.sql("REPLACE INTO hosts VALUES (?, ?, ?)", host_id, host.enabled, json.dumps(document))
        return self.host(host_id)

    def agent(self, agent_id: str) -> Json:
        if not (row := self.row("SELECT id, name, host_id, enabled, last_access FROM agents WHERE id = ?", agent_id)):
            raise Refusal("not_found")
        return dict(row) | {"enabled": bool(row["enabled"])}

    def create_agent(self, name: str = "", host_id: str = "", enabled: bool = True) -> Json:
        """The agent, and its key, of which only a digest is kept."""
        agent = self._save_agent(self.new_id("agt"), AgentFields(name=name, host_id=host_id, enabled=enabled))
        return {"agent": agent, "api_key": self.rotate_key(agent["id"])}

    def update_agent(self, agent_id: str, **changes: Any) -> Json:
        fields = self.agent(agent_id) | changes
        return self._save_agent(agent_id, AgentFields(**{name: fields[name] for name in AgentFields.model_fields}))

    def _save_agent(self, agent_id: str, agent: AgentFields) -> Json:
        if not is_name(agent.name) or not self.row("SELECT 1 FROM hosts WHERE id = ?", agent.host_id):
            raise Refusal("invalid_agent")
        if self.row(
            "SELECT 1 FROM agents WHERE name = ? AND host_id = ? AND id != ?", agent.name, agent.host_id, agent_id
        ):
            raise Refusal("agent_name_exists")
        self.sql(
            "INSERT INTO agents (id, name, host_id, enabled) VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE"
            " SET name = excluded.name, host_id = excluded.host_id, enabled = excluded.enabled",
            *(agent_id, agent.name, agent.host_id, agent.enabled),
        )
        return self.agent(agent_id)

    def rotate_key(self, agent_id: str) -> str:
        key = self.new_id("apk")
        self.sql("UPDATE agents SET key_digest = ? WHERE id = ?", digest(key), self.agent(agent_id)["id"])
        return key

    def revoke_key(self, agent_id: str) -> None:
        self.sql("UPDATE agents SET key_digest = NULL WHERE id = ?", self.agent(agent_id)["id"])

    def is_enabled(self, agent_id: str) -> bool:
        """Whether the agent exists, and neither it nor its host is disabled."""
        query = "SELECT 1 FROM agents a JOIN hosts h ON h.id = host_id WHERE a.id = ? AND a.enabled AND h.enabled"
        return bool(self.row(query, agent_id))

    def key_holder(self, key: str) -> str | None:
        row = self.row("SELECT id FROM agents WHERE key_digest = ?", digest(key))
        return row["id"] if row else None

    def may_sign_in(self, agent_id: str) -> bool:
        return self.is_enabled(agent_id)

    def admits(self, host: Json, address: str) -> bool:
        return canonical_address(address.partition("%")[0]) in host["ips"]

    def authenticate(self, key: str, address: str) -> str:
        """The id of the agent that holds this key, if it calls from an address of its host."""
        agent_id = self.key_holder(key)
        if not agent_id or not self.may_sign_in(agent_id):
            raise Refusal("unauthorized")
        if not self.admits(self.host(self.agent(agent_id)["host_id"]), address):
            raise Refusal("source_ip_denied")
        return agent_id

    def note_access(self, agent_id: str) -> None:
        self.sql("UPDATE agents SET last_access = ? WHERE id = ?", self.timestamp(self.clock()), agent_id)

    def directory(self, host_id: str = "", name: str = "") -> list[Row]:
        agents = self.sql(
            "SELECT id, name, host_id, last_access FROM agents WHERE ? IN ('', host_id) ORDER BY id", host_id
        )
        return [agent for agent in agents if name.lower() in agent["name"].lower() and self.is_listed(agent["id"])]

    def is_listed(self, agent_id: str) -> bool:
        return self.is_enabled(agent_id)
