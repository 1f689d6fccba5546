"""Judgements that many checks make."""

import re
from collections.abc import Collection, Sequence
from itertools import takewhile

from wireproof import NotTested, Violation, show
from wireproof.rawjson import Json, walk
from wireproof.shapes import describe
from wireproof.wire.exchange import Exchange
from wireproof_spec.ojcp.validation import problems
from wireproof_spec.schema import Shape
from wireproof_suite.ojcp.answers import Answer

GATES = ("unauthorized", "agent_signature_missing", "user_mandate_required")  # may come before any other error

_FEWEST_VARYING = 6


def require_shape(subject: str, shape: Shape, document: Json, exchange: Exchange, *, but: Sequence[str] = ()) -> None:
    """`but` names members whose faults belong to another check."""
    found = [one for one in problems(shape, document) if set(one.pointer.split("/")).isdisjoint(but)]
    if found:
        evidence, expected, observed = describe(subject, found[0])
        errors = [{"instancePath": one.pointer, "message": f"expected {one.expected}"} for one in found[:20]]
        more = f" (and {len(found) - 1} more)" if len(found) > 1 else ""
        raise Violation(
            evidence + more, expected=expected, observed=observed, exchange=exchange, details={"errors": errors}
        )


def require_served(subject: str, answer: Answer) -> None:
    if answer.code in (*GATES, "forbidden") or answer.reply.needs_credentials:
        raise NotTested(
            f"{subject} gave {answer.outcome}: the provider admits this only from a caller that it knows, by "
            "--header or --keyring",
            exchange=answer.exchange,
        )
    if answer.is_refusal:
        raise Violation(
            f"{subject} gave {answer.outcome}, expected a result",
            expected="a result",
            observed=answer.outcome,
            exchange=answer.exchange,
        )


def require_refusal(subject: str, answer: Answer, codes: Collection[str], *, gates: Collection[str] = GATES) -> str:
    if answer.code in codes:
        return f"{subject} gave {answer.code}"
    if answer.is_refusal and (answer.code is None or answer.code in gates):
        raise NotTested(f"{subject} gave {answer.outcome}, which does not show this rule", exchange=answer.exchange)
    expected = " or ".join(codes) if len(codes) < 4 else "an agent_* error"
    raise Violation(
        f"{subject} gave {answer.outcome}, expected {expected}",
        expected=expected,
        observed=answer.outcome,
        exchange=answer.exchange,
    )


def require_unpredictable(subject: str, values: Sequence[str], exchanges: Sequence[Exchange]) -> str:
    """A few values can only disprove it: a counter or a clock changes little from one to the next."""
    shared = _shared_start(values) + _shared_start([value[::-1] for value in values])
    if len(set(values)) < len(values) or max(map(len, values)) - shared < _FEWEST_VARYING:
        seen = ", ".join(show(value, 70) for value in values)
        raise Violation(
            f"{subject} can be guessed from one another: {seen}, expected random values",
            expected="random values",
            observed=seen,
            exchange=exchanges,
        )
    return f"{len(values)} {subject} have nothing predictable in common"


def _shared_start(values: Sequence[str]) -> int:
    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*values, strict=False))))


def require_alike(subject: str, answer: Answer, usual: Sequence[Answer], reveals: str) -> None:
    """A refusal must look like the usual ones wherever they agree with each other: a trace id may differ."""
    looks, first, *others = map(_looks, [answer, *usual])
    for place in sorted(looks.keys() | first.keys()):
        if all(other.get(place) == first.get(place) for other in others) and looks.get(place) != first.get(place):
            seen, expected = show(looks.get(place)), show(first.get(place))
            raise Violation(
                f"{subject} reveals {reveals}: its {place} is {seen}, otherwise {expected}",
                expected=expected,
                observed=seen,
                exchange=[usual[0].exchange, answer.exchange],
            )


def _looks(answer: Answer) -> dict[str, Json]:
    """A refusal's members, without the id that it merely echoes, and with every number in a text made alike."""
    echoed = str(answer.arguments.get("job_id") or answer.arguments.get("application_id"))
    looks: dict[str, Json] = {"HTTP status": answer.reply.status}
    for place, value in walk({"error": answer.reply.error | {"data": answer.envelope}}):
        if isinstance(value, str):
            looks[place] = re.sub("[0-9]+", "0", re.sub(rf"(?<!\w){re.escape(echoed)}(?!\w)", "ID", value))
        elif not isinstance(value, dict | list) and "time" not in place:
            looks[place] = value
    return looks
