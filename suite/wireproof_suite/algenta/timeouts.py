"""A dependency that really stalls."""

from contextlib import suppress

from wireproof import NotTested, Outcome, Passed, Violation, show
from wireproof.rawjson import JsonObject, object_at, text_at
from wireproof.wire.exchange import MAY_GO_UNANSWERED, Exchange, Silence
from wireproof_suite.algenta import decisions
from wireproof_suite.algenta.decisions import Attempt
from wireproof_suite.algenta.listener import listener
from wireproof_suite.algenta.session import MAY_FAIL, Blocked, Session, answer_of, code_of
from wireproof_suite.algenta.spec import scenario, scenario_check
from wireproof_suite.algenta.upstream import recorded

STALL_SECONDS = 1
_SDK_SECONDS = 10  # the SDK's default, which any engine must take


def _failure_in(exchange: Exchange) -> JsonObject:
    """Its form is unspecified: a receipt or an error may carry it, under any status."""
    holders = [(), ("receipt",), ("detail",), ("error", "details"), ("error",)]
    return {name: value for path in holders for name, value in object_at(exchange.json, *path).items()}


async def _stall(engine: Session, id: str, seconds: int) -> Attempt:
    hook, patience = (await listener(engine)).hook(stalls=True), seconds + engine.run.settings.timeout / 2
    options = {"timeout": patience, "accept": (502, 503, 504), "burst": True, "tags": [MAY_FAIL, MAY_GO_UNANSWERED]}
    try:
        return await decisions.execute(engine, id, {"timeout_seconds": seconds}, hook, **options)
    except Silence as silence:
        if hook.arrivals != 1:
            raise NotTested(
                f"{silence.evidence}, after {hook.arrivals} calls to the webhook: raise --timeout"
            ) from None
        raise Violation(
            f"with timeout_seconds {seconds} and a webhook that stalls, the engine gave {silence.evidence}",
            expected=f"an answer soon after {seconds} s",
            observed=silence.evidence,
            exchange=silence.exchange,
        ) from None


def _judge_answer(stalled: Attempt) -> str:
    """The code of a failure that is typed and retryable."""
    exchange, failure = stalled.exchange, _failure_in(stalled.exchange)
    if stalled.claims_delivery:
        raise Violation(
            'the webhook never answered, yet the receipt says "delivered", not "failed"',
            expected="a failure",
            observed='execution_status "delivered"',
            exchange=exchange,
        )
    if exchange.status >= 500 and not code_of(exchange):
        raise Violation(
            f"a webhook that stalls gave a bare {exchange.status}, with no error code",
            expected="an error with a code, and retryable true",
            observed=f"{exchange.status} {show(exchange.answer.body, 60)}",
            exchange=exchange,
        )
    retryable = failure.get("retryable")
    if retryable is None:
        said = f"{answer_of(exchange)}, execution_status {show(failure.get('execution_status'))}"
        why = (
            f"the engine reported the timeout ({said}) without a `retryable` member, which no published model promises"
        )
        raise Blocked(why, "needs_capability", exchange)
    code = next(filter(None, (text_at(failure, name) for name in ("code", "error_code", "failure_code"))), None)
    if retryable is not True or not code:
        seen = f"retryable {show(retryable)} and the code {show(code)}"
        raise Violation(
            f"a webhook that stalls gave {seen}, expected retryable true and a code",
            expected="retryable true, and a code",
            observed=seen,
            exchange=exchange,
        )
    return code


async def _judge_contrast(engine: Session) -> None:
    with suppress(NotTested):
        gate = await decisions.first_gate(engine)
        denial = (await decisions.denial(engine, gate)).exchange
        if denial.status == 409 and _failure_in(denial).get("retryable") is True:
            raise Violation(
                f"a denial at the {gate} gate is marked retryable too, so a client cannot tell it from a timeout",
                expected="retryable false, or absent",
                observed="retryable true",
                exchange=denial,
            )


@scenario_check(
    "upstream-timeout-typed-retryable",
    spec=scenario(9),
    replayable=False,
    fix="Give up after `timeout_seconds`, answer with a code and `retryable` true, and allow a retry.",
)
async def upstream_timeout_typed_retryable(engine: Session) -> Outcome:
    """When a dependency times out, the engine says so with a code and `retryable` true, unlike a policy denial.

    Delivers one decision as a control, then executes another to a webhook that takes the request and says nothing.
    A retry to a webhook that answers must then get through.
    """
    await decisions.control(engine)
    id = await decisions.log(engine)
    stalled = await _stall(engine, id, STALL_SECONDS)
    if stalled.exchange.status in (400, 422) and not stalled.hook.arrivals:
        stalled = await _stall(engine, id, _SDK_SECONDS)
    if not stalled.hook.arrivals:
        why = f"the engine answered {answer_of(stalled.exchange)} without calling the webhook, so nothing timed out"
        raise Blocked(why, "needs_infra", stalled.exchange)
    code = _judge_answer(stalled)
    retry = await decisions.execute(engine, id)
    if not (retry.claims_delivery and retry.hook.arrivals):
        raise Violation(
            f"the timeout was marked retryable, but the retry got {answer_of(retry.exchange)} and was not delivered",
            expected="a delivery",
            observed=answer_of(retry.exchange),
            exchange=[stalled.exchange, retry.exchange],
        )
    await _judge_contrast(engine)
    status = stalled.exchange.status
    details = recorded(
        f"status={status} code={code} retryable=True retry=delivered",
        surface="decisions",
        status=status,
        timeout_code=code,
    )
    return Passed(
        f"a stalled webhook gave {show(code)}, marked retryable, and the retry was delivered", details=details
    )
