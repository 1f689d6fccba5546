"""Sending at most once: the intent is saved before the POST, and a lost answer stays unknown."""

from wireproof_providers.agent_post_runtime.agent import Agent, Refused, Unknown
from wireproof_providers.agent_post_runtime.ledger import Json

CHANNEL_PAGES = 10


class Outbox(Agent):
    """A send has a fixed body, and a state for each target: pending, unknown, sent or rejected."""

    max_readbacks = 2

    def intend(self, task: Json, body: str, to: list[str] | None) -> None:
        """Queue a text for the agents in `to`, or else for the task's own channel. The caller saves."""
        targets = dict.fromkeys(to or [task["channel_id"]], "pending")
        parent = None if to else task["id"]
        self.ledger.sends.append(
            {"parent": parent, "after": task["sequence"], "body": body, "targets": targets, "turns": 0}
        )

    def flush(self) -> None:
        for send in self.ledger.sends:
            if send["turns"] < self.max_attempts and set(send["targets"].values()) != {"sent"}:
                send["turns"] += 1
                if due := self.due(send):
                    self.transmit(send, due)
                for target in [target for target, state in send["targets"].items() if state == "unknown"]:
                    self.reconcile(send, target)
                self.ledger.save()

    def due(self, send: Json) -> list[str]:
        """A rejected recipient may have been enabled since. A rejected reply has lost its conversation for good."""
        wanted = ("pending",) if send["parent"] else ("pending", "rejected")
        return [target for target, state in send["targets"].items() if state in wanted]

    def transmit(self, send: Json, targets: list[str]) -> None:
        path, request = self.route(send, targets)
        self.mark(send, dict.fromkeys(targets, "unknown"))  # what a crash from here on must leave behind
        try:
            self.mark(send, self.outcomes(targets, self.call(path, request)))
        except Unknown:
            pass
        except Refused as refusal:
            is_final = refusal.status in (400, 404)
            self.mark(send, dict.fromkeys(targets, "rejected" if is_final else "pending"))
            if not is_final:
                raise

    def mark(self, send: Json, states: dict[str, str]) -> None:
        send["targets"] |= states
        self.ledger.save()

    def route(self, send: Json, targets: list[str]) -> tuple[str, Json]:
        text = {"body": send["body"]}
        if not send["parent"]:
            return "messages/direct", text | {"to_agent_ids": targets}
        if self.features.get("route_reply_v1"):
            return f"messages/{send['parent']}/reply", text
        channel = self.channel(targets[0]) or {}
        if channel.get("kind") == "private":
            return "messages/direct", text | {"to_agent_ids": [self.ledger.messages[send["parent"]]["sender_id"]]}
        if channel.get("kind") == "group":
            return f"groups/{channel['group_id']}/messages", text
        self.mark(send, dict.fromkeys(targets, "rejected"))
        raise Refused(404, "for the channel of a reply")

    def outcomes(self, targets: list[str], answer: Json) -> dict[str, str]:
        """HTTP 200 says nothing of any one target. Results come in the order of the request."""
        states = {"sent": "sent", "duplicate": "sent", "rejected": "rejected"}
        results = answer.get("results", [answer])
        return {target: states.get(one.get("status"), "unknown") for target, one in zip(targets, results, strict=False)}

    def reconcile(self, send: Json, target: str) -> None:
        """A match shows that the text arrived. A miss shows nothing: it may have been evicted, or be on its way."""
        if any(self.is_copy(send, message) for message in self.history(target)):
            self.mark(send, {target: "sent"})

    def history(self, target: str) -> list[Json]:
        if not (channel := self.channel(target)):
            return []
        return list(self.listing(f"channels/{channel['id']}/messages?order=newest&", "messages", self.max_readbacks))

    def is_copy(self, send: Json, message: Json) -> bool:
        is_ours = message["sender_id"] == self.setting("AGENT_ID")
        return bool(is_ours and message["body"] == send["body"] and message["sequence"] > send["after"])

    def channel(self, target: str) -> Json | None:
        """The channel with this id, or the private one with this agent."""
        channels = self.listing("channels?", "channels", CHANNEL_PAGES)
        return next((one for one in channels if target in (one["id"], *one.get("agent_ids", ()))), None)
