"""What a handler is given, and what it may raise."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import anyio

from wireproof_spec.mcp.names import INVALID_PARAMS, LOG_LEVEL_KEY, LOG_LEVELS, MODERN
lazy from wireproof_providers.mcp.http_call import HttpCall

Json = dict[str, Any]


class RpcError(Exception):
    """Becomes a JSON-RPC error. Over HTTP, `status` and `headers` go on the response."""

    def __init__(
        self,
        code: int,
        message: str,
        data: Any = None,
        *,
        status: int | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.data = data
        self.status = status
        self.headers = headers or {}


class Channel(Protocol):
    """A way to the client: stdout, or one HTTP response."""

    async def send(self, message: Json) -> None: ...

    async def wait_closed(self) -> None: ...


@dataclass
class Session:
    """What a legacy client has told us. A modern request brings all that it needs."""

    revision: str | None = None
    client_capabilities: Json = field(default_factory=dict)
    log_level: str = "info"
    stream: Channel | None = None  # for messages that belong to no request
    subscriptions: set[str] = field(default_factory=set)
    running: dict[str | int, anyio.CancelScope] = field(default_factory=dict)
    questions: list[Question] = field(default_factory=list)


@dataclass
class Question:
    """A request of ours that a legacy client has yet to answer."""

    id: str
    answered: anyio.Event = field(default_factory=anyio.Event)
    response: Json = field(default_factory=dict)


@dataclass
class Request:
    """A request or notification from the client. `http` is None on stdio."""

    message: Json
    session: Session
    channel: Channel
    http: HttpCall | None = None
    revision: str = MODERN

    @property
    def id(self) -> Any:
        return self.message.get("id")

    @property
    def method(self) -> str:
        return str(self.message.get("method"))

    @property
    def params(self) -> Json:
        return _object(self.message.get("params"))

    @property
    def meta(self) -> Json:
        return _object(self.params.get("_meta"))

    @property
    def is_modern(self) -> bool:
        return self.revision >= MODERN

    @property
    def headers(self) -> Mapping[str, str]:
        return self.http.headers if self.http else {}

    def text(self, name: str) -> str:
        """A parameter that must be a string."""
        if not isinstance(value := self.params.get(name), str):
            raise RpcError(INVALID_PARAMS, f"{name} must be a string")
        return value

    def object(self, name: str) -> Json:
        """A parameter that must be an object, if it is given."""
        if not isinstance(value := self.params.get(name, {}), dict):
            raise RpcError(INVALID_PARAMS, f"{name} must be an object")
        return value

    async def notify(self, method: str, params: Json) -> None:
        await self.channel.send({"jsonrpc": "2.0", "method": method, "params": params})

    async def progress(self, done: float, total: float) -> None:
        if (token := self.meta.get("progressToken")) is not None:
            await self.notify("notifications/progress", {"progressToken": token, "progress": done, "total": total})

    async def log(self, level: str, data: Any) -> None:
        lowest = self.meta.get(LOG_LEVEL_KEY) if self.is_modern else self.session.log_level
        if lowest and LOG_LEVELS.index(level) >= LOG_LEVELS.index(lowest):
            await self.notify("notifications/message", {"level": level, "data": data})

    async def ask(self, method: str, params: Json) -> Json:
        """Send a legacy client a request, and wait for its response."""
        question = Question(f"ask-{len(self.session.questions)}")
        self.session.questions.append(question)
        await self.channel.send({"jsonrpc": "2.0", "id": question.id, "method": method, "params": params})
        await question.answered.wait()
        return question.response


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}
