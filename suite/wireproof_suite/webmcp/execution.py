"""What the tools do when they are called."""

from collections.abc import Callable, Sequence

from wireproof import Cases, Concern, Level, NotApplicable, NotTested, Outcome, Violation, count, show
from wireproof_spec.webmcp.attribution import Layer
from wireproof_spec.webmcp.tools import claims_success
from wireproof_suite.webmcp import spec
from wireproof_suite.webmcp.consumers.paths import task_records
from wireproof_suite.webmcp.exercise import Attempt, Record, cancellations, invalid_calls, valid_calls
from wireproof_suite.webmcp.lane import Ending, Kind
from wireproof_suite.webmcp.layers import layer_check
from wireproof_suite.webmcp.session import Session

_EXECUTION = Layer.PROVIDER_EXECUTION


def judged(records: Sequence[Record], judge: Callable[[Attempt, Record], str | None]) -> Cases:
    """A case for each attempt that `judge` speaks of, and for each tool that could not be tried."""
    cases = Cases()
    for record in records:
        for attempt in record.attempts:
            try:
                attempt.require_conclusive()
                if seen := judge(attempt, record):
                    cases.add(record.tool.label, seen)
            except Outcome as outcome:
                outcome.exchanges = [attempt.call.exchange]
                cases.add(record.tool.label, outcome)
        if record.obstacle:
            cases.add(record.tool.label, record.obstacle)
    return cases


async def sound_calls(session: Session, *, forms: bool | None = None) -> list[Record]:
    """The calls with valid arguments, the consumers' among them; if `forms` is given, only of forms or of the rest."""
    records = await valid_calls(session) + await task_records(session)
    chosen = [record for record in records if forms in (None, record.tool.kind is Kind.FORM)]
    if not chosen:
        raise NotApplicable("no tool is a form" if forms else "every tool is a form")
    return chosen


def tally(records: Sequence[Record]) -> str:
    called = {record.tool.label for record in records if record.attempts}
    return f"{count(sum(len(record.attempts) for record in records), 'call')} of {count(len(called), 'tool')}"


@layer_check(
    "valid-input",
    _EXECUTION,
    spec.EXECUTE_TOOL,
    fix="Handle all that the schema allows, or narrow the schema. The browser applies no `default`.",
)
async def valid_input(session: Session) -> Outcome:
    """A tool works on arguments that fit its schema.

    Sends the required members, then all of them. A made-up value may be refused, even by a throw, and a crash on one
    is a warning. Any throw on arguments from --call or a task's author is a failure.
    """

    def judge(attempt: Attempt, record: Record) -> str | None:
        call = attempt.call
        if call.ending is Ending.THREW and attempt.is_vouched:
            evidence = f"{call} threw {show(call.error, 200)} on arguments that must work"
            raise Violation(evidence, expected="a result", observed=call.error)
        if call.crashed:
            evidence = f"{call} crashed with {show(call.error, 200)}, though the arguments fit its schema"
            raise Concern(evidence, expected="a result, or a refusal that says why", observed=call.error)
        if call.ending in (Ending.TIMED_OUT, Ending.CANCELLED):
            raise NotTested(f"{call} did not come to an end")
        if all(one.call.ending is Ending.THREW for one in record.attempts):
            raise NotTested(
                f"{call} threw {show(call.error, 200)}, and no call of it ran: pass --call with arguments that work"
            )
        return f"{call} {'was refused' if call.was_refused or call.ending is Ending.THREW else 'ran'}"

    records = await sound_calls(session, forms=False)
    return judged(records, judge).conclude(f"{tally(records)}, and no crash")


@layer_check(
    "result-serialisable", _EXECUTION, spec.EXECUTE_TOOL, fix="Return a string or plain data: no cycle, no BigInt."
)
async def result_serialisable(session: Session) -> Outcome:
    """A tool's result can be turned into JSON, and there is one."""

    def judge(attempt: Attempt, record: Record) -> str | None:
        call = attempt.call
        if call.ending is Ending.UNSERIALISABLE:
            evidence = f"the result of {call} cannot be serialised, so the call fails: {show(call.error)}"
            raise Violation(evidence, expected="a result that JSON can hold", observed=call.error)
        if call.returned_nothing:
            evidence = f"{call} returned nothing, so an agent is handed the word undefined"
            raise Concern(evidence, expected="a result that says what happened", observed="undefined")
        return f"{call} gave a result" if call.has_result else None

    records = await sound_calls(session, forms=False)
    return judged(records, judge).conclude(
        f"{tally(records)}, and no result lost", empty="no call gave a result", any_pass=True
    )


@layer_check(
    "calls-end",
    _EXECUTION,
    spec.EXECUTE_TOOL,
    level=Level.ADVICE,
    fix="Settle the promise on every path, or raise --call-timeout.",
)
async def calls_end(session: Session) -> Outcome:
    """A call ends: the browser sets it no deadline.

    Waits --call-timeout seconds. A call that waits for a person, at a form or a dialog, is exempt.
    """

    def judge(attempt: Attempt, record: Record) -> str:
        call = attempt.call
        if call.ending is not Ending.TIMED_OUT:
            return f"{call} ended"
        if call.tool.needs_person:
            raise NotTested(f"{call} still waits for a person")
        raise Violation(f"{call} gave {call.error}", expected="a result or an error", observed="no end")

    records = await sound_calls(session) + await invalid_calls(session)
    return judged(records, judge).conclude(f"{tally(records)} ended", any_pass=True)


@layer_check(
    "invalid-input",
    _EXECUTION,
    spec.EXECUTE_TOOL,
    level=Level.ADVICE,
    fix="Check the arguments in `execute` and say what is wrong: the browser passes them on unchecked.",
)
async def invalid_input(session: Session) -> Outcome:
    """A tool refuses arguments that break its schema, or at least neither crashes nor acts on them.

    Sends one flaw at a time: a missing member, a wrong type, a value outside an enum or a range.
    """

    def judge(attempt: Attempt, record: Record) -> str | None:
        call, sent = attempt.call, f"arguments that {attempt.flaw}"
        if call.broke_by_accident:
            evidence = f"{call.tool.label} crashed on {sent}: {show(call.error, 200)}"
            raise Violation(evidence, expected="a refusal that says what is wrong", observed=call.error)
        if call.ending is Ending.THREW or call.was_refused:
            return f"refused {sent}"
        if call.ending is not Ending.RETURNED:
            return None
        if session.reads(call.tool):
            return f"a read, which put up with {sent}"
        changed = [place for place in attempt.changes if place not in record.restless]
        if changed or claims_success(call.result):
            effect = f"changed {changed[0]}" if changed else "reported success"
            raise Violation(
                f"{call.tool.label} took {sent}, and {effect}, expected a refusal",
                expected="a refusal",
                observed=effect,
            )
        raise NotTested(f"{call.tool.label} answered {sent} with neither a known kind of refusal nor a visible effect")

    records = await invalid_calls(session)
    if not records and all(one.is_alive or one.tool.kind is Kind.FORM for one in await valid_calls(session)):
        raise NotApplicable("no schema that may be probed rules out any arguments; the browser checks a form's")
    empty = (
        "no tool with a usable schema was tried: each must answer valid input, and be a read unless --allow disposable"
    )
    return judged(records, judge).conclude(f"{tally(records)} with a flaw did no harm", empty=empty, any_pass=True)


@layer_check(
    "cancellation",
    _EXECUTION,
    spec.EXECUTE_TOOL,
    level=Level.ADVICE,
    fix="Heed the `signal` in the second argument of `execute` before changing anything.",
)
async def cancellation(session: Session) -> Outcome:
    """A cancelled call has no later effect.

    Repeats each slow call that changed the page's storage, cancels it at once, and watches.
    """

    def judge(attempt: Attempt, record: Record) -> str:
        call = attempt.call
        if call.ending is not Ending.CANCELLED:
            raise NotApplicable(f"{call} was over before it could be cancelled")
        for place in sorted(attempt.changes.keys() - record.restless):
            raise Violation(f"{call} was cancelled, and then changed {place}", expected="no effect", observed=place)
        return f"{call} was cancelled, and changed nothing afterwards"

    session.require_browser()
    if records := await cancellations(session):
        return judged(records, judge).conclude()
    if any(
        not session.may_call(tool, spelled_out=False) and tool.kind is Kind.SCRIPT for tool in await session.tools()
    ):
        raise NotTested("a tool that is not hinted read-only was not cancelled: pass --allow disposable")
    raise NotApplicable("no call with a visible effect lasts long enough to be cancelled")


@layer_check(
    "form-calls",
    _EXECUTION,
    spec.DECLARATIVE,
    fix="Give the form a submit button; after `preventDefault()`, answer an agent with `respondWith(promise)`.",
)
async def form_calls(session: Session) -> Outcome:
    """A form that is a tool can be filled in and submitted by an agent.

    Calls each on a fresh page. Where the form waits for a person, presses its submit button.
    """

    def judge(attempt: Attempt, record: Record) -> str:
        call = attempt.call
        if attempt.breaks_form:
            raise Violation(f"{call} failed: {show(call.error, 300)}", expected="a result", observed=call.error)
        if call.ending is not Ending.RETURNED:
            raise NotTested(f"{call} was not accepted ({show(call.error)}): pass --call with arguments that fit")
        return f"{call} was submitted"

    records = await sound_calls(session, forms=True)
    return judged(records, judge).conclude(f"{tally(records)}, each submitted and answered")
