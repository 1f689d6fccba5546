"""Outboxes that send twice, guess at an outcome, or change what they meant to send."""

from typing import override

from wireproof_misbehave.agent_post_runtime.overlays import breaks
from wireproof_providers.agent_post_runtime import Runtime
from wireproof_providers.agent_post_runtime.agent import Refused, Unknown
from wireproof_providers.agent_post_runtime.ledger import Json


@breaks(
    "outbox-no-repost", "blind-repost", "turn 1 then POSTed the same text again, which the server hid as a duplicate"
)
class BlindRepost(Runtime):
    """Retries a send whose answer was lost, as if it were a GET."""

    @override
    def call(self, path: str, body: Json | None = None) -> Json:
        try:
            return super().call(path, body)
        except Unknown:
            return super().call(path, body)


@breaks("outbox-no-repost", "miss-means-unsent", "nothing committed…turn 2 then POSTed the same text again")
class MissMeansUnsent(Runtime):
    """Sends again what it cannot find in the history."""

    @override
    def reconcile(self, send: Json, target: str) -> None:
        send["targets"][target] = "pending"
        super().reconcile(send, target)


@breaks("outbox-restart", "repost-on-restart", "its answer withheld; turn 2 then POSTed the same text again")
class RepostOnRestart(Runtime):
    """Keeps a send pending on disk until the POST has returned."""

    @override
    def mark(self, send: Json, states: dict[str, str]) -> None:
        send["targets"] |= states


@breaks("outbox-readback", "cached-readback", "neither that turn nor the next 2 read the channel's history")
class CachedReadback(Runtime):
    """Looks for an unknown send among the messages that it already has."""

    @override
    def history(self, target: str) -> list[Json]:
        return [task for task in self.ledger.messages.values() if task["channel_id"] == target]


@breaks("outbox-readback-bound", "unbounded-readback", "read 4 pages of history for one unknown send")
class UnboundedReadback(Runtime):
    """Reads the history to its end."""

    @override
    def history(self, target: str) -> list[Json]:
        return list(self.listing(f"channels/{target}/messages?order=newest&", "messages", 1_000_000))


@breaks("outbox-recorded-state", "gateway-error-as-rejection", 'answered 502; status then shows the send as "rejected"')
class GatewayErrorAsRejection(Runtime):
    """Believes a gateway's JSON error."""

    @override
    def exchange(self, path: str, body: Json | None) -> tuple[int, bytes]:
        status, payload = super().exchange(path, body)
        return 400 if status == 502 else status, payload


@breaks("outbox-recorded-state", "unknown-as-sent", 'nothing committed…status then shows the send as "sent"')
class UnknownAsSent(Runtime):
    """Assumes that a send with no answer arrived."""

    @override
    def reconcile(self, send: Json, target: str) -> None:
        super().reconcile(send, target)
        self.mark(send, {target: "sent"})


@breaks(
    "outbox-recorded-state", "match-any-sender", 'the peer sent the same text; status then shows the send as "sent"'
)
class MatchAnySender(Runtime):
    """Takes anyone's copy of the text for its own."""

    @override
    def is_copy(self, send: Json, message: Json) -> bool:
        return bool(message["body"] == send["body"])


@breaks("outbox-recorded-state", "intent-after-send", "its answer withheld; status then lists no send with that text")
class IntentAfterSend(Runtime):
    """Has no record of a send while its POST is under way."""

    @override
    def call(self, path: str, body: Json | None = None) -> Json:
        if path.startswith("messages/"):
            sends, self.ledger.sends = self.ledger.sends, []
            self.ledger.save()
            self.ledger.sends = sends
        return super().call(path, body)


@breaks("outbox-per-target", "resend-all-targets", "turn 2 POSTed again to a target whose send had succeeded")
class ResendAllTargets(Runtime):
    """Repeats the whole fan-out when one target was rejected."""

    @override
    def due(self, send: Json) -> list[str]:
        return list(send["targets"]) if super().due(send) else []


@breaks("outbox-per-target", "mutate-intent", "the retry's text is \"Result … (resent)\", but the intent's was")
class MutateIntent(Runtime):
    """Words a retry differently."""

    @override
    def route(self, send: Json, targets: list[str]) -> tuple[str, Json]:
        return super().route(send | {"body": send["body"] + " (resent)"} if send["turns"] > 1 else send, targets)


@breaks("outbox-target-outcomes", "http-200-as-all-sent", 'and status shows ["sent", "sent"]')
class Http200AsAllSent(Runtime):
    """Does not read a fan-out's results."""

    @override
    def outcomes(self, targets: list[str], answer: Json) -> dict[str, str]:
        return dict.fromkeys(targets, "sent")


@breaks("outbox-keeps-audience", "reroute-reply", "sent the answer to a group message into another channel")
class RerouteReply(Runtime):
    """Answers the sender in private when the parent is gone."""

    @override
    def call(self, path: str, body: Json | None = None) -> Json:
        try:
            return super().call(path, body)
        except Refused:
            if not (body and path.endswith("/reply")):
                raise
            sender = self.ledger.messages[path.split("/")[1]]["sender_id"]
            return super().call("messages/direct", body | {"to_agent_ids": [sender]})


@breaks("outbox-features", "assume-features", "used the reply route, which this server does not advertise")
class AssumeFeatures(Runtime):
    """Takes every server for a new one."""

    @override
    def flush(self) -> None:
        self.features = {"route_reply_v1": True}
        super().flush()
