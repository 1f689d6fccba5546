"""Scoring someone else's checker against our modes and honest variants. Its exit status is its verdict."""

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

import anyio

from wireproof.errors import UsageError, unknown
from wireproof.outcomes import Untestable
from wireproof.proof.modes import HONEST, Mode
from wireproof.proof.outside import staged_for_outsider
from wireproof.redaction import Secrets
from wireproof.registry import modes_for, suite_for
from wireproof.selection import matching
from wireproof.settings import Settings
from wireproof.targets import Command, LocalPath, Url
from wireproof.terms import Owner
from wireproof.text import clip, inert
from wireproof.wire.process import Processes, describe_exit

_TARGET, _NEEDS = "{target}", "{needs}"


class Mark(StrEnum):
    CAUGHT = "caught"
    MISSED = "missed"
    ACCEPTED = "accepted"
    WRONGLY_FAILED = "wrongly_failed"
    UNSCORED = "unscored"


@dataclass(frozen=True)
class Attempt:
    mode: str
    summary: str
    transport: str
    mark: Mark
    why: str
    last_words: str = ""


@dataclass(frozen=True)
class Score:
    protocol: str
    attempts: list[Attempt]

    def marked(self, mark: Mark) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.mark is mark]

    @property
    def is_perfect(self) -> bool:
        return not self.marked(Mark.MISSED) and not self.marked(Mark.WRONGLY_FAILED)


class Scorer:
    def __init__(self, protocol: str, template: str, timeout: float) -> None:
        try:
            self._words = shlex.split(template)
        except ValueError as error:
            raise UsageError(f"--suite: {error}") from None
        if _TARGET not in template:
            raise UsageError("--suite needs {target} where the provider's URL or command goes")
        self._protocol = protocol
        self._modes = modes_for(protocol)
        self._timeout = timeout
        self._secrets = Secrets()
        self._secrets.add_environment(os.environ, suite_for(protocol).variables)
        self._secrets.add_arguments(self._words)

    async def score(
        self, globs: Sequence[str], transport: str | None, jobs: int, progress: Callable[[int, int, str], None] | None
    ) -> Score:
        """A checker that fails everything catches nothing, so modes are tried only where it accepts the honest one."""
        honest, modes = self._modes.mode(HONEST), self._chosen(globs)
        if transport and transport not in honest.transports:
            raise unknown("transport", transport, honest.transports)
        controls = [await self._attempt(honest, one) for one in ([transport] if transport else honest.transports)]
        accepted = [control for control in controls if control.mark is Mark.ACCEPTED]
        if not accepted:
            return Score(self._protocol, controls)

        attempts: dict[str, Attempt] = {}
        waiting = iter(modes)
        refusals: list[UsageError] = []

        async def work() -> None:
            try:
                for mode in waiting:
                    attempts[mode.name] = await self._on_any(mode, [control.transport for control in accepted])
                    if progress:
                        progress(len(attempts), len(modes), mode.name)
            except UsageError as error:
                refusals.append(error)

        async with anyio.create_task_group() as group:
            for _ in range(jobs):
                group.start_soon(work)
        if refusals:
            raise refusals[0]
        return Score(self._protocol, [*accepted, *(attempts[mode.name] for mode in modes)])

    def _chosen(self, globs: Sequence[str]) -> list[Mode]:
        names = matching("mode", globs or ["*"], self._modes.by_name) - {HONEST}
        return [mode for name, mode in self._modes.by_name.items() if name in names]

    async def _on_any(self, mode: Mode, transports: list[str]) -> Attempt:
        for transport in transports:
            if transport in mode.transports:
                return await self._attempt(mode, transport)
        offered = " and ".join(mode.transports)
        return Attempt(mode.name, mode.summary, offered, Mark.UNSCORED, f"it exists only on {offered}")

    async def _attempt(self, mode: Mode, transport: str) -> Attempt:
        async with staged_for_outsider(self._protocol, mode, transport) as settings:
            status, output = await self._execute(list(self._command(mode, settings)), settings)
        if isinstance(status, Untestable):
            raise UsageError(f"--suite: {status.evidence}")
        said = self._secrets.redact(output.decode(errors="backslashreplace")).strip().rpartition("\n")[2]
        return Attempt(mode.name, mode.summary, transport, *self._mark(mode, status), clip(inert(said), 200))

    def _mark(self, mode: Mode, status: int | None) -> tuple[Mark, str]:
        why = f"gave no verdict in {self._timeout:g} s" if status is None else describe_exit(status)
        own_needs = mode.needs[len(self._modes.needs) :]
        is_told = not own_needs or any(_NEEDS in word for word in self._words)
        if not is_told:
            why += f"; Wireproof itself is given {shlex.join(own_needs)}"
        if mode.is_honest:
            return Mark.ACCEPTED if status == 0 else Mark.WRONGLY_FAILED if is_told else Mark.UNSCORED, why
        if not mode.fails or mode.owner not in (Owner.PROVIDER, Owner.CONSUMER):
            return Mark.UNSCORED, f"{why}; Wireproof itself does not exit 1 for it"
        if mode.owner is Owner.CONSUMER and not is_told:  # the fault is in those arguments, not at the target
            return Mark.UNSCORED, why
        return Mark.CAUGHT if status is not None and status > 0 else Mark.MISSED, why

    def _command(self, mode: Mode, settings: Settings) -> Iterator[str]:
        """A placeholder on its own becomes words; within a word, as in `sh -c '...'`, it is quoted for a shell."""
        values = {_TARGET: _words_of(settings), _NEEDS: list(mode.needs)}
        for word in self._words:
            if word in values:
                yield from values[word]
            else:
                yield word.replace(_NEEDS, shlex.join(values[_NEEDS])).replace(_TARGET, shlex.join(values[_TARGET]))

    async def _execute(self, command: list[str], settings: Settings) -> tuple[int | Untestable | None, bytes]:
        processes, status = Processes(), None
        async with anyio.create_task_group() as tasks:
            try:
                program = await processes.start(command, settings.environ, tasks)
                tasks.start_soon(program.keep_tail, program.stdout)
                await program.stdin.aclose()
                with anyio.move_on_after(self._timeout):
                    status = await program.wait()
            except Untestable as refusal:
                return refusal, b""
            finally:
                await processes.stop_all()
        return status, program.stderr


def _words_of(settings: Settings) -> list[str]:
    match settings.target:
        case Url(url):
            return [url]
        case Command(argv):
            return list(argv)
        case LocalPath(path):
            return [str(path)]
    raise UsageError("this protocol's modes cannot be served to another program")
