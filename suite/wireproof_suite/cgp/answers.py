"""A query with its reply, read as far as it is readable."""

import re
from calendar import monthrange
from decimal import Decimal

from wireproof import NotTested, show
from wireproof.rawjson import Json, JsonObject, object_at, objects_at, text_at
from wireproof.wire.exchange import Exchange
from wireproof_suite.cgp.links import describe_reply, type_of

Instant = tuple[str, Decimal]

_TIMESTAMP = re.compile(r"(\d{4})-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d)(\.\d+)?Z", re.ASCII)


class Answer:
    def __init__(self, exchange: Exchange, query: JsonObject, ack: JsonObject) -> None:
        self.exchange = exchange
        self.query = query
        self.ack = ack
        self.has_frames = type_of(exchange.reply) == "frames"
        self.result = object_at(exchange.json, "result") if self.has_frames else {}
        self.frames = objects_at(self.result, "frames")
        self.error_code = text_at(exchange.json, "code") if type_of(exchange.reply) == "error" else None

    def required(self, *lawful_errors: str) -> Answer:
        """Itself, if it holds frames or one of the lawful refusals; otherwise there is nothing to judge."""
        if not self.has_frames and self.error_code not in lawful_errors:
            raise NotTested(f"a valid query got {describe_reply(self.exchange)}", exchange=self.exchange)
        return self


def named(frame: JsonObject) -> str:
    return f"frame {show(frame.get('id'), 60)}"


def canonical_cost(frame: JsonObject) -> int:
    return -(-len(content_bytes(frame)) // 4)


def content_bytes(frame: JsonObject) -> bytes:
    return (text_at(frame, "content") or "").encode(errors="surrogatepass")


def instant(value: Json) -> Instant | None:
    """A timestamp in a form that compares as time does; None if it is outside the profile (F4)."""
    match = _TIMESTAMP.fullmatch(value) if isinstance(value, str) else None
    if match is None:
        return None
    year, month, day, hour, minute, second = map(int, match.groups()[:6])
    is_real = 1 <= month <= 12 and 1 <= day <= monthrange(year, month)[1] and hour < 24 and minute < 60 and second <= 60
    return (value[:19], Decimal("0" + (match[7] or ""))) if is_real else None
