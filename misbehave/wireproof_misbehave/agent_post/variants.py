"""Servers that are lawful but unusual, and the lower levels of access."""

import secrets
from collections.abc import AsyncIterator
from typing import Any, override

lazy from starlette.responses import Response

from wireproof import variant
from wireproof_providers.agent_post import AgentPost
from wireproof_providers.agent_post.accounts import digest
from wireproof_providers.agent_post.calls import Call
from wireproof_providers.agent_post.refusals import Refusal
from wireproof_providers.agent_post.sending import Upload
from wireproof_providers.agent_post.store import Json
from wireproof_spec.agent_post.models import Settings

KEYS = [f"apk_of-test-agent-{name}" for name in "abc"]


@variant("older-server")
class OlderServer(AgentPost):
    """Has no `features`: no context, no reply route, and no `read` in an ACK's result."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.features.clear()


@variant("other-habits")
class OtherHabits(AgentPost):
    """Has odd ids, extra members, a clock that is an hour out and in whole seconds, and often no upload slot.

    Its multipart parser takes a body without a boundary for one with no parts.
    """

    uploads = 0

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        true_clock = self.clock
        self.clock = lambda: true_clock() - 3600

    @override
    def new_id(self, prefix: str) -> str:
        return secrets.token_hex(6) + ("" if prefix in ("apk", "ses", "csrf") else " ?#%")

    @override
    def timestamp(self, seconds: float) -> str:
        return super().timestamp(int(seconds))

    @override
    def upload_slots(self) -> int:
        self.uploads += 1
        return self.uploads % 8

    @override
    async def receive_multipart(self, call: Call, chunks: AsyncIterator[bytes]) -> None:
        async def framed() -> AsyncIterator[bytes]:
            if b"--" not in (body := b"".join([chunk async for chunk in chunks])):
                raise Refusal("missing_metadata")
            yield body

        await super().receive_multipart(call, framed())

    @override
    def render(self, call: Call, answer: Json | Upload, status: int = 200) -> Response:
        return super().render(call, answer | {"served_by": "node-1"} if isinstance(answer, dict) else answer, status)


@variant("live-server", needs=("--allow", "write"))
class LiveServer(AgentPost):
    """Keeps a dozen messages and short pages, and is checked without touching its settings."""

    @override
    def default_settings(self) -> Settings:
        return Settings(message_count=12, file_count=3, page_size=5, claim_seconds=10)


@variant("no-files", needs=("--allow", "write"))
class NoFiles(LiveServer):
    """Takes no files."""

    @override
    def default_settings(self) -> Settings:
        return super().default_settings().model_copy(update={"file_count": 0})


@variant("supplied-keys", needs=("--env", f"AGENT_POST_API_KEYS={','.join(KEYS)}"))
class SuppliedKeys(LiveServer):
    """Starts with three agents on loopback, and is checked with their keys alone."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        if not self.key_holder(KEYS[0]):
            host = self.create_host("test", ["127.0.0.1", "::1"])
            for name, key in zip("abc", KEYS, strict=True):
                agent = self.create_agent(name, host["id"])["agent"]
                self.sql("UPDATE agents SET key_digest = ? WHERE id = ?", digest(key), agent["id"])
