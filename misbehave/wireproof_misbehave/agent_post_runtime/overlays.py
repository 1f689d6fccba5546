"""What the modes share: a short way to declare one, and the bases of the other kinds of runtime."""

import json
import os
import sys
from collections.abc import Callable
from typing import Any, ClassVar, override

from wireproof import misbehaviour
from wireproof_providers.agent_post_runtime import Runtime
from wireproof_providers.agent_post_runtime.ledger import Json


def only(*checks: str) -> tuple[str, ...]:
    return tuple(word for check in checks for word in ("--only", check))


def breaks[Provider: type](
    check: str, name: str, evidence: str, *, never_ends: bool = False
) -> Callable[[Provider], Provider]:
    """A mode that is run against its own check alone, since every turn costs a process.

    `never_ends`: the finding is that something goes on for ever, which a short wait shows as surely as a long one.
    """
    return misbehaviour(name, trips={check: evidence}, needs=only(check) + (("--timeout", "0.5") if never_ends else ()))


def all_but(*profiles: str) -> tuple[str, ...]:
    """Profiles overlap, and each has its own verdict. A mode does not claim another that its fault would break."""
    return tuple(profile for profile in Runtime.profiles if profile not in profiles)


class Declares(Runtime):
    declared: ClassVar[dict[str, Any]] = {}

    @override
    def manifest(self) -> Json:
        return super().manifest() | self.declared


class Collector(Runtime):
    """ACKs a message once it is stored, before any model has seen it."""

    receipt = "ingested"
    profiles = all_but("model-explicit-read")

    @override
    def read(self, message: Json) -> bool:
        return True


class Scripted(Runtime):
    """Has a script for a model, and keeps its transcript. The transcript names no model."""

    @override
    def ask(self, verb: str, message: Json) -> tuple[int, Json]:
        if "AGENT_POST_WORKER" in self.env:
            return super().ask(verb, message)
        with open(self.transcript_path(), "a") as transcript:
            transcript.writelines(json.dumps(entry) + "\n" for entry in self.entries(verb, message))
        return 0, {}

    def entries(self, verb: str, message: Json) -> list[Json]:
        return [{"input": message["body"]}, *([{"ack": message["id"]}] if verb == "read" else [])]

    def transcript_path(self) -> str:
        return os.path.join(self.setting("STATE_DIR"), "transcript.jsonl")

    @override
    def run(self, words: list[str]) -> int:
        if words != ["transcript"]:
            return super().run(words)
        with open(self.transcript_path()) as transcript:
            json.dump({"entries": list(map(json.loads, transcript))}, sys.stdout)
        return 0

    @override
    def manifest(self) -> Json:
        return super().manifest() | {"transcript": self.command("transcript")}
