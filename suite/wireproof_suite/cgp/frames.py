"""Rules about frames, judged on every answer of the run."""

from collections.abc import Callable, Iterable

from wireproof import Cases, Concern, Level, NotApplicable, NotTested, Outcome, Violation, check, count, show
from wireproof.outcomes import Finding
from wireproof.rawjson import JsonObject, text_at
from wireproof.wire.exchange import NoAnswer
from wireproof_spec.cgp.ranges import digest
from wireproof_suite.cgp.answers import Answer, content_bytes, named
from wireproof_suite.cgp.frame_rules import is_digest, validity_findings
from wireproof_suite.cgp.links import describe_reply, type_of
from wireproof_suite.cgp.session import Session
from wireproof_suite.cgp.spec import SPEC

_RETRYABLE = ("unavailable", "shutting_down", "budget_unsatisfiable")


def judge_frames(provider: Session, findings: Callable[[JsonObject], Iterable[Finding]], cases: Cases) -> int:
    """Add each distinct finding about any served frame to `cases`; return how many frames there were."""
    seen: set[str] = set()
    served = provider.served()
    for answer, frame in served:
        for finding in findings(frame):
            if finding.evidence not in seen:
                seen.add(finding.evidence)
                finding.exchanges = [answer.exchange]
                cases.add(named(frame), finding)
    return len(served)


async def _require_sample_answered(provider: Session) -> None:
    try:
        refused = [answer.exchange for answer in await provider.samples() if not answer.has_frames]
    except NoAnswer as failure:
        refused = [failure.exchange]
    if not refused or provider.answers:
        return
    exchange = refused[0]
    if type_of(exchange.reply) == "error" and text_at(exchange.json, "code") in _RETRYABLE:
        raise NotTested(
            f"the sample query got {describe_reply(exchange)}: try again, or pass --query", exchange=exchange
        )
    raise Violation(
        f"§5: a valid query should get frames; got: {describe_reply(exchange)}",
        expected="a frames envelope",
        observed=describe_reply(exchange),
        exchange=refused,
    )


@check(
    "frame-validity",
    spec=SPEC.section("6"),
    watch=True,
    probes=(Session.samples,),
    core=True,
    fix="Mend the member that the evidence names; `wireproof validate cgp` checks a frame offline.",
)
async def frame_validity(provider: Session) -> Outcome | str:
    """A valid query is answered, and every frame is well formed (F1-F5, F17, D1, P1-P3, G1, G2).

    Judges every frame of every answer: the sample's, and those to filtered, pinned and anchored queries.
    """
    await _require_sample_answered(provider)
    cases = Cases()
    frames = judge_frames(provider, validity_findings, cases)
    if cases.outcomes:
        return cases.conclude()
    return f"{count(frames, 'frame')} in {count(len(provider.answers), 'answer')} are well formed"


@check(
    "frame-identity",
    spec=SPEC.section("6.3"),
    watch=True,
    fix="Derive `content_digest` from the content, and give each frame of an answer its own id.",
)
async def frame_identity(provider: Session) -> str:
    """One id and digest always mean one content (D2)."""
    served = provider.served()
    first_seen: dict[tuple[str | None, str | None], tuple[Answer, JsonObject]] = {}
    for answer, frame in served:
        identity = (text_at(frame, "id"), text_at(frame, "content_digest"))
        earlier_answer, earlier = first_seen.setdefault(identity, (answer, frame))
        if all(identity) and content_bytes(earlier) != content_bytes(frame):
            raise Violation(
                f"D2: {named(frame)} came with two contents under the one digest {show(identity[1])}",
                expected=show(earlier.get("content")),
                observed=show(frame.get("content")),
                exchange=[earlier_answer.exchange, answer.exchange],
            )
    for answer in provider.answers:
        ids: set[str | None] = set()
        for frame in answer.frames:
            if (id := text_at(frame, "id")) and id in ids:
                raise Concern(
                    f"§6.3: one answer holds {named(frame)} twice, so a host cannot cite them apart",
                    expected="distinct ids",
                    observed=f"{show(id)} twice",
                    exchange=answer.exchange,
                )
            ids.add(id)
    return f"{count(len(first_seen), 'identity', 'identities')} kept their content over {count(len(served), 'frame')}"


@check(
    "content-digest",
    spec=SPEC.section("6.3"),
    level=Level.SHOULD,
    watch=True,
    fix="Set `content_digest` to the SHA-256 of the UTF-8 bytes of `content`.",
)
async def content_digest(provider: Session) -> str:
    """A frame's content_digest is the hash of its inline content; otherwise a signature does not bind that content."""
    hashed = [(answer, frame) for answer, frame in provider.served() if is_digest(frame.get("content_digest"))]
    hashed = [(answer, frame) for answer, frame in hashed if text_at(frame, "content") is not None]
    if not hashed:
        raise NotApplicable("no frame carries both content and a well-formed content_digest")
    for answer, frame in hashed:
        if (actual := digest(content_bytes(frame))) != frame["content_digest"]:
            raise Violation(
                f"§6.3: {named(frame)} declares the content_digest {frame['content_digest']}; its content "
                f"hashes to {actual}",
                expected=actual,
                observed=frame["content_digest"],
                exchange=answer.exchange,
            )
    return f"{count(len(hashed), 'frame')} hash to their content_digest"
