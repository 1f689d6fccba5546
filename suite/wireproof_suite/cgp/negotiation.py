"""Embeddings and representations: what the provider advertises, and what it does when asked."""

import re

from wireproof import Concern, Level, NotApplicable, Outcome, Violation, check, count, each, gather, show
from wireproof.rawjson import strings_at, text_at
from wireproof_spec.cgp.schemas import REPRESENTATIONS
from wireproof_suite.cgp.answers import named
from wireproof_suite.cgp.links import describe_reply
from wireproof_suite.cgp.session import Session
from wireproof_suite.cgp.spec import SPEC

_FINGERPRINT = re.compile(r"[^/]+/([0-9]+)(/[^/]+)?")
_MOST_DIMENSIONS = 65_536


@check(
    "embedding-fingerprint",
    spec=SPEC.section("5.1"),
    level=Level.SHOULD,
    fix="Declare `model/dimensions[/normalization]`, and answer a vector of any other length with `bad_request`.",
)
async def embedding_fingerprint(provider: Session) -> str:
    """An embedding of the declared length is accepted, and one of another length gets bad_request (E1).

    Sends vectors of the declared length, of one more, and of length 1.
    """
    fingerprint = text_at(await provider.capabilities(), "embeddings_fingerprint")
    if fingerprint is None:
        raise NotApplicable("the provider declares no embeddings_fingerprint")
    match = _FINGERPRINT.fullmatch(fingerprint)
    if not match or len(match[1]) > 9 or not 0 < int(match[1]) <= _MOST_DIMENSIONS:
        raise Violation(
            f"E1: embeddings_fingerprint is {show(fingerprint)}, expected model/dimensions[/normalization]",
            expected="model/dimensions[/normalization]",
            observed=show(fingerprint),
            exchange=await provider.opening(),
        )
    declared = int(match[1])
    lengths = [declared, declared + 1] + ([1] if declared > 1 else [])
    right, *wrong = await gather(*(provider.query(embedding=[1.0] + [0.0] * (length - 1)) for length in lengths))
    if right.error_code == "bad_request":
        raise Violation(
            f"E1: an embedding of the declared {declared} dimensions got {describe_reply(right.exchange)}",
            expected="frames",
            observed=describe_reply(right.exchange),
            exchange=right.exchange,
        )
    for answer in wrong:
        if answer.error_code != "bad_request":
            raise Violation(
                f"E1: an embedding of length {len(answer.query['embedding'])}, where {declared} is declared, "
                f"got {describe_reply(answer.exchange)}; expected the error bad_request",
                expected="the error bad_request",
                observed=describe_reply(answer.exchange),
                exchange=answer.exchange,
            )
    return f"{declared} dimensions were accepted; {show(lengths[1:])} got bad_request"


@check(
    "representations",
    spec=SPEC.section("6.4"),
    fix="Advertise `compact` or `reference` only with `resolve: true`, and fall back to `full` for any other.",
)
async def representations(provider: Session) -> Outcome:
    """Frames come in an advertised representation, and advertising more than full implies resolve (P5, 6.4.1).

    Asks for each of the three representations in turn.
    """
    advertised = strings_at(await provider.capabilities(), "representations") or ["full"]
    if {"compact", "reference"} & set(advertised) and not await provider.declares("resolve"):
        raise Violation(
            f"§6.4.1: the representations {show(advertised)} are advertised without resolve: true",
            expected="resolve: true",
            observed="resolve is absent or false",
            exchange=await provider.opening(),
        )
    await provider.served_sample()

    async def judge(preferred: str) -> str:
        answer = await provider.query(representation_preferences=[preferred])
        if not answer.has_frames and answer.error_code != "unsupported_representation":
            raise Concern(
                f"P5: asked for {preferred}, got {describe_reply(answer.exchange)}; "
                "expected frames or unsupported_representation",
                expected="frames, or the error unsupported_representation",
                observed=describe_reply(answer.exchange),
                exchange=answer.exchange,
            )
        for frame in answer.frames:
            got = text_at(frame, "representation") or "full"
            if got == "reference" and "content" not in frame:
                raise Concern(
                    f"§6.4.1: {named(frame)} is a reference, which a 1.0 host has no message to resolve",
                    expected="full or compact frames on the wire",
                    observed="reference",
                    exchange=answer.exchange,
                )
            if got == "compact" and got not in advertised:
                raise Concern(
                    f"P5: {named(frame)} is compact, but only {show(advertised)} is advertised",
                    expected="full, or the error unsupported_representation",
                    observed="compact",
                    exchange=answer.exchange,
                )
        return count(len(answer.frames), "frame") if answer.has_frames else "unsupported_representation"

    return (await each(REPRESENTATIONS, judge)).conclude(f"each preference was answered within {show(advertised)}")
