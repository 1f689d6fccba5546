"""What a query asks for: a time, kinds, anchors."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from wireproof import Concern, NotApplicable, NotTested, Outcome, Violation, check, count, each, show
from wireproof.rawjson import JsonObject, objects_at, strings_at, text_at
from wireproof_spec.cgp.schemas import BASE_KINDS
from wireproof_suite.cgp.answers import Answer, instant, named
from wireproof_suite.cgp.session import Session
from wireproof_suite.cgp.spec import SPEC

_FIXED_PINS = ("2026-07-01T00:00:00Z", "2026-10-01T00:00:00Z", "1970-01-01T00:00:00Z", "2999-01-01T00:00:00Z")
_MOST_DERIVED_PINS = 9


def judge_window(answer: Answer) -> None:
    pin = instant(answer.query.get("as_of"))
    for frame in answer.frames if pin else ():
        start, end = instant(frame.get("valid_from")), instant(frame.get("valid_to"))
        if pin and ((start and pin < start) or (end and pin >= end)):
            window = f"[{frame.get('valid_from') or 'ever'}, {frame.get('valid_to') or 'ever'})"
            raise Violation(
                f"Q2: as_of is {answer.query['as_of']}, outside the window {window} of {named(frame)}",
                expected="only frames with valid_from <= as_of < valid_to",
                observed=f"{named(frame)}, valid over {window}",
                exchange=answer.exchange,
            )


def _edges(frame: JsonObject) -> Iterator[str]:
    """The nearest instants outside a frame's window."""
    if (start := instant(frame.get("valid_from"))) and start[0] > "0002":
        yield (
            datetime.fromisoformat(start[0][:17] + min(start[0][17:], "59")) - timedelta(seconds=1)
        ).isoformat() + "Z"
    if end := instant(frame.get("valid_to")):
        yield frame["valid_to"]
        if not end[1]:
            yield f"{end[0]}.5Z"  # sorts before the whole second when compared as text


@check(
    "as-of-temporal",
    spec=SPEC.section("5"),
    fix="Keep a frame only if `valid_from <= as_of < valid_to`, comparing instants rather than strings.",
)
async def as_of_temporal(provider: Session) -> Outcome:
    """A pinned query returns only frames whose validity window holds the pin (Q2).

    Pins the instants just outside each served window, two dates in 2026, and the years 1970 and 2999.
    """
    sample = await provider.served_sample()
    derived = list(dict.fromkeys(pin for frame in sample.frames for pin in _edges(frame)))[:_MOST_DERIVED_PINS]
    windowed = bool(derived)

    async def judge(pin: str) -> str:
        nonlocal windowed
        answer = (await provider.query(as_of=pin)).required()
        judge_window(answer)
        windowed = windowed or any(any(_edges(frame)) for frame in answer.frames)
        return f"{count(len(answer.frames), 'frame')}, all valid then"

    pins = list(dict.fromkeys([*derived, *_FIXED_PINS]))
    cases = await each(pins, judge)
    if not windowed and not any(outcome.sites for _, outcome in cases.outcomes):
        raise NotApplicable("no frame that was served declares a validity window")
    return cases.conclude(
        f"{len(pins)} pins, {len(derived)} at the edge of a served window, got only frames valid then"
    )


def judge_kinds(answer: Answer) -> None:
    kinds = strings_at(answer.query, "kinds")
    for frame in answer.frames:
        if kinds and (kind := text_at(frame, "kind")) and kind not in kinds:
            raise Violation(
                f"Q1: asked for the kinds {show(kinds)}, got {named(frame)} of kind {show(kind)}",
                expected=f"only {show(kinds)}",
                observed=show(kind),
                exchange=answer.exchange,
            )


@check("kinds-filter", spec=SPEC.section("5.1"), fix="When `kinds` is not empty, drop every frame of another kind.")
async def kinds_filter(provider: Session) -> Outcome:
    """A query that names kinds gets no frame of another kind (Q1).

    Asks for each declared or served kind, for a pair, and for a kind that the provider does not serve.
    """
    sample = await provider.served_sample()
    offered = [
        *strings_at(await provider.capabilities(), "query", "kinds"),
        *(one.get("kind") for one in sample.frames),
    ]
    known = [kind for kind in BASE_KINDS if kind in offered]
    absent = [kind for kind in BASE_KINDS if kind not in known]
    filters = [[kind] for kind in known + absent[:1]] + ([[*absent[:1], known[-1]]] if known and absent else [])

    async def judge(kinds: list[str]) -> str:
        answer = (await provider.query(kinds=kinds)).required("unsupported_kind")
        judge_kinds(answer)
        return f"{count(len(answer.frames), 'frame')}, none of another kind"

    return (await each(filters, judge, name=show)).conclude(f"the filters {show(filters, 200)} each held")


def _anchors_of(frame: JsonObject) -> list[str]:
    targets = [text_at(relation, "target_uri") for relation in objects_at(frame, "relations")]
    return [uri for uri in [text_at(frame, "uri"), *targets] if uri and uri.strip()]


@check(
    "anchor-relevance",
    spec=SPEC.section("8"),
    fix="Rank first the frames whose `uri`, or a relation's `target_uri`, equals an anchor; then apply the budget.",
)
async def anchor_relevance(provider: Session) -> Outcome:
    """A graph provider returns an anchored frame when it has one, and ranks it first (G3, G4).

    Anchors on the lowest-ranked frame of the sample, by its uri and by a relation, with room for all and for one.
    """
    if not await provider.declares("graph"):
        raise NotApplicable("the provider does not declare graph")
    frames = (await provider.served_sample()).frames
    by_uri = [frame["uri"] for frame in frames if (text_at(frame, "uri") or "").strip()]
    by_relation = [uri for frame in frames for uri in _anchors_of(frame) if uri != frame.get("uri")]
    # An anchor that the top frame already has would be met without any effort.
    easy = _anchors_of(frames[0])
    anchors = list(dict.fromkeys(min(uris[::-1], key=easy.__contains__) for uris in (by_uri, by_relation) if uris))
    if not anchors:
        raise NotTested("no served frame has a uri or a relation to anchor on: pass another --query")

    async def judge(probe: tuple[str, int]) -> str:
        anchor, room = probe
        answer = (await provider.query(anchors=[anchor], max_frames=room)).required()
        anchored = [anchor in _anchors_of(frame) for frame in answer.frames]
        if not any(anchored):
            raise Violation(
                f"G4: the anchor {show(anchor)} with max_frames {room} got no anchored frame, though the "
                "sample held one",
                expected="a frame whose uri or relation target is the anchor",
                observed=show([frame.get("id") for frame in answer.frames]),
                exchange=answer.exchange,
            )
        if not anchored[0]:
            raise Concern(
                f"G4: the frame anchored by {show(anchor)} is ranked {anchored.index(True) + 1}, expected first",
                expected="anchored frames first",
                observed=f"rank {anchored.index(True) + 1} of {len(anchored)}",
                exchange=answer.exchange,
            )
        return "an anchored frame came first"

    probes = [(anchor, room) for anchor in anchors for room in (8, 1)]
    cases = await each(probes, judge, name=lambda probe: f"{probe[0]}, max_frames {probe[1]}")
    return cases.conclude(f"{count(len(anchors), 'anchor')} each brought an anchored frame to the top")
