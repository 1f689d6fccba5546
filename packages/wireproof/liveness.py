"""The rule that every protocol has: a request gets an answer."""

from wireproof.context import Run
from wireproof.outcomes import NotTested, Violation
from wireproof.redaction import redact_now
from wireproof.text import clip, count
from wireproof.wire.exchange import MAY_GO_UNANSWERED


def judge_liveness(run: Run) -> str:
    """The body of a suite's `watch=True, always=True` check that owns silences and deaths.

    A check whose probe goes unanswered is `not_tested`, unless it raises a finding that cites the exchange.
    Whatever no check cited is failed here, once.
    """
    exchanges = run.trace.exchanges
    explained = {one.connection for one in exchanges if one.is_blamed and one.provider_died}
    for exchange in exchanges:
        if not exchange.provider_at_fault or exchange.is_blamed or MAY_GO_UNANSWERED in exchange.tags:
            continue
        if not (exchange.provider_died and exchange.connection in explained):
            request = exchange.request
            asked = " ".join(filter(None, [request.start, request.text.strip()])) if request else ""
            raise Violation(
                f"{exchange.failure}, after the request {clip(redact_now(asked[:4096]), 200)}",
                expected="an answer to every request",
                observed=str(exchange.failure),
                exchange=exchange,
            )
    answered = sum(exchange.reply is not None and exchange.request is not None for exchange in exchanges)
    if not answered:
        raise NotTested("no request was answered, for the reason that the other results give")
    return f"{count(answered, 'request')} answered"
