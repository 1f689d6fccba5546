"""What the checks know of a provider, whichever lane reached it: a browser, or the in-process runtime."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, Protocol

from wireproof import rawjson, show
from wireproof.rawjson import Json
from wireproof.wire.exchange import OPAQUE, Exchange, Message
from wireproof_spec.webmcp.conventions import unwrapped
from wireproof_spec.webmcp.tools import Tool, is_refusal

_CRASH_CLASSES = ("TypeError", "ReferenceError")
_PYTHON_CRASHES = ("KeyError", "IndexError", "AttributeError", "NameError", "ZeroDivisionError", "RecursionError")
# What the language says by itself, as against a `throw new TypeError("id must be a string")` that refuses.
_UNINTENDED = re.compile(
    r"Cannot (read|set|destructure|convert|use 'in'|access)|is not (a function|iterable|defined|a constructor)"
    r"|Assignment to constant|Maximum call stack|unsupported operand|not supported between|object is not|unhashable"
)


class Kind(StrEnum):
    SCRIPT = "script"
    FORM = "form"
    POLYFILL = "polyfill"


@dataclass(frozen=True)
class Control:
    """One of a form's. `bound` is its `min`, or else its `max`."""

    type: str | None = None
    bound: str | None = None


@dataclass(frozen=True)
class PageTool(Tool):
    """`frame` is empty for the top document. Two frames may hold the same name, so `label` tells tools apart."""

    kind: Kind = Kind.SCRIPT
    frame: str = ""
    needs_person: bool = False
    controls: Mapping[str, Control] = field(default_factory=dict)  # a form's, by name

    @property
    def label(self) -> str:
        return f"{self.name} in {self.frame}" if self.frame else self.name


@dataclass(frozen=True)
class Registration:
    """One attempt to register. `members` and `hints` give the type of each member that was passed."""

    name: str | None
    error: str = ""
    message: str = ""
    members: Mapping[str, str] = field(default_factory=dict)
    hints: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Form:
    """A form with either tool attribute."""

    name: str | None
    description: str | None


@dataclass(frozen=True)
class Surface:
    """All that one load of the page showed."""

    tools: Sequence[PageTool]
    registrations: Sequence[Registration] = ()
    forms: Sequence[Form] = ()
    form_issues: Mapping[str, str] = field(default_factory=dict)  # by the browser's name for it, the element's tag
    title: str | None = None
    denial: str | None = None  # why the browser withholds the API from this page
    foreign_origins: Sequence[str] = ()  # of frames whose tools are another provider's
    fatal_error: str | None = None  # it stopped a script before that script's registrations
    mishap: str | None = None  # a script that threw, or was not there
    lost_requests: Sequence[str] = ()


class Ending(StrEnum):
    RETURNED = "returned"
    THREW = "threw"
    UNSERIALISABLE = "unserialisable"
    FORM_ERROR = "form error"
    CANCELLED = "cancelled"
    TIMED_OUT = "timed out"
    UNDELIVERED = "undelivered"  # the tool never ran, or its result was too large to fetch
    LOST = "lost"  # the browser crashed or hung, which says nothing of the tool


@dataclass
class Call:
    tool: PageTool
    arguments: Any
    ending: Ending
    output: Json = None
    error: str = ""
    seconds: float = 0
    returned_nothing: bool = False
    navigated: bool = False
    opened_dialog: bool = False
    requests: Sequence[str] = ()  # as "METHOD URL"
    lost_requests: Sequence[str] = ()

    def __str__(self) -> str:
        return f"{self.tool.label}({show(self.arguments)})"

    @property
    def result(self) -> Json:
        return unwrapped(self.output, rawjson.parse)

    @property
    def has_result(self) -> bool:
        return self.ending is Ending.RETURNED and not self.navigated

    @property
    def was_refused(self) -> bool:
        return self.has_result and (is_refusal(self.output) or is_refusal(self.result))

    @property
    def broke_by_accident(self) -> bool:
        return self.ending is Ending.THREW and bool(
            self.error.startswith(_PYTHON_CRASHES) or _UNINTENDED.search(self.error)
        )

    @property
    def crashed(self) -> bool:
        return self.broke_by_accident or (self.ending is Ending.THREW and self.error.startswith(_CRASH_CLASSES))

    @property
    def writing_requests(self) -> list[str]:
        return [request for request in self.requests if not request.startswith(("GET ", "HEAD ", "OPTIONS "))]

    @cached_property
    def exchange(self) -> Exchange:
        sent = Message(rawjson.encode(self.arguments), f"call {self.tool.label}")
        if self.ending is Ending.RETURNED:
            return Exchange(sent, Message(rawjson.encode(self.output), self.ending), tags=[OPAQUE])
        return Exchange(sent, Message(b"", f"{self.ending}: {self.error}" if self.error else self.ending))


State = Mapping[str, str]  # by where it is kept, such as `localStorage["cart"]`


class Unresponsive(Exception):
    """The page's main thread is stuck, or its process is gone."""


class Page(Protocol):
    """One visitor's view of the provider, with storage of its own."""

    async def load(self, until: PageTool | None = None) -> Surface:
        """Open the provider afresh. With `until`, return as soon as that tool is there."""

    async def is_at_home(self) -> bool:
        """Whether it still shows the document that was loaded."""

    async def offers(self, tool: PageTool) -> bool: ...

    async def call(self, tool: PageTool, arguments: Any, *, cancel: bool = False) -> Call: ...

    async def state(self) -> State: ...

    async def close(self) -> None: ...


class Lane(Protocol):
    runtime_id: str
    browser_version: str | None

    async def open(self) -> Page: ...

    async def self_test(self) -> str | None:
        """What is wrong with the runtime, as seen on a tool of our own."""

    async def stranded_tools(self) -> Mapping[str, str]:
        """Load with stand-ins for the APIs that the page lacks; by tool name, the API that it was handed to."""
