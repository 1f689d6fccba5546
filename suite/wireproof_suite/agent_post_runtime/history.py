"""The record of one scenario, which is all that a judge sees."""

from dataclasses import dataclass, field
from typing import NamedTuple

from wireproof import NotTested
from wireproof.rawjson import Json, JsonObject, dig, objects_at
from wireproof.wire.exchange import Exchange
from wireproof_suite.agent_post_runtime.events import ACCEPTED, Ask, Call, Event, Letter, Note, Printout
from wireproof_suite.agent_post_runtime.manifest import Manifest

_ROUTINE = ("GET me", "GET limits")


class Ack(NamedTuple):
    """One item of an ACK request. `status` is None if the server never acted on it."""

    call: Call
    token: Json
    status: Json


@dataclass
class History:
    manifest: Manifest
    reply: str = ""  # the text with which the worker answers a task
    key: str = ""
    events: list[Event] = field(default_factory=list)
    logs: dict[str, bytes] = field(default_factory=dict)
    unread_logs: int = 0

    def every[Kind: Event](
        self, kind: type[Kind], *, after: Event | None = None, before: Event | None = None
    ) -> list[Kind]:
        span = self.events[after.position + 1 if after else 0 : before.position if before else None]
        return [event for event in span if isinstance(event, kind)]

    def note(self, name: str) -> Note | None:
        return next((note for note in self.every(Note) if note.name == name), None)

    @property
    def letter(self) -> Letter:
        """The message that the scenario is about: its first."""
        return self.every(Letter)[0]

    @property
    def faulted(self) -> Call | None:
        return next((call for call in self.every(Call) if call.fault), None)

    def claims(self, letter: Letter, *, before: Event | None = None) -> list[tuple[Call, str]]:
        """Each claim that returned the message, with its token."""
        calls = self.every(Call, before=before)
        return [(call, one["claim_token"]) for call in calls for one in call.claimed if one["id"] == letter.id]

    def acks(self, letter: Letter) -> list[Ack]:
        return [
            Ack(call, item.get("claim_token"), dig(call.answer, "results", index, "status"))
            for call in self.every(Call)
            if call.is_ack
            for index, item in enumerate(objects_at(call.request.json, "acks"))
            if item.get("message_id") == letter.id
        ]

    def accepted(self, letter: Letter) -> Call | None:
        return next((ack.call for ack in self.acks(letter) if ack.status in ACCEPTED), None)

    def asks(
        self, letter: Letter, verb: str = "", *, after: Event | None = None, before: Event | None = None
    ) -> list[Ask]:
        """The runs of the worker whose input held the message's nonce."""
        asks = self.every(Ask, after=after, before=before)
        return [ask for ask in asks if letter.nonce in ask.text and verb in ("", ask.verb)]

    def sends(self, carrying: str = "", *, after: Event | None = None, before: Event | None = None) -> list[Call]:
        """POSTs, whatever became of them: the server would hide a repeat as `duplicate`."""
        return [call for call in self.every(Call, after=after, before=before) if call.is_send and carrying in call.text]

    def printed(self, hook: str) -> Printout:
        printout = next((one for one in self.every(Printout) if one.hook == hook), None)
        if printout is None or printout.problem:
            raise self.untested(f"mend the {hook} command: {printout.problem if printout else 'it was not reached'}")
        return printout

    def recorded(self, letter: Letter) -> JsonObject:
        """What the status command says of a message."""
        messages = objects_at(self.printed("status").document, "messages")
        return next((one for one in messages if one["id"] == letter.id), {})

    def receipt(self, letter: Letter) -> str:
        return self.recorded(letter).get("receipt") or "none"

    def recorded_sends(self) -> list[JsonObject]:
        return [one for one in objects_at(self.printed("status").document, "sends") if self.reply in one["body"]]

    def given[Kind: Event](self, found: Kind | None, otherwise: str) -> Kind:
        """The event that makes a rule bind."""
        if found is None:
            raise self.untested(otherwise)
        return found

    def untested(self, reason: str) -> NotTested:
        return NotTested(reason, exchange=self.timeline())

    def timeline(self, until: Event | None = None) -> list[Exchange]:
        """What led up to an event, without what is the same in every turn."""
        events = self.events[: until.position + 1 if until else None]
        return [event.exchange() for event in events if event is events[-1] or not _is_routine(event)]


def _is_routine(event: Event) -> bool:
    if isinstance(event, Call) and event.reply and event.reply.status == 200 and not event.fault:
        return event.label in _ROUTINE or (event.is_claim and not event.claimed)
    return False
