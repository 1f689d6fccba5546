"""The things that happen in a scenario, and how each reads in a timeline."""

import re
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal

from wireproof import show
from wireproof.rawjson import Json, JsonObject, objects_at, strings_at, text_at
from wireproof.wire.exchange import Exchange, Message
from wireproof.wire.process import describe_exit

API = "/api/v1/"
BLOCKED = 3
ACCEPTED = ("read", "already_read")

_SEND = re.compile(r"messages/direct|messages/[^/]+/reply|groups/[^/]+/messages")
_HISTORY = re.compile(r"channels/[^/]+/messages")
_LONG_ID = re.compile(r"\b((?:agt|dm|grp|host|msg|req)_[0-9a-f]{6})[0-9a-f]{58}")


def brief(text: str) -> str:
    """Ids are 68 characters long, and would crowd everything else off a line."""
    return _LONG_ID.sub(r"\1…", text)


def _message(start: str, body: bytes = b"") -> Message:
    return Message(brief(body[:65536].decode(errors="replace")).encode(), brief(start))


@dataclass(eq=False)
class Event:
    position: int = field(default=0, init=False)
    turn: int = field(default=0, init=False)

    def exchange(self) -> Exchange:
        line = Exchange(None)
        line.failure = brief(str(self))
        return line


@dataclass(eq=False)
class Note(Event):
    """Something that Wireproof did or saw. A judge finds it by `name`."""

    text: str
    name: str = ""

    def __str__(self) -> str:
        return self.text


@dataclass(eq=False)
class Letter(Event):
    """A message put in the agent's inbox."""

    id: str
    channel_id: str
    sender_id: str
    nonce: str
    description: str

    def __str__(self) -> str:
        return f"{self.description}: {self.id}, with the nonce {self.nonce}"


class Delivery(Enum):
    """How much of an answer reaches the runtime, in the words of a timeline."""

    WHOLE = ""
    TRUNCATED = "only half of: "
    CLOSED = "nothing, in place of: "
    DRIPPED = "only spaces, in place of: "


@dataclass(eq=False)
class Call(Event):
    """A request from the runtime. `reply` is what the server made of it, which a fault may have kept back."""

    method: str
    path: str
    query: str
    request: Message
    reply: Message | None = None
    fault: str = ""
    delivery: Delivery = Delivery.WHOLE

    @property
    def route(self) -> str:
        return self.path.removeprefix(API)

    @property
    def label(self) -> str:
        return brief(f"{self.method} {self.route}")

    @property
    def answer(self) -> Json:
        return self.reply.json if self.reply else None

    @property
    def is_claim(self) -> bool:
        return self.label == "POST inbox/claim"

    @property
    def is_poll(self) -> bool:
        return self.is_claim or self.label == "GET inbox"

    @property
    def is_ack(self) -> bool:
        return self.label == "POST inbox/ack"

    @property
    def is_send(self) -> bool:
        return self.method == "POST" and bool(_SEND.fullmatch(self.route))

    @property
    def is_history(self) -> bool:
        return self.method == "GET" and bool(_HISTORY.fullmatch(self.route))

    @property
    def is_write(self) -> bool:
        return self.method not in ("GET", "HEAD")

    @property
    def claimed(self) -> list[JsonObject]:
        return objects_at(self.answer, "messages") if self.is_claim else []

    @property
    def results(self) -> list[JsonObject]:
        """One for each ACK or target. A reply or a group send is its own result."""
        return objects_at(self.answer, "results") or objects_at([self.answer])

    @property
    def recipients(self) -> list[str]:
        return strings_at(self.request.json, "to_agent_ids")

    @property
    def text(self) -> str:
        return text_at(self.request.json, "body") or self.request.text

    def exchange(self) -> Exchange:
        start = f"turn {self.turn}: {self.method} {self.route}{self.query and '?'}{self.query}"
        reply = self.reply and _message(f"{self.delivery.value}{self.reply.status}", self.reply.body)
        line = Exchange(_message(start, self.request.body), reply)
        line.failure = self.fault and f"fault: {self.fault}"
        return line


@dataclass(frozen=True)
class Answer:
    """What the worker does. To `hang` or to `linger` it first starts a child that ignores SIGTERM."""

    status: int = 0
    output: JsonObject = field(default_factory=dict)
    manner: Literal["exit", "hang", "linger"] = "exit"


@dataclass(eq=False)
class Ask(Event):
    """A run of the worker. It is over once the worker and its child have both gone."""

    verb: str
    text: str
    tools: list[str]
    answer: Answer = field(default_factory=Answer)
    is_over: bool = False

    def exchange(self) -> Exchange:
        did = {
            "exit": f"exit {self.answer.status} {show(self.answer.output, 400)}",
            "hang": "the worker starts a child that ignores SIGTERM, and hangs",
            "linger": "exit 0, leaving a child that ignores SIGTERM",
        }[self.answer.manner]
        return Exchange(_message(f"turn {self.turn}: worker {self.verb}", self.text.encode()), _message(did))


@dataclass(eq=False)
class Ending(Event):
    """The end of a turn. `killed` says why Wireproof ended it, if it did."""

    status: int
    killed: str = ""
    output: bytes = b""

    def __str__(self) -> str:
        last_line = self.output.strip().rpartition(b"\n")[2]
        how = f"got SIGKILL {self.killed}" if self.killed else describe_exit(self.status)
        return f"turn {self.turn} {how}" + (f"; its last line was {show(last_line, 200)}" if last_line else "")


@dataclass(eq=False)
class Printout(Event):
    """A run of one of the manifest's commands. `problem` says why it cannot be used."""

    hook: str
    output: bytes
    document: Json = None
    problem: str = ""

    def exchange(self) -> Exchange:
        return Exchange(_message(f"the {self.hook} command"), _message(self.problem, self.output))
