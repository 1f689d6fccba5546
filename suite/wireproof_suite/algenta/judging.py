"""The two ways in which a refusal is judged."""

from collections.abc import Sequence

from wireproof import NotTested, Passed, Violation
from wireproof.rawjson import JsonObject
from wireproof.wire.exchange import Exchange
from wireproof_suite.algenta.session import answer_of, code_of, succeeded, was_refused


def named_refusal(
    what: str, exchange: Exchange, status: int | None, code: str = "", details: JsonObject | None = None
) -> Passed:
    """The refusal has this status (None: any error) and, if one is given, this code."""
    expected = f"{status or 'an error'}" + (f' "{code}"' if code else "")
    has_status = exchange.status == status if status else exchange.status >= 400
    if not has_status or (code and code_of(exchange) != code):
        raise Violation(
            f"{what} got {answer_of(exchange)}, expected {expected}",
            expected=expected,
            observed=answer_of(exchange),
            exchange=exchange,
            details=details,
        )
    return Passed(f"{what} got {answer_of(exchange)}", details=details)


def any_refusal(what: str, exchange: Exchange, after: Sequence[Exchange] = ()) -> str:
    """Where no source names the status or the code, any 4xx will do."""
    if succeeded(exchange):
        raise Violation(
            f"{what} was accepted with {exchange.status}, but must be refused",
            expected="a refusal",
            observed=str(exchange.status),
            exchange=[*after, exchange],
        )
    if not was_refused(exchange):
        raise NotTested(f"{what} got {answer_of(exchange)}, which is neither a yes nor a no", exchange=exchange)
    return f"{what} got {answer_of(exchange)}"
