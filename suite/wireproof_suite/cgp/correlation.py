"""Request ids."""

from wireproof import Concern, NotApplicable, NotTested, Violation, check, count, gather, probe, show
from wireproof.rawjson import text_at
from wireproof.wire.exchange import MALFORMED, MAY_GO_UNANSWERED, Exchange, NoAnswer
from wireproof_suite.cgp.answers import Answer
from wireproof_suite.cgp.links import describe_reply, is_envelope, type_of
from wireproof_suite.cgp.session import PIPELINED, Session
from wireproof_suite.cgp.spec import SPEC

_AWKWARD_IDS = ("cgp-conformance-h4-7f3a", "0042", ' two "quoted" words ', "ñandú-識別")


async def _sample_query(provider: Session) -> dict[str, object]:
    if not await provider.declares("correlation"):
        raise NotApplicable("the provider does not declare correlation")
    return (await provider.sample()).query


@probe
async def awkward_ids(provider: Session) -> list[Answer]:
    query = await _sample_query(provider)
    return await gather(*(provider.ask(query, id=id) for id in _AWKWARD_IDS))


@probe
async def pipelined(provider: Session) -> list[Answer]:
    """Two queries in flight whose answers can be told apart: one has room for a single frame."""
    query = await _sample_query(provider)
    envelopes = [await provider.envelope(query | {"max_frames": 1}), await provider.envelope(query)]
    return await provider.ask_together(envelopes, [PIPELINED])


@probe
async def without_id(provider: Session) -> Exchange:
    try:
        (answer,) = await provider.ask_together(
            [{"type": "query", "query": await _sample_query(provider)}], [MAY_GO_UNANSWERED]
        )
    except NoAnswer as failure:
        return failure.exchange
    return answer.exchange


def judge_echo(exchange: Exchange) -> bool:
    """Whether the exchange had an id to echo."""
    sent = text_at(exchange.request.json, "id") if exchange.request and type_of(exchange.request) == "query" else None
    if sent is None or type_of(exchange.reply) not in ("frames", "error"):
        return False
    if exchange.object.get("id") != sent:
        observed = show(exchange.object["id"]) if "id" in exchange.object else "no id"
        raise Violation(
            f"H4: the query with id {show(sent)} was answered by {type_of(exchange.reply)} with {observed}",
            expected=show(sent),
            observed=observed,
            exchange=exchange,
        )
    return True


@check(
    "correlation",
    spec=SPEC.section("3.2"),
    watch=True,
    probes=(awkward_ids, pipelined, without_id),
    fix="Copy the request's `id`, unchanged, onto its own `frames` or `error` reply.",
)
async def correlation(provider: Session) -> str:
    """A provider that declares correlation echoes each query's id verbatim on its frames or error (H4).

    Sends ids with spaces, quotes, digits and non-ASCII text, two queries at once, and a query with no id.
    """
    if not await provider.declares("correlation"):
        raise NotApplicable("the provider does not declare correlation")
    echoed = sum(judge_echo(one) for one in provider.run.trace.exchanges if MALFORMED not in one.tags)
    if not echoed:
        raise NotTested("no query with an id was answered")
    narrow, wide = await pipelined(provider)
    if len(narrow.frames) > 1 >= len(wide.frames) and wide.has_frames:
        raise Violation(
            f"H4: with two queries in flight the ids were swapped: the one with max_frames 1 got {len(narrow.frames)} "
            f"frames, and the roomy one {len(wide.frames)}",
            expected="each reply under its own query's id",
            observed="each reply under the other's id",
            exchange=[narrow.exchange, wide.exchange],
        )
    if not is_envelope((plain := await without_id(provider)).reply):
        raise Concern(
            f"§3.2: lock-step hosts send a query without an id, and wait for an answer; got: {describe_reply(plain)}",
            expected="frames",
            observed=describe_reply(plain),
            exchange=plain,
        )
    return f"{count(echoed, 'id')} came back verbatim, two of them in flight together"
