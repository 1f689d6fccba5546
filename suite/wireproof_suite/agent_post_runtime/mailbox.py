"""The honest server of one scenario, and what the agent's peers and the administrator do to it."""

import time

from wireproof.rawjson import JsonObject
from wireproof_providers.agent_post import AgentPost
from wireproof_providers.agent_post.sending import Draft
from wireproof_spec.agent_post.models import Ack, Claim


class Mailbox:
    """`peer` and `colleague` may give the agent work. `stranger` may not."""

    def __init__(self) -> None:
        self._ahead = 0.0
        self.post = AgentPost(clock=lambda: time.time() + self._ahead)
        self.host = self.post.create_host("wireproof", ["127.0.0.1"])["id"]
        account = self.post.create_agent("subject", self.host)
        self.agent, self.key = account["agent"]["id"], account["api_key"]
        self.peer, self.colleague, self.stranger = (
            self.post.create_agent(name, self.host)["agent"]["id"] for name in ("peer", "colleague", "stranger")
        )

    def send(self, sender: str, body: str, *, in_group: bool = False) -> JsonObject:
        if not in_group:
            return self.post.send(sender, self.agent, body)
        group = self.post.create_group(sender, "wireproof", [self.agent])["group"]["id"]
        self.post.join(self.agent, group)
        return self.post.send_group(sender, group, Draft(body))

    def lapse(self) -> None:
        """Every lease runs out, with no wait."""
        self._ahead += self.post.settings.claim_seconds + 1

    def claim_elsewhere(self, *, ack: bool, order: str = "oldest") -> None:
        """Another session of the same account takes one message."""
        for message in self.post.claim(self.agent, Claim(limit=1, order=order)):
            if ack:
                self.post.acknowledge(self.agent, [Ack(message_id=message["id"], claim_token=message["claim_token"])])

    def plant(self, body: str) -> None:
        """Put a message from the peer in the history, but not in the inbox."""
        self.send(self.peer, body)
        self.claim_elsewhere(ack=True, order="newest")

    def peer_has_mail(self) -> bool:
        return bool(self.post.inbox(self.peer)["unread"])

    def as_listed(self, message_id: str) -> JsonObject:
        """A retained message, as the agent's history shows it."""
        row = self.post.stored(message_id)
        assert row
        return self.post.message_for(self.agent, row)
