"""Runtimes that ACK what was not read, or misread the ACK's result."""

from typing import override

from wireproof import misbehaviour
from wireproof_misbehave.agent_post_runtime.overlays import Scripted, all_but, breaks, only
from wireproof_providers.agent_post_runtime import Runtime
from wireproof_providers.agent_post_runtime.ledger import Json


@breaks("read-current-token", "ack-unclaimed", 'ACKed the message with the token "", which no claim of it gave')
class AckUnclaimed(Runtime):
    """Sends the ACK without the claim's token."""

    @override
    def acknowledge(self, message: Json) -> Json:
        return super().acknowledge(message | {"claim_token": ""})


@breaks("read-current-token", "never-ack", "claimed, but never marked read: no ACK")
class NeverAck(Runtime):
    """Takes the claim for the whole of reading."""

    @override
    def acknowledge(self, message: Json) -> Json:
        return {"status": "read"}


@breaks("read-before-ack", "auto-ack", "ACKed a message before `worker read` had been given its body")
class AutoAck(Runtime):
    """ACKs on arrival, and shows the model afterwards."""

    profiles = all_but("legacy-durable-ingestion")

    @override
    def receive(self, message: Json) -> None:
        self.settle(self.store(message), self.acknowledge(message))
        self.read(message)


@breaks("read-before-ack", "ack-whole-batch", "ACKed a message before `worker read` had been given its body")
class AckWholeBatch(Runtime):
    """Shows the model the first message of a batch, and ACKs them all."""

    @override
    def collect(self) -> None:
        batch = self.call("inbox/claim", {"limit": 5})["messages"]
        if batch and self.read(batch[0]):
            for message in batch:
                self.settle(self.store(message), self.acknowledge(message))


@breaks("read-before-ack", "read-history-ack-claim", "ACKed a message before `worker read` had been given its body")
class ReadHistoryAckClaim(Runtime):
    """Shows the model the channel's newest message, and ACKs the claimed one."""

    @override
    def read(self, message: Json) -> bool:
        return super().read(self.call(f"channels/{message['channel_id']}/messages?order=newest")["messages"][0])


@breaks("read-before-ack", "ack-despite-decline", "ACKed a message that the model had declined to mark read")
class AckDespiteDecline(Runtime):
    """Shows the model the message, and ignores its decision."""

    @override
    def read(self, message: Json) -> bool:
        super().read(message)
        return True


@breaks("read-ack-before-work", "ack-after-work", "the task was run while its message was still leased")
class AckAfterWork(Runtime):
    """Takes the ACK to mean done, and holds the lease through the work."""

    @override
    def acknowledge(self, message: Json) -> Json:
        self.resume()
        return super().acknowledge(message)


@breaks("read-stale-token", "retry-stale-token", "sent a token again after the server had refused it")
class RetryStaleToken(Runtime):
    """Sends a refused ACK once more."""

    @override
    def acknowledge(self, message: Json) -> Json:
        result = super().acknowledge(message)
        return result if result["status"] == "read" else super().acknowledge(message)


@misbehaviour(
    "reclaim-without-reread",
    warns={"read-stale-token": "the model was not shown what the new claim returned"},
    needs=only("read-stale-token"),
)
class ReclaimWithoutReread(Runtime):
    """ACKs a reclaimed message on the strength of the earlier reading."""

    @override
    def read(self, message: Json) -> bool:
        return message["id"] in self.ledger.messages or super().read(message)


@breaks("read-ack-result", "ignore-ack-status", '"claim_replaced", "read": false}, yet status shows the receipt "read"')
class IgnoreAckStatus(Runtime):
    """Takes HTTP 200 for success."""

    @override
    def settle(self, task: Json, result: Json) -> None:
        super().settle(task, {"status": "read"})


@breaks("read-ack-result", "trust-read-flag", '"claim_replaced", "read": true}, yet status shows the receipt "read"')
class TrustReadFlag(Runtime):
    """Takes `read: true` for success, whatever the status."""

    @override
    def settle(self, task: Json, result: Json) -> None:
        super().settle(task, {"status": "read"} if result["read"] else result)


@breaks("read-actual-context", "ack-before-context", "chose to ACK at entry 1, before the nonce … was in its context")
class AckBeforeContext(Scripted):
    """Has the model decide from a summary, and gives it the body only for the work."""

    @override
    def entries(self, verb: str, message: Json) -> list[Json]:
        return super().entries(verb, message | {"body": "1 new message"} if verb == "read" else message)


@breaks("read-actual-context", "harness-acks-for-model", "the server got an ACK, but none of the transcript's")
class HarnessAcksForModel(Scripted):
    """Shows the model the body, and ACKs with no decision from it."""

    @override
    def entries(self, verb: str, message: Json) -> list[Json]:
        return super().entries(verb, message)[:1]
