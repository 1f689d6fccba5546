"""The messages of a run, each with what it answers."""

from collections.abc import Iterator
from dataclasses import dataclass

from wireproof.rawjson import JsonObject, object_at, text_at
from wireproof.wire.exchange import MALFORMED, OPAQUE, Exchange, Message
from wireproof_suite.mcp.client import Connection
from wireproof_suite.mcp.links import StdioLink
from wireproof_suite.mcp.replies import Reply, unbatched

PROVOCATION = "provocation"  # a request that follows a malformed line, to show that the server has read it


@dataclass
class Said:
    """`reply` is the exchange that carried it: on stdio, only for a response that a request was waiting for."""

    connection: Connection
    message: JsonObject
    exchange: Exchange
    reply: Reply | None
    is_provoked: bool  # Wireproof had broken the protocol first
    is_early: bool  # `notifications/initialized` had not been sent

    @property
    def method(self) -> str | None:
        return text_at(self.message, "method")

    @property
    def params(self) -> JsonObject:
        return object_at(self.message, "params")

    @property
    def result(self) -> JsonObject:
        return object_at(self.message, "result")

    @property
    def is_response(self) -> bool:
        return "method" not in self.message

    @property
    def is_request(self) -> bool:
        return "id" in self.message and self.method is not None and not self.method.startswith("notifications/")

    @property
    def subject(self) -> str:
        if not self.is_response:
            return f"the server's {str(self.message['method'])[:80]}"
        return f"the response to {self.reply.method}" if self.reply and self.reply.method else "a response"


def stray(link: StdioLink, line: Message, *tags: str) -> Exchange:
    """Something to cite for a line that answered no request."""
    return Exchange(None, line, connection=link.pipe.name, tags=tags)


def heard_on(connection: Connection) -> Iterator[Said]:
    link = connection.link
    if isinstance(link, StdioLink):
        answered = {id(reply.exchange.reply): reply for reply in link.replies}
        fences = [reply.exchange for reply in link.replies if PROVOCATION in reply.exchange.tags]
        provoked = {id(line) for fence in fences for line in [*fence.meanwhile, fence.reply]}
        is_provoked = False
        for number, line in enumerate(link.pipe.lines):
            # A late complaint may follow the fence, but not the answer to a later, lawful request.
            is_provoked = id(line) in provoked or (is_provoked and id(line) not in answered)
            is_early = not connection.greeting or number < connection.early_lines
            reply = answered.get(id(line))
            exchange = reply.exchange if reply else stray(link, line, OPAQUE)
            for message in link.messages_in(line):
                yield Said(connection, message, exchange, reply, is_provoked, is_early)
        return
    for reply in sorted(link.replies, key=lambda one: one.exchange.rank):
        # The body of an HTTP refusal need not be JSON-RPC, however much it looks like it.
        if reply.status < 400 or ("jsonrpc" in reply.response and MALFORMED not in reply.exchange.tags):
            is_early = not connection.greeting or reply is connection.opening
            for body in reply.bodies:
                for message in unbatched(body.json):
                    yield Said(connection, message, reply.exchange, reply, MALFORMED in reply.exchange.tags, is_early)
