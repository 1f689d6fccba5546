"""The adapters that ship. Each makes one model turn and returns a decision; none can reach the page."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar, NamedTuple
from urllib.parse import quote

import anyio

from wireproof import __version__, limits, rawjson, show
from wireproof.rawjson import Json, JsonObject, dig, object_at, objects_at, text_at
from wireproof_spec.schema import Schema
from wireproof_spec.webmcp.tasks import Decision, Fault, Plan, Prompt, Task
from wireproof_spec.webmcp.tools import Tool
from wireproof_suite.webmcp.consumers.translation import TRANSLATORS, vendor_names

_FIRST_PAUSE = 0.5
_REFUSED_REQUEST = (400, 413, 422)  # what the adapter built is at fault, not the way there


class Reply(NamedTuple):
    status: int
    body: Json
    retry_after: str = ""


Transport = Callable[[str, Mapping[str, str], JsonObject], Awaitable[Reply]]
"""POSTs JSON to a URL with the headers. Raises OSError if no reply comes."""


class Offer(NamedTuple):
    name: str
    description: str
    schema: Schema


class Scripted:
    """Makes the decision that the task's author wrote down."""

    id = "scripted"
    version = __version__
    model_id = "scripted/deterministic"

    def __init__(self, tasks: Sequence[Task]) -> None:
        self._script = {task.task_id: task.script for task in tasks if task.script}

    async def plan(self, prompt: Prompt, tools: Sequence[Tool]) -> Plan:
        return Plan(self._script[prompt.task_id])


class Vendor(ABC):
    id: str
    version = __version__
    default_model: ClassVar[str]
    default_base_url: ClassVar[str]
    key_variables: ClassVar[tuple[str, ...]]

    def __init__(
        self, transport: Transport, key: str | None = None, model: str | None = None, base_url: str | None = None
    ) -> None:
        self.model_id = model or self.default_model
        self.base_url = (base_url or self.default_base_url).rstrip("/")
        self._transport = transport
        self._key = key
        self._translate = TRANSLATORS[type(self).id]

    @abstractmethod
    def request(self, text: str, offers: Sequence[Offer]) -> tuple[str, JsonObject]:
        """The path and the body."""

    @abstractmethod
    def headers(self, key: str | None) -> dict[str, str]: ...

    @abstractmethod
    def decision(self, reply: Json) -> Decision | None:
        """From the first tool call, or else the text. None if the reply has not the vendor's shape."""

    async def plan(self, prompt: Prompt, tools: Sequence[Tool]) -> Plan:
        named = vendor_names(tools)
        offers = [Offer(name, tool.description, self._translate(tool.input_schema)) for name, tool in named.items()]
        decision = await self._ask(*self.request(prompt.text, offers))
        if decision.tool_name in named:
            decision = replace(decision, tool_name=named[decision.tool_name].name)
        return Plan(decision, {named[offer.name].name: offer.schema for offer in offers})

    async def _ask(self, path: str, body: JsonObject) -> Decision:
        try:
            reply = await self._post(self.base_url + path, body)
        except OSError as error:
            return _error("transport_error", str(error))
        if reply.status != 200:
            code = "request_refused" if reply.status in _REFUSED_REQUEST else "transport_error"
            return _error(code, f"HTTP {reply.status}: {show(dig(reply.body, 'error', 'message') or reply.body, 300)}")
        if decision := self.decision(reply.body):
            return replace(decision, raw=reply.body)
        return _error("unreadable_reply", f"the reply has not the vendor's shape: {show(reply.body)}")

    async def _post(self, url: str, body: JsonObject) -> Reply:
        for retry in range(limits.THROTTLE_RETRIES + 1):
            reply = await self._transport(url, self.headers(self._key), body)
            pause = float(reply.retry_after) if reply.retry_after.isdecimal() else _FIRST_PAUSE * 2**retry
            if (reply.status != 429 and reply.status < 500) or retry == limits.THROTTLE_RETRIES:
                break
            await anyio.sleep(min(pause, limits.RETRY_AFTER_SECONDS))
        return reply


def _error(code: str, message: str) -> Decision:
    return Decision("error", error=Fault(code, message))


def _call_or_text(call: Json, arguments: Json, texts: Sequence[str | None]) -> Decision | None:
    """A reply in words is `no_action` even when it asks a question: prose is never interpreted."""
    if call is None:
        return Decision("no_action", reason=next(filter(None, texts), None))
    name = text_at(call, "name")
    return Decision("tool_call", name, {} if arguments is None else arguments) if name else None


class OpenAI(Vendor):
    """Chat Completions, which most local model servers also speak."""

    id = "openai-gpt"
    default_model = "gpt-4o-mini"
    default_base_url = "https://api.openai.com/v1"
    key_variables = ("OPENAI_API_KEY",)

    def request(self, text: str, offers: Sequence[Offer]) -> tuple[str, JsonObject]:
        tools = [
            {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}
            for name, description, schema in offers
        ]
        body = {"model": self.model_id, "messages": [{"role": "user", "content": text}], "tool_choice": "auto"}
        # Like the vendor's SDKs, a base URL includes the version; a bare origin is taken to mean /v1.
        return ("/v1" if self.base_url.count("/") == 2 else "") + "/chat/completions", body | {"tools": tools}

    def headers(self, key: str | None) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    def decision(self, reply: Json) -> Decision | None:
        if not (message := object_at(reply, "choices", 0, "message")):
            return None
        call = dig(message, "tool_calls", 0, "function")
        arguments = dig(call, "arguments")
        with suppress(ValueError):  # text that is not JSON is the model's to answer for
            arguments = rawjson.parse(arguments or "{}") if isinstance(arguments, str) else arguments
        return _call_or_text(call, arguments, [text_at(message, "content"), text_at(message, "refusal")])


class Anthropic(Vendor):
    id = "anthropic-claude"
    default_model = "claude-haiku-4-5-20251001"
    default_base_url = "https://api.anthropic.com"
    key_variables = ("ANTHROPIC_API_KEY",)

    def request(self, text: str, offers: Sequence[Offer]) -> tuple[str, JsonObject]:
        tools = [{"name": name, "description": about, "input_schema": schema} for name, about, schema in offers]
        messages = [{"role": "user", "content": text}]
        return "/v1/messages", {"model": self.model_id, "max_tokens": 1024, "messages": messages, "tools": tools}

    def headers(self, key: str | None) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})

    def decision(self, reply: Json) -> Decision | None:
        if not isinstance(dig(reply, "content"), list):
            return None
        blocks = objects_at(reply, "content")
        call = next((block for block in blocks if block.get("type") == "tool_use"), None)
        return _call_or_text(call, dig(call, "input"), [text_at(block, "text") for block in blocks])


class Gemini(Vendor):
    id = "google-gemini"
    default_model = "gemini-2.5-flash"
    default_base_url = "https://generativelanguage.googleapis.com"
    key_variables = ("GEMINI_API_KEY", "GOOGLE_API_KEY")

    def request(self, text: str, offers: Sequence[Offer]) -> tuple[str, JsonObject]:
        functions = [
            {"name": name, "description": description} | ({"parameters": schema} if "properties" in schema else {})
            for name, description, schema in offers
        ]
        body = {
            "contents": [{"role": "user", "parts": [{"text": text}]}],
            "tools": [{"functionDeclarations": functions}],
        }
        return f"/v1beta/models/{quote(self.model_id.removeprefix('models/'), safe='')}:generateContent", body

    def headers(self, key: str | None) -> dict[str, str]:
        return {"x-goog-api-key": key} if key else {}

    def decision(self, reply: Json) -> Decision | None:
        if blocked := text_at(reply, "promptFeedback", "blockReason"):
            return Decision("no_action", reason=f"the prompt was blocked: {blocked}")
        if not object_at(reply, "candidates", 0):
            return None
        parts = objects_at(reply, "candidates", 0, "content", "parts")
        call = next((part["functionCall"] for part in parts if "functionCall" in part), None)
        texts = [text_at(part, "text") for part in parts if not part.get("thought")]
        return _call_or_text(call, dig(call, "args"), texts)


VENDORS: dict[str, type[Vendor]] = {"openai": OpenAI, "anthropic": Anthropic, "gemini": Gemini}
