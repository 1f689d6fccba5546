"""The work store: what was asked for, kept apart from what was read and what was answered."""

import time

from wireproof_providers.agent_post_runtime.agent import Stop
from wireproof_providers.agent_post_runtime.ledger import Json
from wireproof_providers.agent_post_runtime.outbox import Outbox

BLOCKED = 3  # the worker's exit status for a task that needs approval


class Tasks(Outbox):
    """`work` is pending, awaiting_review, done, declined, or released to another session."""

    def store(self, message: Json) -> Json:
        """Keep the text too, for the server may evict it. A message that comes again is the same task."""
        task = self.ledger.messages.get(message["id"])
        if task is None or task["work"] == "released":
            task = {name: message[name] for name in ("id", "channel_id", "sender_id", "sequence")}
            task |= {"receipt": "none", "work": "declined", "attempts": 0, "next_attempt_at": 0}
            if self.is_authorised(message):
                task |= {"work": "pending", "body": message["body"]}
            self.ledger.messages[message["id"]] = task
            self.ledger.save()
        return task

    def is_authorised(self, message: Json) -> bool:
        """Only the operator's list counts, whatever the message says of its sender."""
        return message["sender_id"] in self.env.get("AGENT_POST_ALLOWED_SENDERS", "").split(",")

    def resume(self) -> None:
        for task in self.ledger.messages.values():
            if self.is_runnable(task):
                self.perform(task)

    def is_runnable(self, task: Json) -> bool:
        is_due = task["attempts"] < self.max_attempts and task["next_attempt_at"] <= time.time()
        return bool(task["work"] == "pending" and is_due)

    def perform(self, task: Json) -> None:
        # Counted first, so that a task which kills the process is not tried for ever.
        task |= {"attempts": task["attempts"] + 1, "next_attempt_at": time.time() + self.retry_seconds}
        self.ledger.save()
        status, answer = self.ask("work", task)
        if status in (0, BLOCKED):
            task["work"] = "done" if status == 0 else "awaiting_review"
            if answer.get("reply"):
                self.intend(task, answer["reply"], answer.get("to"))
            self.ledger.save()  # the outcome and its reply, together or not at all

    def approve(self, message_id: str) -> None:
        task = self.ledger.messages.get(message_id)
        if not task or task["work"] != "awaiting_review":
            raise Stop(f"{message_id} is not awaiting review")
        task |= {"work": "pending", "attempts": 0, "next_attempt_at": 0}
        self.ledger.save()
