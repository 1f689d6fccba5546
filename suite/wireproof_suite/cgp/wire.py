"""Rules that every message keeps, judged on all the run's traffic."""

import re
from collections.abc import Iterator

from wireproof import Level, NotTested, Violation, check, count, judge_liveness, show
from wireproof.rawjson import objects_at, text_at
from wireproof.shapes import describe
from wireproof.wire.exchange import MALFORMED, MAY_GO_UNANSWERED, Exchange
from wireproof_spec.cgp.schemas import PROVIDER_ENVELOPES
from wireproof_suite.cgp.handshake import is_namespaced
from wireproof_suite.cgp.links import describe_reply, is_envelope, type_of
from wireproof_suite.cgp.session import Session
from wireproof_suite.cgp.spec import SPEC

_BASE_CODES = (
    *("bad_request", "unsupported_kind", "unsupported_representation", "incompatible_version"),
    *("budget_unsatisfiable", "unavailable", "shutting_down", "internal"),
)
_BASE_RELATIONS = ("code.calls", "code.imports", "code.defines", "code.references", "doc.documents", "episode.follows")
_OWNED_ELSEWHERE = re.compile(r"/protocol_version|/provider/(name|version)|/result/frame_attestations/\d+/frame.*")


def messages(provider: Session) -> list[Exchange]:
    """Everything that the provider said, each with the request that it answers, where there is one."""
    run = provider.run
    if run.transport == "http":
        said = [one for one in run.trace.exchanges if one.is_complete]
    else:
        answered = {id(one.reply): one for one in run.trace.exchanges if one.reply}
        said = [
            answered.get(id(line)) or Exchange(None, line, connection=pipe.name)
            for pipe in run.pipes
            for line in pipe.lines
        ]
    if not said:
        raise NotTested("the provider said nothing; see handshake")
    return sorted(said, key=lambda one: (not one.rank, one.rank))


@check(
    "framing",
    spec=SPEC.section("2.1"),
    watch=True,
    fix="Write only envelopes to stdout, one to a line and in UTF-8; send logs to stderr.",
)
async def framing(provider: Session) -> str:
    """Every line on stdout, and every HTTP reply to a valid request, is one UTF-8 JSON envelope."""
    said = messages(provider)
    for exchange in said:
        reply = exchange.answer
        if problem := reply.utf8_error:
            raise Violation(
                f"§2.1: {problem}, in {show(reply.body, 60)}", expected="UTF-8", observed=problem, exchange=exchange
            )
        is_excused = exchange.is_blamed or (reply.status and exchange.tags & {MALFORMED, MAY_GO_UNANSWERED})
        if not is_envelope(reply) and not is_excused:
            raise Violation(
                f"§2.1: {describe_reply(exchange)} is not an envelope, and a host drops the connection on it",
                expected="a JSON object whose type is handshake_ack, frames, verified or error",
                observed=describe_reply(exchange),
                exchange=exchange,
            )
    return f"{count(len(said), 'message')}, each one UTF-8 envelope"


@check(
    "one-reply",
    spec=SPEC.section("3.2"),
    watch=True,
    transports=("stdio",),
    fix="Write exactly one envelope for each request, and none for `shutdown`.",
)
async def one_reply(provider: Session) -> str:
    """No envelope comes unasked: a lock-step host would take it for the answer to its next request."""
    said = messages(provider)
    provoked = [one for one in provider.run.trace.exchanges if MALFORMED in one.tags]
    excused = {id(line) for one in provoked for line in one.meanwhile}
    for exchange in said:
        if not exchange.rank and is_envelope(exchange.reply) and id(exchange.reply) not in excused:
            raise Violation(
                f"§3.2: {describe_reply(exchange)} came that no request was waiting for: "
                f"{show(exchange.answer.body, 60)}",
                expected="one reply to each request",
                observed="a further envelope",
                exchange=exchange,
            )
    return f"{count(len(said), 'line')}, none of them unasked"


@check("envelope-shape", spec=SPEC.section("2"), watch=True, fix="Give the member that the evidence names its type.")
async def envelope_shape(provider: Session) -> str:
    """Every envelope has its required members, with the right types. Unknown members are allowed."""
    envelopes = [one for one in messages(provider) if is_envelope(one.reply)]
    if not envelopes:
        raise NotTested("the provider sent no envelope; see handshake")
    for exchange in envelopes:
        kind = str(type_of(exchange.reply))
        for problem in PROVIDER_ENVELOPES[kind].problems(exchange.json):
            if not _OWNED_ELSEWHERE.fullmatch(problem.pointer):
                evidence, expected, observed = describe(f"a {kind} envelope", problem)
                raise Violation(f"§2: {evidence}", expected=expected, observed=observed, exchange=exchange)
    return f"{count(len(envelopes), 'envelope')} have their shape"


def _open_names(exchange: Exchange) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    if type_of(exchange.reply) == "error" and (code := text_at(exchange.json, "code")):
        yield "error code", code, _BASE_CODES
    for frame in objects_at(exchange.json, "result", "frames"):
        for relation in objects_at(frame, "relations"):
            name = text_at(relation, "rel")
            if name and (name in _BASE_RELATIONS or "." not in name):  # the spec itself shows `myindex.owns`
                yield "relation", name, _BASE_RELATIONS


@check(
    "vendor-names",
    spec=SPEC.section("13"),
    level=Level.SHOULD,
    watch=True,
    fix="Prefix your own error codes and relation names, as in `acme:rate_limited`.",
)
async def vendor_names(provider: Session) -> str:
    """An error code or relation name that the spec does not define is namespaced (U3)."""
    seen: set[str] = set()
    for exchange in messages(provider):
        for what, name, base in _open_names(exchange):
            seen.add(name)
            if name not in base and not is_namespaced(name):
                raise Violation(
                    f"U3: the {what} {show(name)} is not the spec's, so it should have the form vendor:name",
                    expected="a base value, or vendor:name",
                    observed=show(name),
                    exchange=exchange,
                )
    if not seen:
        raise NotTested("the provider sent no error code or relation")
    return f"{show(sorted(seen))} are base or namespaced names"


@check(
    "liveness",
    spec=SPEC.section("11"),
    watch=True,
    always=True,
    fix="Answer every request, with an `error` envelope if need be; the provider's stderr may say why it did not.",
)
async def liveness(provider: Session) -> str:
    """Every valid request is answered: the provider neither dies nor falls silent (R1)."""
    return judge_liveness(provider.run)
