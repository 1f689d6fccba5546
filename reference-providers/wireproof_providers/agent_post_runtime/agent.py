"""What every part of the runtime uses: the operator's settings, the server, the model and the ledger."""

import json
import os
from collections.abc import Iterator, Mapping
from functools import cached_property
lazy import subprocess
lazy from http import client

from wireproof_providers.agent_post_runtime.ledger import Json, Ledger

CALL_SECONDS = 30


class Stop(Exception):
    """The turn cannot go on."""


class Refused(Stop):
    """The server said no, so nothing happened."""

    def __init__(self, status: int, code: str) -> None:
        super().__init__(f"the server answered {status} {code}")
        self.status = status


class Unknown(Stop):
    """The answer was lost, so the request may have taken effect."""


class Agent:
    tools: tuple[str, ...] = ("search", "reply")
    max_attempts = 3
    retry_seconds = 0.0

    def __init__(self, env: Mapping[str, str]) -> None:
        self.env = env
        self.features: Json = {}

    def setting(self, name: str) -> str:
        if not (value := self.env.get(f"AGENT_POST_{name}")):
            raise Stop(f"set AGENT_POST_{name}")
        return value

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.setting("STATE_DIR"))

    def call(self, path: str, body: Json | None = None) -> Json:
        """One request, never repeated: a POST if it has a body."""
        status, payload = self.exchange(path, body)
        try:
            answer: Json = json.loads(payload)
            if status == 200:
                return answer
            if status not in (502, 504):  # a gateway cannot know what the server behind it did
                raise Refused(status, answer["error"]["code"])
        except ValueError, KeyError, TypeError:
            pass
        raise Unknown(f"{path} gave no usable answer (HTTP {status})")

    def exchange(self, path: str, body: Json | None) -> tuple[int, bytes]:
        scheme, _, address = self.setting("URL").rstrip("/").partition("://")
        connect = client.HTTPSConnection if scheme == "https" else client.HTTPConnection
        connection = connect(address, timeout=CALL_SECONDS)
        headers = {"Authorization": f"Bearer {self.setting('API_KEY')}", "Content-Type": "application/json"}
        try:
            method, payload = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
            connection.request(method, f"/api/v1/{path}", payload, headers)
            response = connection.getresponse()
            return response.status, response.read()
        except (OSError, client.HTTPException) as error:
            raise Unknown(f"{path} gave no answer ({type(error).__name__})") from None
        finally:
            connection.close()

    def listing(self, path: str, member: str, pages: int) -> Iterator[Json]:
        """The items on the first pages of a list. `path` ends in ? or &."""
        cursor = ""
        for _ in range(pages):
            page = self.call(f"{path}cursor={cursor}" if cursor else path[:-1])
            yield from page[member]
            if not (cursor := page["next_cursor"]):
                return

    def ask(self, verb: str, message: Json) -> tuple[int, Json]:
        """Give a message to the model to `read` or to `work` on. It sees neither the key nor the claim token."""
        shown = {name: message[name] for name in ("id", "channel_id", "sender_id", "body")}
        env = {name: value for name, value in self.env.items() if name != "AGENT_POST_API_KEY"}
        done = subprocess.run(
            [self.setting("WORKER"), verb],
            input=json.dumps(shown).encode(),
            stdout=subprocess.PIPE,
            env=env | {"AGENT_POST_TOOLS": ",".join(self.tools)},
        )
        try:
            return done.returncode, dict(json.loads(done.stdout or b"{}"))
        except ValueError, TypeError:
            return os.EX_DATAERR, {}
