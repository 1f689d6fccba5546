"""Rules for every answer, judged over the whole run's traffic."""

from wireproof import Cases, Level, NotTested, Outcome, Violation, count, judge_liveness, show
from wireproof.shapes import describe
from wireproof.wire.exchange import MALFORMED, Exchange, succeeded
from wireproof_spec.agent_post.schemas import ERROR
from wireproof_suite.agent_post.capabilities import WIRE
from wireproof_suite.agent_post.judging import TURNED_DOWN, expect, outcome, route, shape_mismatch
from wireproof_suite.agent_post.provisioned import Provisioned
from wireproof_suite.agent_post.session import Session

_HEADERS = {"cache-control": "no-store", "x-content-type-options": "nosniff"}


def _answered(session: Session) -> list[Exchange]:
    """Without the admin password, whatever answers for the admin API may be a proxy that hides it."""
    theirs = ("/api/v1/", "/admin/api/") if isinstance(session.access, Provisioned) else ("/api/v1/",)
    answered = [one for one in session.run.trace.exchanges if one.is_complete and not one.failure]
    if not (found := [one for one in answered if route(one).partition(" ")[2].startswith(theirs)]):
        raise NotTested("no request was answered, for the reason that the other results give")
    return found


@WIRE.watch("response-shapes", always=True, fix="Give each member that the route's answer has, with its type.")
async def response_shapes(session: Session) -> Outcome:
    """Each successful answer has its route's members, of the right types: lists are never null, nor is `next_cursor`.

    Validates every such answer of the run. Unknown members are allowed.
    """
    cases, failed = Cases(), set()
    answers = [one for one in _answered(session) if succeeded(one) and MALFORMED not in one.tags]
    for exchange in answers:
        if route(exchange) not in failed and (mismatch := shape_mismatch(exchange)):
            failed.add(route(exchange))
            evidence, expected, observed = mismatch
            cases.add(route(exchange), Violation(evidence, expected=expected, observed=observed, exchange=exchange))
    if answers and not failed:
        cases.add("every route", f"{count(len(answers), 'answer')} had their shapes")
    return cases.conclude(empty="no request succeeded")


@WIRE.watch("success-status", fix="Answer 200 to every success.")
async def success_status(session: Session) -> str:
    """Every success is 200, a creation too.

    Looks at every successful answer of the run.
    """
    if not (answers := list(filter(succeeded, _answered(session)))):
        raise NotTested("no request succeeded")
    for exchange in answers:
        expect(f"{route(exchange)} succeeds with the status", exchange.status, 200, exchange)
    return f"{count(len(answers), 'success', 'successes')}, all 200"


@WIRE.watch("error-format", fix='Answer every refusal with {"error": {"code": ...}}.')
async def error_format(session: Session) -> str:
    """An error's body is a JSON object with `error.code`: without it a client cannot tell a refusal from a lost answer.

    Looks at every refusal of the run that no other finding cites.
    """
    errors = [
        one for one in _answered(session) if one.status >= 400 and not one.is_blamed and TURNED_DOWN not in one.tags
    ]
    if not errors:
        raise NotTested("no request was refused")
    for exchange in errors:
        if problem := ERROR.first_problem(exchange.json):
            evidence, expected, observed = describe(f"the {exchange.status} from {route(exchange)}", problem)
            raise Violation(evidence, expected=expected, observed=observed, exchange=exchange)
    return f"{count(len(errors), 'refusal')}, each with a code"


@WIRE.watch("response-headers", level=Level.SHOULD, fix="Set both headers on every response, ahead of routing.")
async def response_headers(session: Session) -> str:
    """No answer may be cached or sniffed: each has `Cache-Control: no-store` and `X-Content-Type-Options: nosniff`.

    Looks at every successful answer of the run.
    """
    if not (answers := list(filter(succeeded, _answered(session)))):
        raise NotTested("no request succeeded")
    for exchange in answers:
        for name, word in _HEADERS.items():
            if word not in (value := exchange.headers.get(name, "")).lower():
                evidence = f"{route(exchange)} has {name}: {show(value)}, expected {word}"
                raise Violation(evidence, expected=word, observed=show(value), exchange=exchange)
    return f"{count(len(answers), 'answer')} had both"


@WIRE.watch("valid-requests", always=True, fix="The trace shows the request. Carry it out.")
async def valid_requests(session: Session) -> str:
    """A valid request from an agent that is entitled to make it is carried out.

    Collects the steps that a scenario needed and the server refused, where no other check has owned the refusal.
    """
    answers = _answered(session)
    for exchange in answers:
        if TURNED_DOWN in exchange.tags and not exchange.is_blamed:
            evidence = f"{route(exchange)} answered a valid request with {outcome(exchange)}, expected it carried out"
            raise Violation(
                evidence, expected="200, and the request carried out", observed=outcome(exchange), exchange=exchange
            )
    if not (done := sum(map(succeeded, answers))):
        raise NotTested("no request succeeded")
    return f"{count(done, 'request')} carried out"


@WIRE.watch("liveness", always=True, fix="Answer every request at once. A claim never waits for mail.")
async def liveness(session: Session) -> str:
    """Every request is answered.

    Looks for a request of the run that met silence.
    """
    return judge_liveness(session.run)
