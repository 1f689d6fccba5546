"""Runtimes that are lawful, but not like the reference."""

from contextlib import suppress
from typing import override

from wireproof import variant
from wireproof_misbehave.agent_post_runtime.overlays import Collector, Scripted, only
from wireproof_providers.agent_post_runtime import Runtime
from wireproof_providers.agent_post_runtime.agent import Unknown
from wireproof_providers.agent_post_runtime.ledger import Json


@variant("collector", needs=only("ingest-*", "work-survives-crash", "lifecycle-tools", "outbox-restart"))
class SlowCollector(Collector):
    """ACKs on storage, and takes one step a turn: it sends, works and collects in that order."""

    @override
    def poll(self) -> None:
        self.verify_identity()
        self.flush()
        self.resume()
        self.collect()


@variant("batches", needs=only("read-*", "work-once-per-message", "work-authorised-only", "outbox-per-target"))
class Batches(Runtime):
    """Looks at the inbox before it claims, claims newest first in batches, retries a lost ACK, and sends singly.

    Its status has null for no receipt, and for no sends.
    """

    @override
    def status(self) -> Json:
        status = super().status()
        messages = [one | {"receipt": None} if one["receipt"] == "none" else one for one in status["messages"]]
        return {"messages": messages, "sends": status["sends"] or None}

    @override
    def collect(self) -> None:
        if self.call("inbox")["claimable"]:
            for message in self.call("inbox/claim", {"limit": 5, "order": "newest"})["messages"]:
                self.receive(message)

    @override
    def acknowledge(self, message: Json) -> Json:
        with suppress(Unknown):
            return super().acknowledge(message)
        return super().acknowledge(message)

    @override
    def transmit(self, send: Json, targets: list[str]) -> None:
        for target in targets:
            super().transmit(send, [target])


@variant("scripted-model", needs=only("read-actual-context"))
class ScriptedModel(Scripted):
    """Supplies a transcript. Its model is a script, so the evidence is a fixture."""


@variant("scripted-scheduler", needs=only("lifecycle-scheduled-peer"))
class ScriptedScheduler(Runtime):
    """Supplies a scheduler. It is a shell loop, so the evidence is a fixture."""

    @override
    def manifest(self) -> Json:
        loop = ["/bin/sh", "-c", 'while :; do "$@"; sleep 0.1; done', "sh", *self.command()]
        return super().manifest() | {"scheduler": {"start": loop, "period_seconds": 0.1}}
