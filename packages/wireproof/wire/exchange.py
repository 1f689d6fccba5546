"""A request, its reply, and the ways in which there can be none."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from wireproof import rawjson
from wireproof.outcomes import NotTested
from wireproof.rawjson import Json, JsonObject
from wireproof.scope import Rank
from wireproof.terms import Owner

MALFORMED = "malformed"  # we broke the protocol on purpose, so watch checks may leave the exchange out
OPAQUE = "opaque"  # the reply may hold secrets that cannot be recognised, so no trace shows its body
MAY_GO_UNANSWERED = "may-go-unanswered"  # silence or an exit here is lawful

_ROUTINE_HEADERS = frozenset(
    ("accept-encoding", "connection", "content-length", "date", "host", "keep-alive", "server", "transfer-encoding")
)
SECRET_HEADERS = frozenset(("authorization", "proxy-authorization", "cookie", "set-cookie"))


class Message:
    """A line on stdio, or an HTTP request or response. Header names are in lower case."""

    def __init__(self, body: bytes, start: str = "", headers: Mapping[str, str] | None = None, status: int = 0) -> None:
        self.body = body
        self.start = start
        self.headers = headers or {}
        self.status = status

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    @property
    def json(self) -> Json:
        """The body as JSON; None if it is not JSON, and then `json_error` says why.

        Bytes that are not UTF-8 do not stop this, so that one bad byte is one finding: see `utf8_error`.
        """
        return self._parsed[0]

    @property
    def json_error(self) -> str | None:
        return self._parsed[1]

    @property
    def object(self) -> JsonObject:
        """The body if it is a JSON object, else an empty one."""
        return rawjson.object_at(self.json)

    @property
    def utf8_error(self) -> str | None:
        try:
            self.body.decode()
        except UnicodeDecodeError as error:
            return f"byte 0x{self.body[error.start]:02x} at offset {error.start} is not UTF-8"
        return None

    @cached_property
    def _parsed(self) -> tuple[Json, str | None]:
        try:
            return rawjson.parse_measured(self.text), None
        except ValueError as error:
            return None, str(error)

    def telling_headers(self) -> Iterator[tuple[str, str]]:
        for name, value in self.headers.items():
            if name not in _ROUTINE_HEADERS:
                yield name, "[redacted]" if name in SECRET_HEADERS else value


class Exchange:
    """What was sent and what came back. A suite may build one to cite something that it saw by other means."""

    def __init__(
        self,
        request: Message | None,
        reply: Message | None = None,
        *,
        connection: str = "",
        tags: Iterable[str] = (),
    ) -> None:
        self.request = request
        self.reply = reply
        self.connection = connection
        self.tags = set(tags)
        self.name = ""
        self.rank: Rank = ()
        self.is_complete = False  # the provider's own reply was read to its end
        self.meanwhile: list[Message] = []  # stdio: other lines printed while the reply was awaited
        self.window = (0, 0)  # and where those are among the pipe's lines
        self.failure: str | None = None
        self.failure_kind = ""
        self.provider_at_fault = False
        self.provider_died = False
        self.is_blamed = False  # a finding cites it

    @property
    def answer(self) -> Message:
        """The reply, for code that knows there is one."""
        return self.reply or Message(b"")

    @property
    def status(self) -> int:
        return self.answer.status

    @property
    def headers(self) -> Mapping[str, str]:
        return self.answer.headers

    @property
    def json(self) -> Json:
        return self.answer.json

    @property
    def object(self) -> JsonObject:
        return self.answer.object


def succeeded(exchange: Exchange) -> bool:
    return 200 <= exchange.status < 300


class WireFailure(NotTested):
    """An exchange that did not end in a reply. A check that lets it through is `not_tested`."""

    blame: Owner | None = None

    def __init__(self, evidence: str, exchange: Exchange) -> None:
        super().__init__(evidence, exchange=exchange, owner=self.blame)
        self.exchange = exchange
        exchange.failure, exchange.failure_kind = evidence, type(self).__name__
        exchange.is_complete = False
        exchange.provider_at_fault = isinstance(self, NoAnswer)
        exchange.provider_died = isinstance(self, Exited)


class NoAnswer(WireFailure):
    """The provider's own doing. Catch this to make it a finding; otherwise `judge_liveness` reports it."""


class Silence(NoAnswer):
    """The deadline passed on a live connection."""


class Exited(NoAnswer):
    """The program ended, or closed its stdout."""


class NetworkFault(WireFailure):
    """Reset, throttled, or answered by a gateway: no proof of a broken rule."""

    blame = Owner.NETWORK


class OverLimit(WireFailure):
    """The reply is larger than Wireproof will hold."""


class Refused(WireFailure):
    """Wireproof would not send the request."""
