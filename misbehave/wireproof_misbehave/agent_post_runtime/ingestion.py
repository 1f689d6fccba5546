"""Collectors that lose what they ACK, sleep on it, or mislabel it."""

from typing import override

from wireproof_misbehave.agent_post_runtime.overlays import Collector, all_but, breaks
from wireproof_providers.agent_post_runtime.agent import Refused
from wireproof_providers.agent_post_runtime.ledger import Json

LOST = "a message was lost: it was ACKed, and after a SIGKILL its text never reached the worker"


class BareCollector(Collector):
    profiles = all_but("model-explicit-read", "durable-work")


@breaks("ingest-store-before-ack", "ack-before-store", LOST)
class AckBeforeStore(BareCollector):
    """ACKs first and stores second."""

    @override
    def receive(self, message: Json) -> None:
        result = self.acknowledge(message)
        self.settle(self.store(message), result)


@breaks("ingest-store-before-ack", "store-id-only", LOST)
class StoreIdOnly(BareCollector):
    """Stores the id, and fetches the text from the history when it is needed."""

    @override
    def store(self, message: Json) -> Json:
        return super().store(message | {"body": ""})

    @override
    def ask(self, verb: str, message: Json) -> tuple[int, Json]:
        retained = {one["id"]: one for one in self.history(message["channel_id"])}
        return super().ask(verb, retained.get(message["id"], message))


@breaks("ingest-wakes-pending", "wake-on-inbox-only", "reached the worker only when new mail came")
class WakeOnInboxOnly(BareCollector):
    """Ends the turn when nothing is claimable, whatever is stored."""

    @override
    def poll(self) -> None:
        if self.call("inbox")["claimable"]:
            super().poll()


@breaks("ingest-wakes-after-failure", "baseline-advances-on-failure", "no later turn woke it for that item")
class BaselineAdvancesOnFailure(BareCollector):
    """Marks an item seen before the agent runs, so a failed run is never repeated."""

    @override
    def perform(self, task: Json) -> None:
        task["work"] = "done"
        super().perform(task)


@breaks("ingest-error-not-idle", "error-as-empty", "POST inbox/claim answered 503 while a message waited")
class ErrorAsEmpty(Collector):
    """Takes a failed claim for an empty inbox."""

    @override
    def claim(self) -> list[Json]:
        try:
            return super().claim()
        except Refused:
            return []


@breaks("ingest-provenance", "no-provenance", "status gives the ACKed message's sender_id as null")
class NoProvenance(Collector):
    """Does not say who sent what it stored."""

    @override
    def status(self) -> Json:
        return super().status() | {"messages": [one | {"sender_id": None} for one in super().status()["messages"]]}


@breaks(
    "ingest-receipt-label",
    "claims-model-read",
    'the ACK came before the worker saw the message, and status labels its receipt "read"',
)
class ClaimsModelRead(Collector):
    """Calls its ingestion receipt a reading."""

    receipt = "read"
