"""Calling the tools. These probes run in the order in which they stand, so that none disturbs an earlier one."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field

import anyio

from wireproof import NotTested, Owner, UsageError, gather, probe
from wireproof.errors import unknown
from wireproof.rawjson import JsonObject
from wireproof_spec.webmcp.tasks import canonical
from wireproof_suite.webmcp.arguments import flawed, least_and_full
from wireproof_suite.webmcp.lane import Call, Ending, Kind, PageTool, State, Unresponsive
from wireproof_suite.webmcp.session import Session, Visitor

_PATIENCE = 0.5  # after this long on one call, the next tool starts on another page
_SLOW = 0.25  # a shorter call may be over before a cancellation arrives
_LEAST_IDLE = 0.25
_MOST_OBSERVERS = 4
_FATAL = (Ending.TIMED_OUT, Ending.LOST)  # to the page that the call ran on
_FORM_REFUSALS = ("Form validation failed", "Invalid value", "Input contains a parameter")

Changes = Mapping[str, tuple[str | None, str | None]]  # before and after, by place


@dataclass
class Attempt:
    call: Call
    is_vouched: bool = False  # the user wrote these arguments, so they must work
    flaw: str = ""
    changes: Changes = field(default_factory=dict)
    load: object = None

    @property
    def breaks_form(self) -> bool:
        """A form may turn down any value, and its handler may reject values that we made up."""
        error = self.call.error
        is_refusal = error.startswith(_FORM_REFUSALS) or ("promise was rejected" in error and not self.is_vouched)
        return self.call.ending is Ending.FORM_ERROR and not is_refusal

    def require_conclusive(self) -> None:
        call = self.call
        if call.ending in (Ending.UNDELIVERED, Ending.LOST):
            owner = Owner.BROWSER if call.ending is Ending.LOST else Owner.HARNESS
            raise NotTested(f"{call} could not be carried out: {call.error}", owner=owner)
        if call.lost_requests and call.ending is not Ending.RETURNED:
            raise NotTested(f"a request of {call} did not get through, to {call.lost_requests[0]}", owner=Owner.NETWORK)
        if call.opened_dialog and call.ending is not Ending.RETURNED:
            raise NotTested(f"{call} opened a dialog, and Wireproof confirms nothing")


@dataclass
class Record:
    """One tool's attempts in one probe. `obstacle` says why there are none, or no more."""

    tool: PageTool
    attempts: list[Attempt] = field(default_factory=list)
    obstacle: NotTested | None = None
    restless: set[str] = field(default_factory=set)  # places that change with no call at all

    @property
    def is_alive(self) -> bool:
        return bool(self.attempts) and all(one.call.ending not in _FATAL for one in self.attempts)


def differences(before: State, after: State) -> Changes:
    pairs = {place: (before.get(place), after.get(place)) for place in sorted({*before, *after})}
    return {place: pair for place, pair in pairs.items() if pair[0] != pair[1]}


class Turn:
    """One tool's time on one page."""

    def __init__(self, session: Session, visitor: Visitor, record: Record, move_on: Callable[[], None]) -> None:
        self.session = session
        self.visitor = visitor
        self.record = record
        self.observers: Sequence[Call] = ()
        self._move_on = move_on

    async def attempt(
        self, arguments: JsonObject, *, is_vouched: bool = False, flaw: str = "", watch: bool = True
    ) -> None:
        visitor, tool = self.visitor, self.record.tool
        if visitor.is_stuck:
            return
        await visitor.reach(tool)
        before = await self.state() if watch else {}
        timer = asyncio.get_running_loop().call_later(_PATIENCE, self._move_on)
        call = await visitor.page.call(tool, arguments)
        timer.cancel()
        self.record.attempts.append(attempt := Attempt(call, is_vouched, flaw, load=visitor.load))
        visitor.is_stuck = call.ending in _FATAL
        if watch and not visitor.is_stuck and await visitor.page.is_at_home():
            attempt.changes = differences(before, await self.state())

    async def state(self) -> State:
        return {**await answers(self.visitor, self.observers), **await self.visitor.page.state()}

    async def idle(self) -> None:
        """Learn what changes by itself, for at least as long as the calls took."""
        if self.visitor.is_stuck:
            return
        self._move_on()
        before = await self.state()
        busy = sum(one.call.seconds for one in self.record.attempts)
        await anyio.sleep(max(self.session.options.wait, busy, _LEAST_IDLE))
        self.record.restless = set(differences(before, await self.state()))


async def answers(visitor: Visitor, observers: Sequence[Call]) -> State:
    """What the read-only tools that need no arguments now say."""
    found = {}
    for observer in observers:
        if await visitor.page.offers(observer.tool):
            call = await visitor.page.call(observer.tool, {})
            if call.ending is Ending.TIMED_OUT:
                raise Unresponsive(f"{call} gave {call.error}")
            found[f"the answer of {observer.tool.label}"] = canonical(call.output)
    return found


async def in_turns(
    session: Session, tools: Sequence[PageTool], work: Callable[[Turn], Awaitable[None]]
) -> list[Record]:
    """One tool after another on one page, except that a slow call holds up no other tool."""
    starts = [anyio.Event() for _ in range(len(tools) + 1)]
    starts[0].set()

    async def take_turn(index: int, tool: PageTool) -> Record:
        record = Record(tool)
        await starts[index].wait()
        try:
            async with session.visitor() as visitor:
                await work(Turn(session, visitor, record, starts[index + 1].set))
        except NotTested as obstacle:
            record.obstacle = obstacle
        finally:
            starts[index + 1].set()
        return record

    return await gather(*(take_turn(index, tool) for index, tool in enumerate(tools)))


def _inputs(session: Session, tool: PageTool) -> list[tuple[JsonObject, bool]]:
    """Arguments that may be sent, and whether the user wrote them. Raises NotTested if there are none."""
    spelled = [(arguments, True) for name, arguments in session.options.call if name == tool.name]
    if spelled and session.may_call(tool, spelled_out=True):
        return spelled
    if not session.may_call(tool, spelled_out=False):
        how = "--allow write" if spelled else "--allow disposable, or --allow write with --call"
        raise NotTested(f"a tool that is not hinted read-only was not called: pass {how}")
    if generated := least_and_full(tool):
        return [(arguments, False) for arguments in generated]
    raise NotTested(f"no arguments could be built from the schema of {tool.label}: pass --call")


async def _try_valid(session: Session, tools: Sequence[PageTool], work: Callable[..., Awaitable[None]]) -> list[Record]:
    inputs, skipped = {}, []
    for tool in tools:
        try:
            inputs[tool.label] = _inputs(session, tool)
        except NotTested as obstacle:
            skipped.append(Record(tool, obstacle=obstacle))
    callable_tools = [tool for tool in tools if tool.label in inputs]
    return await in_turns(session, callable_tools, lambda turn: work(turn, inputs[turn.record.tool.label])) + skipped


@probe
async def reads(session: Session) -> list[Record]:
    """The first arguments are sent twice: a cache is written once, but a real effect recurs."""
    tools = await session.tools()
    for name, _ in session.options.call:
        if name not in (names := [tool.name for tool in tools]):
            raise UsageError(f"--call: {unknown('tool', name, names)}")

    async def work(turn: Turn, inputs: list[tuple[JsonObject, bool]]) -> None:
        for arguments, is_vouched in [inputs[0], *inputs]:
            await turn.attempt(arguments, is_vouched=is_vouched)
        if any(one.changes for one in turn.record.attempts):
            await turn.idle()

    return await _try_valid(session, [tool for tool in tools if session.reads(tool)], work)


def _is_quiet(record: Record) -> bool:
    return record.is_alive and all(one.call.has_result and not one.changes for one in record.attempts)


async def observers_of(session: Session) -> list[Call]:
    """Read-only tools that need no arguments, touch no storage and gave the same answer twice."""
    pairs = [record.attempts[:2] for record in await reads(session) if _is_quiet(record) and not record.obstacle]
    steady = [one.call for one, again in pairs if not one.call.arguments and one.call.output == again.call.output]
    return [call for call in steady if call.seconds < _PATIENCE][:_MOST_OBSERVERS]


@probe
async def observed_reads(session: Session) -> list[Record]:
    """Finds a read that changes what another read says. Tools are tried one by one only if all together did so."""
    observers = await observers_of(session)
    suspects = {one.tool.label: one.attempts[0].call for one in await reads(session) if _is_quiet(one)}
    suspects = {label: call for label, call in suspects.items() if call.seconds < _PATIENCE}
    if not observers or len(suspects) < 2:
        return []
    async with session.visitor() as visitor:
        await visitor.reach(observers[0].tool)
        before = await answers(visitor, observers)
        for call in suspects.values():
            if await visitor.page.offers(call.tool):
                await visitor.page.call(call.tool, call.arguments)
        if not differences(before, await answers(visitor, observers)):
            return []

    async def work(turn: Turn) -> None:
        turn.observers = [one for one in observers if one.tool != turn.record.tool]
        for _ in range(2):
            await turn.attempt(suspects[turn.record.tool.label].arguments)
        if all(one.changes for one in turn.record.attempts):
            await turn.idle()

    # Strictly one at a time, since the state may be a server's.
    return [record for call in suspects.values() for record in await in_turns(session, [call.tool], work)]


async def after_reads(session: Session) -> None:
    try:
        await observed_reads(session)
    except NotTested:
        await reads(session)


@probe
async def writes(session: Session) -> list[Record]:
    await after_reads(session)
    observers = await observers_of(session) if session.keeps_conventions else []

    async def work(turn: Turn, inputs: list[tuple[JsonObject, bool]]) -> None:
        turn.observers = observers
        # Confirmations can be compared only if there are two; but a spelled-out call is made exactly once.
        is_repeated = session.keeps_conventions and len(inputs) == 1 and not inputs[0][1]
        for arguments, is_vouched in inputs * (2 if is_repeated else 1):
            await turn.attempt(arguments, is_vouched=is_vouched)

    return await _try_valid(session, [tool for tool in await session.tools() if not session.reads(tool)], work)


async def valid_calls(session: Session) -> list[Record]:
    return await reads(session) + await writes(session)


async def _free_to_probe(session: Session) -> list[Record]:
    records = [one for one in await valid_calls(session) if one.is_alive and one.tool.kind is not Kind.FORM]
    return [record for record in records if session.may_call(record.tool, spelled_out=False)]


@probe
async def cancellations(session: Session) -> list[Record]:
    """An attempt's changes and requests are those that came after its cancellation."""
    slow = {
        record.tool.label: attempt.call
        for record in await _free_to_probe(session)
        for attempt in record.attempts
        if attempt.call.seconds >= _SLOW and attempt.changes and record.tool.kind is Kind.SCRIPT
    }

    async def work(turn: Turn) -> None:
        page, earlier = turn.visitor.page, slow[turn.record.tool.label]
        await turn.visitor.reach(earlier.tool)
        call = await page.call(earlier.tool, earlier.arguments, cancel=True)
        before = await page.state()
        await anyio.sleep(earlier.seconds * 1.5)
        turn.record.attempts.append(attempt := Attempt(call, changes=differences(before, await page.state())))
        if attempt.changes:
            await turn.idle()

    return await in_turns(session, [call.tool for call in slow.values()], work)


@probe
async def invalid_calls(session: Session) -> list[Record]:
    """Last, since a tool that accepts nonsense may leave its page in a state where nothing works."""
    await cancellations(session)
    flaws = {record.tool.label: (record.tool, flawed(record.tool)) for record in await _free_to_probe(session)}

    async def work(turn: Turn) -> None:
        tool = turn.record.tool
        for arguments, flaw in flaws[tool.label][1]:
            await turn.attempt(arguments, flaw=flaw, watch=not session.reads(tool))
        if any(one.changes and not one.call.was_refused for one in turn.record.attempts):
            await turn.idle()

    return await in_turns(session, [tool for tool, tries in flaws.values() if tries], work)
