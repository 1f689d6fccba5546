"""Calling a server as one agent. Nothing is retried, and no redirect is followed."""

import json
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from string import Formatter
from tempfile import NamedTemporaryFile
from typing import Any
from urllib.parse import quote

import httpx

from wireproof_providers.agent_post.operations import MOST_BYTES, Operation
from wireproof_providers.agent_post.store import Json
from wireproof_spec.agent_post import config

_ANSWER_BYTES = 16 << 20
_TIMEOUT_SECONDS = 120


class Failure(Exception):
    """An error object: the server's, or one in its form."""

    def __init__(self, error: Json | str) -> None:
        self.error = {"code": "client_error", "message": error} if isinstance(error, str) else error


def load_credentials(env: Mapping[str, str]) -> config.Credentials:
    path = Path(env.get(config.CONFIG) or config.default_path(env))
    saved: dict[str, str] = {}
    if env.get(config.CONFIG) or path.exists():
        if not config.is_private(path.stat().st_mode):
            raise ValueError(f"others may use {path}: chmod 600 it")
        try:
            saved = config.parse(path.read_bytes())
        except ValueError as error:
            raise ValueError(f"{path} {error}") from None
    return config.credentials(env.get(config.URL) or saved.get("url"), env.get(config.API_KEY) or saved.get("api_key"))


class Client:
    def __init__(self, credentials: config.Credentials) -> None:
        self.http = httpx.AsyncClient(
            base_url=f"{credentials.origin}/api/v1/",
            headers={"Authorization": f"Bearer {credentials.key}"},
            timeout=_TIMEOUT_SECONDS,
            trust_env=False,  # a proxy would change the source address, and see the key
        )

    async def call(self, operation: Operation, arguments: Json) -> Json:
        method, template = operation.route.split()
        arguments = {name: int(value) if isinstance(value, float) else value for name, value in arguments.items()}
        ids = {name: arguments.pop(name) for _, name, _, _ in Formatter().parse(template) if name}
        if any("/" in id or not id.strip(".") for id in ids.values()):
            raise Failure("that is not an id")
        route = template.format_map({name: quote(id, safe="") for name, id in ids.items()})
        try:
            if "destination" in arguments:
                return ids | await self.download(route, **arguments)
            if method == "GET":
                return await self.exchange(method, route, params=arguments)
            return await self.post(route, arguments)
        except httpx.HTTPError as error:
            raise Failure(_no_answer(method, type(error).__name__)) from None

    async def post(self, route: str, arguments: Json) -> Json:
        with ExitStack() as opened:
            content: Json = {"json": arguments}
            if name := arguments.pop("file_path", None):
                if not (path := Path(name)).is_file():
                    raise Failure("file_path is not a file")
                file = (path.name, opened.enter_context(path.open("rb")), "application/octet-stream")
                content = {"data": {"metadata": json.dumps(arguments)}, "files": {"file": file}}
            answer = await self.exchange("POST", route, **content)
        is_receipt = (
            answer.get("status") in ("sent", "duplicate") and answer.get("message_id") and answer.get("channel_id")
        )
        if route.endswith("/reply") and not is_receipt:
            raise Failure(_no_answer("POST", "no receipt"))
        return answer

    async def exchange(self, method: str, route: str, **content: Any) -> Json:
        async with self.http.stream(method, route, **content) as response:
            return await self.read(method, response)

    async def read(self, method: str, response: httpx.Response) -> Json:
        """A gateway's error is not the server's refusal, whatever its body says."""
        try:
            answer = json.loads(b"".join([chunk async for chunk in _bounded(response, _ANSWER_BYTES)]))
        except ValueError, RecursionError:
            answer = None
        match answer:
            case dict() if response.is_success:
                return answer
            case {"error": {"code": str()} as error} if response.status_code not in (502, 504):
                raise Failure(dict(error))
        raise Failure(_no_answer(method, f"HTTP {response.status_code}"))

    async def download(self, route: str, destination: str, max_bytes: int = MOST_BYTES) -> Json:
        """The file appears whole or not at all, and replaces nothing."""
        if os.path.lexists(destination):
            raise Failure("the destination already exists")
        async with self.http.stream("GET", route) as response:
            if not response.is_success:
                return await self.read("GET", response)
            with NamedTemporaryFile(dir=Path(destination).parent, prefix=".agent-post-") as draft:
                async for chunk in _bounded(response, max_bytes):
                    draft.write(chunk)
                draft.flush()
                os.link(draft.name, destination)
                return {"destination": destination, "bytes": draft.tell()}


async def _bounded(response: httpx.Response, most: int) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in response.aiter_bytes():
        if (size := size + len(chunk)) > most:
            raise ValueError(f"the answer is larger than {most} bytes")
        yield chunk


def _no_answer(method: str, why: str) -> str:
    if method == "GET":
        return f"the server gave no answer ({why})"
    return f"the outcome is unknown ({why}): read the history or the inbox before trying again"
