"""What the runtime's author tells us: how to launch it, what it claims, and which hooks it has."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields

from wireproof import NotApplicable, NotTested, UsageError, rawjson
from wireproof.errors import unknown
from wireproof.shapes import describe
from wireproof_spec.agent_post_runtime.schemas import MANIFEST

_HOOKS = {
    "worker": '"worker": true, and run $AGENT_POST_WORKER in place of the model',
    "fanout": '"fanout": true, and send to the agents that the worker names in "to"',
    "tools": '"tools", and give the worker its tools in $AGENT_POST_TOOLS',
    "status": '"status", a command that prints the recorded messages and sends',
    "approve": '"approve", a command that approves a blocked task',
    "transcript": '"transcript", a command that prints what a real model was shown and which ACKs it chose',
    "scheduler": '"scheduler", so that the runtime\'s own scheduler starts the run',
    "max_attempts": '"max_attempts", the most times that a failing task is run',
    "max_readbacks": '"max_readbacks", the most history requests that one turn makes for an unknown send',
    "deadline_seconds": '"deadline_seconds", the hard deadline of a turn',
}


@dataclass(frozen=True)
class Scheduler:
    start: Sequence[str]
    period_seconds: float
    name: str | None = None
    stop: Sequence[str] | None = None


@dataclass(frozen=True)
class Manifest:
    turn: Sequence[str]
    profiles: Sequence[str]
    name: str | None = None
    version: str | None = None
    task: str = "Please reply with this reference: {nonce}"
    worker: bool = False
    fanout: bool = False
    tools: Sequence[str] | None = None
    status: Sequence[str] | None = None
    approve: Sequence[str] | None = None
    transcript: Sequence[str] | None = None
    scheduler: Scheduler | None = None
    max_attempts: int = 0
    max_readbacks: int = 0
    retry_seconds: float = 0
    deadline_seconds: float = 0
    deadline_variable: str | None = None
    grace_seconds: float = 0

    def require(self, *hooks: str) -> None:
        if missing := [_HOOKS[hook] for hook in dict.fromkeys(hooks) if getattr(self, hook) in (None, False)]:
            raise NotTested(f"add to the manifest {'; and '.join(missing)}")

    def require_claim(self, profile: str) -> None:
        if profile not in self.profiles:
            raise NotApplicable(f"the manifest does not claim {profile}")


def parse_manifest(data: bytes, source: str) -> Manifest:
    try:
        document = json.loads(data)  # it lets NaN through, for the shape to say which member has it
        rawjson.require_shallow(document)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{source} is not JSON: {error}") from None
    known = [member.name for member in fields(Manifest)]
    for name in document if isinstance(document, dict) else ():
        if name not in known:
            raise unknown("manifest member", name, known)
    if problem := MANIFEST.first_problem(document):
        raise UsageError(describe(source, problem).evidence)
    if "scheduler" in document:
        document["scheduler"] = Scheduler(**document["scheduler"])
    bounds = {name: int(document[name]) for name in ("max_attempts", "max_readbacks") if name in document}
    return Manifest(**document | bounds)
