"""Comparing an answer with what the rule expects, and leaving to other checks what is theirs."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from wireproof import Cases, NotTested, Violation, show
from wireproof.rawjson import Json, JsonObject, dig, object_at, text_at
from wireproof.shapes import Mismatch, describe
from wireproof.wire.exchange import OPAQUE, Exchange, succeeded
from wireproof_spec.agent_post.schemas import route_of, shape_of_answer

TURNED_DOWN = "turned-down"  # a valid request that the server did not carry out


class Refusal(NamedTuple):
    status: int
    code: str
    or_code: str = ""  # where upstream's choice between two is its library's


def route(exchange: Exchange) -> str:
    assert exchange.request
    method, _, url = exchange.request.start.partition(" ")
    url = url.partition("?")[0]
    return route_of(method, url[max(url.rfind(start) for start in ("/api/v1/", "/admin/api/", "/healthz")) :])


def receipt(exchange: Exchange) -> JsonObject:
    """What became of a send to one agent or one group."""
    return object_at(exchange.json, "results", 0) or exchange.object


def outcome(exchange: Exchange) -> str:
    """For example `403 not_invited`, or `200 rejected invalid_target`."""
    said = [text_at(receipt(exchange), "status"), text_at(receipt(exchange), "error", "code")]
    return " ".join([str(exchange.status), *(show(word, 60).strip('"') for word in said if word)])


def turned_down(exchange: Exchange) -> NotTested:
    """The check that needed it is not tested; `valid-requests` owns the failure."""
    exchange.tags.add(TURNED_DOWN)
    return NotTested(
        f"needs {route(exchange)}, which answered a valid request with {outcome(exchange)}", exchange=exchange
    )


def answer(exchange: Exchange) -> JsonObject:
    """The body of the answer to a valid request."""
    if not succeeded(exchange):
        raise turned_down(exchange)
    return exchange.object


def needed(exchange: Exchange, *where: str | int) -> str:
    """An id or a token without which a scenario cannot go on."""
    if text := text_at(answer(exchange), *where):
        return text
    raise NotTested(f"the answer to {route(exchange)} has no {where[-1]}", exchange=exchange)


def shape_mismatch(exchange: Exchange) -> Mismatch | None:
    shape = shape_of_answer(route(exchange)) if succeeded(exchange) else None
    if shape and exchange.answer.json_error:
        return Mismatch(f"{route(exchange)}: the body is not JSON: {exchange.answer.json_error}", "JSON", "not JSON")
    if shape and (problem := shape.first_problem(exchange.json)):
        is_private = OPAQUE in exchange.tags and problem.value is not None
        return describe(route(exchange), problem._replace(value="(withheld)") if is_private else problem)
    return None


def expect(what: str, observed: Json, expected: Json, exchange: Exchange | Sequence[Exchange]) -> None:
    """Fail with `what`, both values and the route. An answer that has lost its shape is for `response-shapes`."""
    if _is_same(observed, expected):
        return
    seen = exchange if isinstance(exchange, Sequence) else [exchange]
    for one in seen:
        if mismatch := shape_mismatch(one):
            raise NotTested(f"needs a well-formed answer: {mismatch.evidence}", exchange=one)
    got, wanted = (show(side, 400) for side in _differing(observed, expected))
    evidence = f"{what} {got}, expected {wanted}"
    if routes := [one for one in dict.fromkeys(map(route, seen)) if one not in what]:
        evidence += f" ({', '.join(routes)})"
    raise Violation(evidence, expected=wanted, observed=got, exchange=exchange)


def expect_refusals(refusals: Iterable[tuple[str, Exchange, Refusal]]) -> Cases:
    """A case for each request. An error without a code is for `error-format` to judge."""
    cases = Cases()
    for what, exchange, (status, code, or_code) in refusals:
        got, wanted = outcome(exchange), f"{status} {code}"
        if exchange.status == status and text_at(exchange.json, "error", "code") in (code, or_code, "", None):
            cases.add(what, f"{what} got {got}")
        else:
            evidence = f"{what} got {got}, expected {wanted} ({route(exchange)})"
            cases.add(what, Violation(evidence, expected=wanted, observed=got, exchange=exchange))
    return cases


def picked(document: Json, expected: Mapping[str, Json]) -> JsonObject:
    """The members that `expected` names, at any depth: objects are open, so others are no concern."""
    members = {name: dig(document, name) for name in expected}
    return {
        name: picked(value, expected[name]) if isinstance(value, dict) and isinstance(expected[name], dict) else value
        for name, value in members.items()
    }


def _is_same(observed: Json, expected: Json) -> bool:
    """Python takes 1 for true."""
    if isinstance(observed, dict) and isinstance(expected, dict):
        return observed.keys() == expected.keys() and all(_is_same(observed[name], expected[name]) for name in expected)
    if isinstance(observed, list) and isinstance(expected, list):
        return len(observed) == len(expected) and all(map(_is_same, observed, expected, strict=True))
    return bool(observed == expected) and isinstance(observed, bool) == isinstance(expected, bool)


def _differing(observed: Json, expected: Json) -> tuple[Json, Json]:
    """Without the members that agree, among which the fault would be hard to find."""
    if not (isinstance(observed, dict) and isinstance(expected, dict) and observed.keys() == expected.keys()):
        return observed, expected
    pairs = {
        name: _differing(observed[name], expected[name])
        for name in expected
        if not _is_same(observed[name], expected[name])
    }
    return {name: pair[0] for name, pair in pairs.items()}, {name: pair[1] for name, pair in pairs.items()}
