"""A run whose every answer comes from a recording. It opens no socket and starts no program."""

import re
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import cast

from wireproof.checks import Check
from wireproof.context import Run
from wireproof.errors import UsageError
from wireproof.outcomes import NotTested, Outcome
from wireproof.redaction import PLACEHOLDER, REDACTED
from wireproof.replay.recording import Recording, StoredExchange
from wireproof.replay.transports import NotRecorded, ReplayedHttp, ReplayedPipe, restore
from wireproof.scope import current_scope
from wireproof.settings import Settings
from wireproof.suite import Suite
from wireproof.targets import Command, LocalPath, Target, Url
from wireproof.terms import Status
from wireproof.wire.exchange import Exchange, Message
from wireproof.wire.stdio import Pipe
from wireproof.wire.trace import Trace

_NOT_REPLAYABLE = "this cannot be replayed: it depends on timing, a process, a listener or a browser; run it live"
_LEFT_OUT = "this cannot be replayed: it rests on redacted bytes, or on output that only --record-output keeps"


def _masked(run: Run, text: str) -> str:
    """Text in which a secret and its placeholder look the same."""
    return PLACEHOLDER.sub(REDACTED, run.secrets.redact(text.encode(errors="backslashreplace").decode()))


class ReplayedTrace(Trace):
    def __init__(self, run: ReplayedRun) -> None:
        super().__init__()
        self._run = run
        self._facts = {_masked(run, name): value for name, value in run.recording.observations.items()}

    def recall(self) -> object:
        name = _masked(self._run, current_scope().step()[0])
        if name not in self._facts:
            raise NotTested("the recording lacks a fact that this check needs: record the provider again")
        return self._facts[name]

    def remember[Value](self, look: Callable[[], Value]) -> Value:
        return cast(Value, self.recall())

    async def observe[Value](self, look: Callable[[], Awaitable[Value]]) -> Value:
        return cast(Value, self.recall())


class ReplayedRun(Run):
    trace: ReplayedTrace

    def __init__(self, suite: Suite, given: Settings, recording: Recording) -> None:
        self.recording = recording
        if recording.protocol != suite.name:
            raise UsageError(f"{given.replay} is a recording of {recording.protocol}, not of {suite.name}")
        if given.target or given.record:
            raise UsageError("--replay takes the place of the provider: give no URL, command or --record with it")
        super().__init__(suite, given)
        self.label = f"replay of {recording.target}"
        self.is_fixture = True
        self.trace = ReplayedTrace(self)
        self.processes.refusal = _NOT_REPLAYABLE
        self.pipes = [ReplayedPipe(self, stored) for stored in recording.pipes]
        self._unlaunched = list(self.pipes)
        self._unasked: dict[tuple[str, str], list[StoredExchange]] = defaultdict(list)
        for stored in recording.exchanges:
            self._unasked[self._key(stored.request.restore() if stored.request else None)].append(stored)

    def _prepared(self, given: Settings) -> Settings:
        recording = self.recording
        return replace(
            given,
            target=_stand_in(recording),
            allow=recording.allow,
            only=given.only or recording.only,
            skip=given.skip or ([] if given.only else recording.skip),
            timeout=recording.timeout,
            seed=recording.seed,
            headers=recording.headers,
            env={},
            environ=recording.variables,
            options={**recording.options, **given.options},
        )

    @property
    def started_provider(self) -> bool:
        return self.recording.started_provider

    @cached_property
    def http(self) -> ReplayedHttp:
        return ReplayedHttp(self)

    async def launch(self, respond: Callable[[Message], bytes | None] | None = None) -> Pipe:
        name = _masked(self, current_scope().step()[0])
        if not self._unlaunched:
            raise NotTested("the recording holds no further launch of the provider: record it again")
        # Which check first needs a dead provider started again is a matter of scheduling.
        pipe = min(self._unlaunched, key=lambda one: _masked(self, one.name) != name)
        self._unlaunched.remove(pipe)
        if respond:
            for line in pipe.lines:
                respond(line)
        return pipe

    def recorded(self, exchange: Exchange) -> StoredExchange:
        """The same request as the same step made it; failing that, as another step of the same check did."""
        name = _masked(self, exchange.name)
        candidates = self._unasked[self._key(exchange.request)]
        same = [one for one in candidates if _masked(self, one.name) == name] or [
            one for one in candidates if _root(_masked(self, one.name)) == _root(name) or (one.pipe and one.request)
        ]
        if not same:
            raise NotRecorded("this request is not in the recording: record the provider again", exchange)
        candidates.remove(same[0])
        return same[0]

    def pipe_named(self, name: str) -> ReplayedPipe | None:
        return next((pipe for pipe in self.pipes if pipe.name == name and isinstance(pipe, ReplayedPipe)), None)

    def obstacle(self, check: Check) -> Outcome | None:
        is_possible = check.replayable and all(one.replayable for one in self.suite.checks.values() if one.core)
        return None if is_possible else NotTested(_NOT_REPLAYABLE)

    async def end_probing(self) -> None:
        """Traffic that no check asked for again joins the trace, so that its silences and deaths still count."""
        for stored in (stored for unasked in self._unasked.values() for stored in unasked):
            request = stored.request.restore() if stored.request else None
            exchange = self.trace.add(Exchange(request, connection=stored.pipe, tags=stored.tags))
            exchange.name, exchange.rank, exchange.is_blamed = stored.name, tuple(stored.rank), stored.blamed
            restore(self, stored, exchange)
            pipe = self.pipe_named(stored.pipe)
            if pipe and exchange.reply in pipe.lines:  # or the session would take it for a reply that came unasked
                pipe.lines.remove(exchange.reply)

    def vouched(self, check: Check, outcome: Outcome) -> Outcome:
        is_unsound = check.id in self.recording.unreplayable and outcome.status is not Status.NOT_TESTED
        return NotTested(_LEFT_OUT) if is_unsound else outcome

    def _key(self, request: Message | None) -> tuple[str, str]:
        return (_masked(self, request.start), _masked(self, request.text)) if request else ("", "")


def _root(name: str) -> str:
    return re.sub(r"(/\d+)+$", "", name)


def _stand_in(recording: Recording) -> Target:
    if recording.transport == "http":
        return Url(recording.url)
    return Command(["replay"]) if recording.transport == "stdio" else LocalPath(Path())
