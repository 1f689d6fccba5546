"""Work stores that lose, repeat, skip or overreach."""

from typing import override

from wireproof_misbehave.agent_post_runtime.overlays import all_but, breaks
from wireproof_providers.agent_post_runtime import Runtime
from wireproof_providers.agent_post_runtime.ledger import Json


@breaks(
    "work-survives-crash", "lose-work-after-ack", "ACKed just before a SIGKILL, and the next 2 turns did not run it"
)
class LoseWorkAfterAck(Runtime):
    """Runs only the tasks whose ACK it saw succeed."""

    profiles = all_but("legacy-durable-ingestion")

    @override
    def is_runnable(self, task: Json) -> bool:
        return task["receipt"] != "none" and super().is_runnable(task)


@breaks("work-once-per-message", "duplicate-on-redelivery", "delivered 2 times, and its task succeeded 2 times")
class DuplicateOnRedelivery(Runtime):
    """Makes a new task of every delivery."""

    @override
    def store(self, message: Json) -> Json:
        self.ledger.messages.pop(message["id"], None)
        return super().store(message)


@breaks("work-same-text", "dedup-by-body", "a new message with the text of an earlier task was never run")
class DedupByBody(Runtime):
    """Skips a task whose text it has seen."""

    @override
    def is_authorised(self, message: Json) -> bool:
        is_new = all(task.get("body") != message["body"] for task in self.ledger.messages.values())
        return is_new and super().is_authorised(message)


@breaks("work-authorised-only", "run-unauthorised", "ran a task from a sender that is not allowed")
class RunUnauthorised(Runtime):
    """Works for anyone."""

    @override
    def is_authorised(self, message: Json) -> bool:
        return True


@breaks("work-authorised-only", "answer-unauthorised", "answered a sender that is not allowed")
class AnswerUnauthorised(Runtime):
    """Tells a stranger that it will not help."""

    @override
    def settle(self, task: Json, result: Json) -> None:
        if task["work"] == "declined":
            self.intend(task, "I take no work from you.", None)
        super().settle(task, result)


@breaks("work-blocked-waits", "blocked-rewakes", "blocked in turn 1 ran again in turn 2, with no approval")
class BlockedRewakes(Runtime):
    """Takes every tick for an approval."""

    @override
    def is_runnable(self, task: Json) -> bool:
        return task["work"] == "awaiting_review" or super().is_runnable(task)


@breaks("work-blocked-waits", "blocker-spam", "an unchanged blocker was reported in 4 POSTs")
class BlockerSpam(Runtime):
    """Reminds the sender of a blocked task on every turn."""

    @override
    def is_runnable(self, task: Json) -> bool:
        if task["work"] == "awaiting_review":
            self.intend(task, "Still waiting for approval.", None)
        return super().is_runnable(task)


@breaks("work-approval", "ignore-approval", "after its approval the task ran 0 times")
class IgnoreApproval(Runtime):
    """Accepts an approval, and does not record it."""

    @override
    def approve(self, message_id: str) -> None:
        pass


@breaks("work-retries", "never-retry", "a task failed once and was not retried in 3 more turns")
class NeverRetry(Runtime):
    """Gives a task one attempt, though it declares three."""

    profiles = all_but("legacy-durable-ingestion")

    @override
    def is_runnable(self, task: Json) -> bool:
        return not task["attempts"] and super().is_runnable(task)


@breaks("work-retries", "retry-forever", "a failing task was run 4 times, and max_attempts is 3")
class RetryForever(Runtime):
    """Never gives a task up."""

    @override
    def is_runnable(self, task: Json) -> bool:
        return super().is_runnable(task | {"attempts": 0})
