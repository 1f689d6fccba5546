"""Rules that every answer keeps, judged on all the run's traffic."""

from wireproof import Level, NotTested, Violation, count, judge_liveness, show
from wireproof.rawjson import text_at
from wireproof.shapes import describe
from wireproof.wire.exchange import succeeded
from wireproof_suite.algenta.session import MAY_FAIL, Session, answer_of, code_of, is_absent, was_refused
from wireproof_suite.algenta.spec import ERRORS, SDK, probe_check


@probe_check(
    "answer-shapes", spec=SDK, watch=True, fix="Send every member that the SDK's model of the answer requires."
)
async def answer_shapes(engine: Session) -> str:
    """An answer about a decision, a policy, a simulation, an agent run or the audit log has what the SDK requires."""
    answers = [(route, one, shape) for route, one, shape in engine.sent if shape and succeeded(one)]
    # A catch-all page is no answer of the API's.
    answers = [(route, one, shape) for route, one, shape in answers if one.answer.media_type != "text/html"]
    if not answers:
        raise NotTested("the engine answered on none of the routes that the vendor's SDK uses")
    for route, exchange, shape in answers:
        if not exchange.is_blamed and (problem := shape.first_problem(exchange.json)):
            evidence, expected, observed = describe(f"the answer to {route}", problem)
            raise Violation(evidence, expected=expected, observed=observed, exchange=exchange)
    return f"{count(len(answers), 'answer')} had what the SDK requires"


@probe_check(
    "error-envelope",
    spec=ERRORS,
    level=Level.SHOULD,
    watch=True,
    fix='Refuse with {"error": {"code": ..., "message": ...}}.',
)
async def error_envelope(engine: Session) -> str:
    """A refusal has `error.code` and `error.message`; otherwise the SDK reports only `unknown_error`.

    This only warns, because upstream's runner and the vendor's MCP server also read a `detail` object.
    A 404, a 405 and a refusal on a route that showed no sign of existing are left out: they may be a router's.
    """
    routes = {one.route for one in engine.sent if succeeded(one.exchange) or code_of(one.exchange)}
    refusals = [
        one for one in engine.sent if one.route in routes and was_refused(one.exchange) and not is_absent(one.exchange)
    ]
    if not refusals:
        raise NotTested("the engine refused nothing")
    for route, exchange, _ in refusals:
        if not exchange.is_blamed and not all(text_at(exchange.json, "error", name) for name in ("code", "message")):
            raise Violation(
                f"{route} was refused with {exchange.status} and {show(exchange.answer.body)}, not an `error` object "
                "with a code and a message",
                expected="error.code and error.message",
                observed=show(exchange.answer.body),
                exchange=exchange,
            )
    return f"{count(len(refusals), 'refusal')} had a code and a message"


@probe_check(
    "server-errors",
    spec=ERRORS,
    level=Level.SHOULD,
    watch=True,
    fix="Refuse with a 4xx. The SDK sends a POST again after a 5xx, with no idempotency key.",
)
async def server_errors(engine: Session) -> str:
    """No request ends in a 5xx, not even the loser of a race."""
    sent = [one for one in engine.sent if MAY_FAIL not in one.exchange.tags and one.exchange.status != 501]
    if not sent:
        raise NotTested("no request was answered")
    reported = {one.route for one in sent if one.exchange.is_blamed and one.exchange.status >= 500}
    for route, exchange, _ in sent:
        if exchange.status >= 500 and route not in reported:
            raise Violation(
                f"{route} answered {answer_of(exchange)}, expected a success or a 4xx",
                expected="a success or a refusal",
                observed=answer_of(exchange),
                exchange=exchange,
            )
    if reported:
        raise NotTested(f"the only 5xx answers, to {', '.join(sorted(reported))}, are reported by other checks")
    return f"none of {count(len(sent), 'answer')} was a 5xx"


@probe_check("liveness", spec=ERRORS, watch=True, always=True, fix="Answer every request, with an error if need be.")
async def liveness(engine: Session) -> str:
    """Every request is answered."""
    return judge_liveness(engine.run)
