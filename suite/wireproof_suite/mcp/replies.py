"""What came back for one message."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from wireproof import NotTested, show
from wireproof.rawjson import Json, JsonObject, dig, is_integer, list_at, object_at, objects_at, text_at
from wireproof.wire.exchange import Exchange, Message
from wireproof_suite.mcp.sse import Event

_NOT_ASCII = re.compile(r"[^ -~]|\?")


class CredentialsNeeded(NotTested):
    def __init__(self, exchange: Exchange) -> None:
        super().__init__(
            f"credentials needed: the server answered HTTP {exchange.status}; "
            "pass --header 'Authorization: Bearer ${TOKEN}'",
            exchange=exchange,
        )


def is_response(message: Json) -> bool:
    """Loosely: whether it keeps the rules of a response is for the checks to say."""
    if not isinstance(message, dict) or "method" in message:
        return False
    return ("id" in message or "jsonrpc" in message) and ("result" in message or "error" in message)


def is_rpc(message: Json) -> bool:
    return is_response(message) or (isinstance(message, dict) and "jsonrpc" in message)


def unbatched(payload: Json) -> list[JsonObject]:
    return [one for one in (payload if isinstance(payload, list) else [payload]) if is_rpc(one)]


def is_same_id(sent: Json, returned: Json) -> bool:
    """Whether a response is meant for a request, even if its id has been retyped, rounded or misdecoded."""
    if is_integer(sent) and isinstance(returned, float):
        return abs(returned - sent) <= sent * 1e-12
    return _NOT_ASCII.sub("", str(sent)) == _NOT_ASCII.sub("", str(returned))


@dataclass
class Reply:
    """`response` is the JSON-RPC response, or {} if none came. Over HTTP, `bodies` holds each JSON body or event."""

    exchange: Exchange
    sent: JsonObject
    response: JsonObject = field(default_factory=dict)
    bodies: list[Message] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    lingered: bool = False  # its stream stayed open after the response

    @property
    def method(self) -> str:
        return text_at(self.sent, "method") or ""

    @property
    def status(self) -> int:
        """0 on stdio."""
        return self.exchange.status

    @property
    def has_result(self) -> bool:
        return "result" in self.response and self.response.get("error") is None

    @property
    def has_error(self) -> bool:
        return self.response.get("error") is not None

    @property
    def result(self) -> JsonObject:
        return object_at(self.response, "result")

    @property
    def error(self) -> JsonObject:
        return object_at(self.response, "error")

    @property
    def code(self) -> int | None:
        code = self.error.get("code")
        return code if is_integer(code) else None

    def lacks_code(self, *codes: int) -> bool:
        """Whether it is anything but one of these errors. An error with no readable code gets the benefit."""
        return self.code not in codes and not (self.has_error and self.code is None)

    @property
    def is_tool_error(self) -> bool:
        return self.result.get("isError") is True

    @property
    def texts(self) -> list[str]:
        """The text blocks of a tool's result."""
        blocks = objects_at(self.result, "content")
        return [block["text"] for block in blocks if block.get("type") == "text" and isinstance(block.get("text"), str)]

    @property
    def needs_credentials(self) -> bool:
        return self.status in (401, 403)

    @property
    def is_crash(self) -> bool:
        """What a web framework sends when a handler raises."""
        return self.status == 500 and not self.response

    def required(self) -> Reply:
        """Itself, if it has a JSON-RPC response."""
        if self.needs_credentials:
            raise CredentialsNeeded(self.exchange)
        if not (self.has_result or self.has_error):
            raise NotTested(f"{self.method} got {self.describe()}, which is no answer", exchange=self.exchange)
        return self

    def describe(self) -> str:
        """What kind of reply it is, quoting nothing of a result."""
        status = f"HTTP {self.status}" if self.status else ""
        if self.has_error:
            what = f"error {show(dig(self.error, 'code'), 20)}"
        elif self.has_result:
            what = "an isError result" if self.is_tool_error else "a result"
        elif not status:
            what = "no JSON-RPC response"
        else:
            return status
        return f"{status} with {what}" if self.status not in (0, 200) else what


def identity(item: Json) -> str:
    """What an item of a list is known by."""
    for member in ("uri", "uriTemplate", "name") if isinstance(item, dict) else ():
        if (name := item.get(member)) and isinstance(name, str):
            return name
    return ""


@dataclass
class Listing:
    """The pages of one list. `stopped` says why the walk ended early: "loop", "limit" or "error"."""

    member: str
    pages: list[Reply]
    stopped: str | None = None

    @property
    def useful_pages(self) -> list[Reply]:
        """Without a last one that is an error or a repeat."""
        return self.pages[:-1] if self.stopped in ("loop", "error") else self.pages

    @cached_property
    def items(self) -> list[JsonObject]:
        return [item for page in self.useful_pages for item in objects_at(page.result, self.member)]

    @cached_property
    def identities(self) -> list[str]:
        return [*map(identity, self.items)]

    def items_of(self, page: Reply) -> list[Json]:
        return list_at(page.result, self.member)
