"""What a tool call came back with, read in every form that providers use."""

from dataclasses import dataclass
from functools import cached_property

from wireproof import NotTested, rawjson, show
from wireproof.rawjson import Json, JsonObject, dig, is_number, object_at, objects_at, text_at
from wireproof.wire.exchange import Exchange, Message
from wireproof_spec.ojcp.vocabulary import ERROR_CODES, RATE_LIMITED
from wireproof_suite.mcp.client import Reply


@dataclass
class Answer:
    """Whether an error has the right form is for one check to say, so the others read it wherever it is."""

    tool: str
    arguments: JsonObject
    reply: Reply
    is_signed: bool = False

    @property
    def exchange(self) -> Exchange:
        return self.reply.exchange

    @cached_property
    def content(self) -> Json:
        """A result's structured content, or else the first JSON object among its texts."""
        structured = object_at(self.reply.result, "structuredContent")
        if structured.keys() - {"result"}:  # SDKs wrap a tool's plain string in this member
            return structured
        texts = (text.encode(errors="replace") for text in self.reply.texts)
        parsed = (Message(text).json for text in texts if not rawjson.measure(text)[1])
        return next((one for one in parsed if isinstance(one, dict)), None)

    @property
    def is_refusal(self) -> bool:
        return not self.reply.has_result or self.reply.is_tool_error or "error_code" in object_at(self.content)

    @property
    def envelope(self) -> JsonObject:
        return object_at(self.reply.error, "data") or object_at(self.content) or self.exchange.object

    @property
    def code(self) -> str | None:
        """A refusal's code, if it is one of the protocol's."""
        code = text_at(self.envelope, "error_code")
        return code if self.is_refusal and code in ERROR_CODES else None

    @property
    def payload(self) -> JsonObject:
        return {} if self.is_refusal else object_at(self.content)

    def served(self) -> JsonObject:
        """The payload, for a check that can say nothing without one."""
        if not self.payload:
            raise NotTested(f"{self.tool} gave {self.outcome}, so there was nothing to judge", exchange=self.exchange)
        return self.payload

    @property
    def outcome(self) -> str:
        if not self.is_refusal:
            return "a result" if isinstance(self.content, dict) else "a result with no JSON object"
        said = text_at(self.envelope, "message") or text_at(self.reply.error, "message")
        return (self.code or self.reply.describe()) + (f" ({show(said, 80)})" if said else "")

    @property
    def is_throttled(self) -> bool:
        return self.reply.status == 429 or self.reply.code == RATE_LIMITED or self.code == "rate_limited"

    @property
    def retry_after(self) -> float:
        said, header = self.envelope.get("retry_after_seconds"), self.exchange.headers.get("retry-after", "")
        return max(0, min(said, 1e9)) if is_number(said) else float(header) if header.isdecimal() else 1.0

    @property
    def jobs(self) -> list[JsonObject]:
        """The jobs of a search, or the one of a detail."""
        job = dig(self.payload, "job")
        return [job] if isinstance(job, dict) else objects_at(self.payload, "jobs")

    @property
    def job_ids(self) -> list[str]:
        return [id for job in self.jobs if (id := text_at(job, "ojcp_id"))]


def job_name(job: Json) -> str:
    return f"job {show(dig(job, 'ojcp_id') or dig(job, 'title'), 60)}"
