"""One polling turn, and the commands around it."""

import json
import os
import sys
from typing import NoReturn

lazy from anyio.abc import ByteReceiveStream, ByteSendStream

from wireproof_providers.agent_post_runtime import guards
from wireproof_providers.agent_post_runtime.agent import Stop
from wireproof_providers.agent_post_runtime.ledger import Json
from wireproof_providers.agent_post_runtime.reader import Reader

BUSY = os.EX_TEMPFAIL


class Runtime(Reader):
    """Runs one turn of an Agent Post agent: reads its inbox, does the work that is due, and sends the replies."""

    deadline_seconds = 90.0
    profiles: tuple[str, ...] = (
        "model-explicit-read",
        "legacy-durable-ingestion",
        "durable-work",
        "outbox-recovery",
        "harness-lifecycle",
    )

    def turn(self) -> int:
        if not self.lock():
            return BUSY
        child = guards.start(self.attempt, self.deadline())
        try:
            return guards.wait(child)
        finally:
            self.sweep(child)

    def lock(self, *, wait: bool = False) -> bool:
        return guards.lock(os.path.join(self.setting("STATE_DIR"), "turn.lock"), wait=wait)

    def deadline(self) -> float:
        return float(self.env.get("AGENT_POST_TURN_SECONDS") or self.deadline_seconds)

    def sweep(self, group: int) -> None:
        guards.sweep(group)

    def attempt(self) -> int:
        try:
            self.poll()
        except Stop as reason:
            return self.give_up(reason)
        return 0

    def poll(self) -> None:
        """Stored work and unsent replies go on whether or not the inbox had anything."""
        self.verify_identity()
        self.features = self.call("limits").get("features", {})
        self.collect()
        self.resume()
        self.flush()

    def verify_identity(self) -> None:
        if (found := self.call("me")["id"]) != self.setting("AGENT_ID"):
            raise Stop(f"the key belongs to {found}, not to AGENT_POST_AGENT_ID")

    def give_up(self, reason: Stop) -> int:
        print(f"stopped: {reason}", file=sys.stderr, flush=True)
        return 1

    def status(self) -> Json:
        shown = ("id", "channel_id", "sender_id", "receipt", "work", "attempts")
        return {
            "messages": [{name: task[name] for name in shown} for task in self.ledger.messages.values()],
            "sends": [
                {"body": send["body"], "to": target, "state": state}
                for send in self.ledger.sends
                for target, state in send["targets"].items()
            ],
        }

    def command(self, *words: str) -> list[str]:
        """How to start this class afresh, with no import that a turn does not need."""
        module, name = type(self).__module__, type(self).__name__
        return [sys.executable, "-c", f"from {module} import {name}; {name}.main()", *words]

    def manifest(self) -> Json:
        return {
            "name": "wireproof-reference-runtime",
            "profiles": list(self.profiles),
            "turn": self.command(),
            "status": self.command("status"),
            "approve": self.command("approve"),
            "worker": True,
            "fanout": True,
            "tools": list(self.tools),
            "max_attempts": self.max_attempts,
            "max_readbacks": self.max_readbacks,
            "retry_seconds": self.retry_seconds,
            "deadline_seconds": self.deadline_seconds,
            "deadline_variable": "AGENT_POST_TURN_SECONDS",
        }

    def run(self, words: list[str]) -> int:
        try:
            match words:
                case []:
                    return self.turn()
                case ["status"]:
                    print(json.dumps(self.status()))
                case ["manifest"]:
                    print(json.dumps(self.manifest(), indent=2))
                case ["approve", message_id]:
                    self.lock(wait=True)
                    self.approve(message_id)
                case _:
                    raise Stop("give no argument for a turn, or one of: status, approve MESSAGE_ID, manifest")
        except (Stop, OSError, ValueError) as reason:
            return self.give_up(Stop(reason))
        return 0

    @classmethod
    def main(cls) -> NoReturn:
        sys.exit(cls(os.environ).run(sys.argv[1:]))

    async def serve_stdio(self, stdin: ByteReceiveStream, stdout: ByteSendStream) -> int:
        """`wireproof serve`: one turn, or the manifest when `wireproof run` asks for it."""
        return self.run(["manifest"] if self.env.get("WIREPROOF_MANIFEST") else [])
