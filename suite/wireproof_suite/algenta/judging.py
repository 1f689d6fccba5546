"""The ways in which a refusal is judged. Each use is a rule of its own, for which the proof demands a mode."""

from collections.abc import Sequence

from wireproof import NotTested, Passed, Violation
from wireproof.rawjson import JsonObject
from wireproof.wire.exchange import Exchange, succeeded
from wireproof_suite.algenta.session import answer_of, code_of, was_refused

FINDERS = ("named_refusal", "any_refusal", "expect")


def named_refusal(
    what: str, exchange: Exchange, status: int | None, code: str = "", details: JsonObject | None = None
) -> Passed:
    """The refusal has this status (None: any error) and, if one is given, this code."""
    expected, seen = f"{status or 'an error'}" + (f' "{code}"' if code else ""), answer_of(exchange)
    has_status = exchange.status == status if status else exchange.status >= 400
    if not has_status or (code and code_of(exchange) != code):
        evidence = f"{what} got {seen}, expected {expected}"
        raise Violation(evidence, expected=expected, observed=seen, exchange=exchange, details=details)
    return Passed(f"{what} got {seen}", details=details)


def any_refusal(what: str, exchange: Exchange, after: Sequence[Exchange] = ()) -> str:
    """Where no source names the status or the code, any 4xx will do."""
    seen = answer_of(exchange)
    if succeeded(exchange):
        evidence = f"{what} was accepted with {seen}, but must be refused"
        raise Violation(evidence, expected="a refusal", observed=seen, exchange=[*after, exchange])
    if not was_refused(exchange):
        raise NotTested(f"{what} got {seen}, which is neither a yes nor a no", exchange=exchange)
    return f"{what} got {seen}"
