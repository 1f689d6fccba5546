"""Revalidating frames that a host holds."""

from wireproof import Concern, NotApplicable, NotTested, Outcome, Violation, check, count, each, gather, probe, show
from wireproof.rawjson import JsonObject, object_at, objects_at, text_at, walk
from wireproof.wire.exchange import Exchange
from wireproof_suite.cgp.links import describe_reply, type_of
from wireproof_suite.cgp.session import Session
from wireproof_suite.cgp.spec import SPEC

Expectation = tuple[JsonObject, tuple[str, ...]]  # an identity, and the statuses that it may get

_VALID, _STALE, _NOT_VALID = ("valid",), ("stale",), ("stale", "gone", "unknown")


async def held_identities(provider: Session) -> list[JsonObject]:
    if not await provider.declares("verify"):
        raise NotApplicable("the provider does not declare verify")
    name = text_at(await provider.ack(), "provider", "name")
    frames = [frame for frame in (await provider.served_sample()).frames if text_at(frame, "id")]
    digested = [frame for frame in frames if text_at(frame, "content_digest")]
    if not digested or not (name or "").strip():
        raise NotTested("no served frame has a whole identity to verify: provider name, id and content_digest")
    return [
        {"provider_id": name, "frame_id": one["id"], "content_digest": one["content_digest"]} for one in digested[:8]
    ]


@probe
async def verify_served(provider: Session) -> Exchange:
    return await provider.verify(await held_identities(provider))


def verdict_for(exchange: Exchange, identity: JsonObject) -> JsonObject:
    """Verdicts match by the whole identity, in any order; a missing one means `unknown`."""
    for verdict in objects_at(exchange.json, "response", "verdicts"):
        if all(object_at(verdict, "frame").get(name) == value for name, value in identity.items()):
            return verdict
    return {"status": "unknown"}


def _batches(held: list[JsonObject], provider: Session) -> dict[str, list[Expectation]]:
    def wrong(identity: JsonObject) -> JsonObject:
        return identity | {"content_digest": f"sha256:{provider.run.token(64)}"}

    mutated = [one | {"content_digest": one["content_digest"] + "-contextgraph-conformance-mutated"} for one in held]
    batches: dict[str, list[Expectation]] = {
        "a digest with text appended": [(identity, _STALE) for identity in mutated],
        "another well-formed digest": [(wrong(identity), _STALE) for identity in held],
        "a frame id that was never served": [(held[0] | {"frame_id": f"wireproof-{provider.run.token()}"}, _NOT_VALID)],
    }
    others = [one for one in held if all(one[name] != held[0][name] for name in ("frame_id", "content_digest"))]
    if others:
        batches["another frame's digest"] = [(held[0] | {"content_digest": others[0]["content_digest"]}, _STALE)]
        batches["a mixed batch"] = [(wrong(held[0]), _STALE), (others[0], _VALID)]
    return batches


def _judge_verdicts(situation: str, exchange: Exchange, expectations: list[Expectation]) -> str:
    if type_of(exchange.reply) != "verified":
        raise Violation(
            f"V2: verify with {situation} should get a verified envelope; got: {describe_reply(exchange)}",
            expected="a verified envelope",
            observed=describe_reply(exchange),
            exchange=exchange,
        )
    for identity, allowed in expectations:
        if (status := verdict_for(exchange, identity).get("status")) not in allowed:
            raise Violation(
                f"§9: with {situation}, frame {show(identity['frame_id'], 60)} is {show(status)}, "
                f"expected {' or '.join(allowed)}",
                expected=" or ".join(allowed),
                observed=show(status),
                exchange=exchange,
            )
    return f"{count(len(expectations), 'verdict')} as expected"


@check(
    "verify-honesty",
    spec=SPEC.section("9"),
    fix="Compare each requested digest with the frame's current one: equal is `valid`, any other is `stale`.",
)
async def verify_honesty(provider: Session) -> Outcome:
    """A served identity verifies as valid, a changed digest as stale, and an invented frame never as valid (V2, V3).

    Sends the served identities; then with mangled, wrong and swapped digests, an invented id, and a mixed batch.
    """
    held = await held_identities(provider)
    _judge_verdicts("the digest just served", await verify_served(provider), [(one, _VALID) for one in held])
    batches = _batches(held, provider)

    async def judge(situation: str) -> str:
        exchange = await provider.verify([identity for identity, _ in batches[situation]])
        return _judge_verdicts(situation, exchange, batches[situation])

    cases = await each(batches, judge)
    return cases.conclude(
        f"{count(len(held), 'served frame')} verified as valid, and none of {len(batches)} forgeries did"
    )


@probe
async def _odd_batches(provider: Session) -> tuple[JsonObject, Exchange, Exchange]:
    """A stale identity; the reply to it beside a good one and a stranger's; and the reply to an empty batch."""
    await verify_served(provider)
    good = (await held_identities(provider))[0]
    stale = good | {"content_digest": f"sha256:{provider.run.token(64)}"}
    mixed, empty = await gather(
        provider.verify([good | {"provider_id": "wireproof-stranger"}, good, stale]), provider.verify([])
    )
    return stale, mixed, empty


@check(
    "verify-batch",
    spec=SPEC.section("9"),
    needs=("verify-honesty",),
    probes=(_odd_batches,),
    fix="Judge each identity by itself, answer a stranger's with `unknown`, and send digests but never content.",
)
async def verify_batch(provider: Session) -> str:
    """A foreign identity does not spoil a batch, and a verdict carries a digest, never a body (V2, V4, V5).

    Sends a good identity, a stale one and another provider's together, and an empty batch.
    """
    good = (await held_identities(provider))[0]
    stale, mixed, empty = await _odd_batches(provider)
    if verdict_for(mixed, good).get("status") != "valid":
        raise Violation(
            f"V5: beside another provider's identity, frame {show(good['frame_id'], 60)} is no longer valid; "
            f"got: {describe_reply(mixed)}",
            expected="valid",
            observed=describe_reply(mixed),
            exchange=mixed,
        )
    for pointer, value in walk(mixed.json):
        if pointer.endswith("/content") and isinstance(value, str):
            raise Violation(
                f"V4: the verified reply carries a frame body at {pointer}; only digests may travel",
                expected="no content",
                observed=show(value, 60),
                exchange=mixed,
            )
    replacement = verdict_for(mixed, stale).get("replacement_digest")
    if replacement not in (None, good["content_digest"]):
        raise Concern(
            f"V4: replacement_digest is {show(replacement)}, but the frame was just served as "
            f"{show(good['content_digest'])}",
            expected=show(good["content_digest"]),
            observed=show(replacement),
            exchange=mixed,
        )
    if type_of(empty.reply) != "verified":
        raise Concern(
            f"V2: an empty batch should get a verified envelope with no verdicts; got: {describe_reply(empty)}",
            expected="a verified envelope",
            observed=describe_reply(empty),
            exchange=empty,
        )
    return "a foreign identity left its batch intact, no body travelled, and an empty batch was answered"
