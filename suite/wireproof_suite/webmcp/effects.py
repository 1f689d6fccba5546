"""Whether tools tell the truth about what they change."""

import re
from collections.abc import Iterator

from wireproof import Cases, Concern, Level, NotApplicable, NotTested, Outcome, Violation, count, show
from wireproof.rawjson import dig, text_at
from wireproof_spec.webmcp.attribution import Layer
from wireproof_spec.webmcp.conventions import result_departure
from wireproof_suite.webmcp import spec
from wireproof_suite.webmcp.execution import judged, sound_calls, tally
from wireproof_suite.webmcp.exercise import Attempt, Record, observed_reads, observers_of, reads, writes
from wireproof_suite.webmcp.layers import layer_check
from wireproof_suite.webmcp.session import Session

_HOUSEKEEPING = re.compile(
    r"cach|recent|histor|last|analytic|telemetr|metric|trac[ek]|debug|(?<![a-z])logs?(?![a-z])| _| ph_",
    re.I,
)
_TIME = re.compile(r"(?<!\d)1\d{9}(\d{3})?(\.\d+)?(?!\d)|\d{4}-\d\d-\d\dT[\d:.]+")
_NO_WRITE = "no state change was confirmed: pass --allow disposable, or --allow write with --call"


def _hard_evidence(record: Record) -> Iterator[str]:
    """Places that both of two identical calls changed, as a cache or a clock would not."""
    for place in record.attempts[0].changes if record.attempts else ():
        repeats = [one for one in record.attempts[:2] if _really_changed(one, place)]
        if place not in record.restless and len(repeats) >= (1 if place == "--state-probe" else 2):
            yield place


def _really_changed(attempt: Attempt, place: str) -> bool:
    before, after = (_TIME.sub("", value or "") for value in attempt.changes.get(place, (None, None)))
    could_be_the_servers = place.startswith("cookie") and attempt.call.requests
    is_housekeeping = not place.startswith("the answer of") and _HOUSEKEEPING.search(place)
    return before != after and not could_be_the_servers and not is_housekeeping


@layer_check(
    "read-only-honest",
    Layer.PROVIDER_EXECUTION,
    spec.ANNOTATIONS,
    fix="Drop `readOnlyHint` from a tool that changes state: agents call such tools without asking.",
)
async def read_only_honest(session: Session) -> Outcome:
    """A tool that is hinted read-only modifies no state.

    Compares storage, cookies, --state-probe and the other reads' answers around two identical calls, and over an idle
    spell. Only a change that recurs with each call fails; one that could be a cache, or a POST, is a warning.
    """
    records, cases = await reads(session), Cases()
    if not records:
        raise NotApplicable("no tool is hinted read-only")
    if session.lane.browser_version is None and not await observers_of(session):
        raise NotTested("Python tools have no storage to watch: add a read-only tool that shows the state unasked")
    try:
        observed = {record.tool.label: record for record in await observed_reads(session)}
    except NotTested:
        observed = {}
    for record in records:
        label, exchanges = record.tool.label, [one.call.exchange for one in record.attempts[:2]]
        with cases.of(label):
            for place in [*_hard_evidence(record), *_hard_evidence(observed.get(label, record))]:
                evidence = f"{label} is hinted read-only, but calling it changes {show(place)}, and idling does not"
                raise Violation(evidence, expected="no change of state", observed=place, exchange=exchanges)
            signs = [
                f"wrote {show(place)}"
                for one in record.attempts
                for place in one.changes
                if place not in record.restless
            ]
            for sign in signs + [f"sent {request}" for one in record.attempts for request in one.call.writing_requests]:
                evidence = f"{label} is hinted read-only, but {sign}; that is sound only if it is a cache or a search"
                raise Concern(evidence, expected="no sign of a change", observed=sign, exchange=exchanges)
            if not any(one.call.has_result and not one.call.was_refused for one in record.attempts):
                raise record.obstacle or NotTested(
                    f"no call of {label} succeeded: pass --call with arguments that work"
                )
    return cases.conclude(f"{tally(records)} changed nothing that can be seen from the page", any_pass=True)


@layer_check(
    "result-contract",
    Layer.EVIDENCE_CONTRACT,
    spec.CONVENTIONS,
    fix="Return `{executed, confirmationId, data, error}`: an id for each state change, an error for each refusal.",
)
async def result_contract(session: Session) -> Outcome:
    """With --profile upstream, a result says whether the tool executed, and backs that with an id or an error."""

    def judge(attempt: Attempt, record: Record) -> str | None:
        call = attempt.call
        if call.has_result and (problem := result_departure(call.result, read_only=session.is_read(call.tool))):
            raise Violation(f"{call}: {problem}", expected="{executed, confirmationId, data, error}", observed=problem)
        return f"{call} kept the contract" if call.has_result else None

    session.require_conventions()
    records = await sound_calls(session)
    return judged(records, judge).conclude(f"{tally(records)} kept the contract", empty="no call gave a result")


async def _confirmed(session: Session) -> list[tuple[Record, list[Attempt]]]:
    """For each tool that changes state, the calls that it says it executed."""
    session.require_conventions()
    records = [record for record in await writes(session) if not session.is_read(record.tool)]
    if not records:
        raise NotApplicable("no tool changes state")
    return [(one, [each for each in one.attempts if dig(each.call.result, "executed") is True]) for one in records]


@layer_check("confirmations-unique", Layer.EVIDENCE_CONTRACT, spec.CONVENTIONS, fix="Issue a new id for each change.")
async def confirmations_unique(session: Session) -> Outcome:
    """With --profile upstream, two state changes have different confirmation ids."""
    cases = Cases()
    for record, attempts in await _confirmed(session):
        ids = [text_at(one.call.result, "confirmationId") for one in attempts if one.load is attempts[0].load]
        if len(ids) > 1 and all(ids):
            with cases.of(record.tool.label):
                if len(set(ids)) < len(ids):
                    raise Violation(
                        f"{record.tool.label} confirmed two calls with the same id, {show(max(ids, key=ids.count))}",
                        expected="a new id for each",
                        observed=show(ids),
                        exchange=[one.call.exchange for one in attempts],
                    )
    empty = "no tool confirmed two calls: pass --allow disposable, or --allow write with two of --call"
    return cases.conclude(f"{count(len(cases.outcomes), 'tool')} gave a new id each time", empty=empty)


@layer_check(
    "effect-visible",
    Layer.PROVIDER_EXECUTION,
    spec.CONVENTIONS,
    level=Level.SHOULD,
    fix="Report `executed: true` only after the change is made; if it is, name it with --state-probe.",
)
async def effect_visible(session: Session) -> Outcome:
    """With --profile upstream, a confirmed change shows: in a read tool, in storage, or as a request.

    A warning, since a real change may lie where Wireproof cannot look.
    """
    cases = Cases()
    for record, attempts in await _confirmed(session):
        if attempts:
            with cases.of(record.tool.label):
                if any(one.changes or one.call.writing_requests for one in attempts):
                    continue
                if not (await observers_of(session) or session.options.state_probe):
                    raise NotTested("no read-only tool shows the state without arguments: pass --state-probe")
                raise Violation(
                    f"{attempts[0].call} reports `executed: true`, but no read tool, storage or request shows a change",
                    expected="a visible effect",
                    observed="none",
                    exchange=attempts[0].call.exchange,
                )
    return cases.conclude(f"the changes of {count(len(cases.outcomes), 'tool')} were seen", empty=_NO_WRITE)
