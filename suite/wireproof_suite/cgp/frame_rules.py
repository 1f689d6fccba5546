"""The rules that one frame can break by itself, for live answers and for files alike."""

import re
from collections.abc import Iterator

from wireproof import Concern, Violation, show
from wireproof.outcomes import Finding
from wireproof.rawjson import Json, JsonObject, is_number, objects_at, text_at
from wireproof.shapes import describe
from wireproof_spec.cgp.ranges import parse_range
from wireproof_spec.cgp.schemas import FRAME
from wireproof_suite.cgp.answers import canonical_cost, content_bytes, instant, named

DIGEST = re.compile(r"sha256:[0-9a-f]{64}")

_DIGEST_FORM = "sha256: and 64 lower-case hex digits"
# For each representation: its rule, the members that it must carry, and those that it must not.
_REPRESENTATIONS = {
    "full": ("P1", ["content"], ["content_ref", "transform", "canonical_content_hash"]),
    "compact": ("P2", ["content", "content_digest", "canonical_content_hash", "transform", "content_ref"], []),
    "reference": ("P3", ["content_ref", "canonical_content_hash"], ["content", "content_digest", "transform"]),
}


def _breach(rule: str, frame: JsonObject, pointer: str, value: Json, expected: str) -> tuple[str, dict[str, Json]]:
    observed = "absent" if value is None else show(value, 90)
    evidence = f"{rule}: {named(frame)}: {pointer} is {observed}, expected {expected}"
    return evidence, {"expected": expected, "observed": observed, "details": {"pointer": pointer, "rule": rule}}


def is_digest(value: Json) -> bool:
    return isinstance(value, str) and DIGEST.fullmatch(value) is not None


def _is_blank(value: Json) -> bool:
    return not isinstance(value, str) or not value.strip()


def _departures(frame: JsonObject) -> Iterator[tuple[str, str, Json, str]]:
    """Rule, pointer, value and expectation, for a frame whose members have the right types."""
    if not 0 <= frame["score"] <= 1:
        yield "F1", "/score", frame["score"], "a number from 0 to 1"
    for rule, member in (("F2", "title"), ("F3", "citation_label")):
        if _is_blank(frame.get(member)):
            yield rule, f"/{member}", frame.get(member), "a label that a person can read"
    for member in ("valid_from", "valid_to", "recorded_at"):
        if frame.get(member) is not None and instant(frame[member]) is None:
            yield "F4", f"/{member}", frame[member], "a real time as YYYY-MM-DDTHH:MM:SS[.f]Z"
    if frame.get("content_digest") is not None and not is_digest(frame["content_digest"]):
        yield "D1", "/content_digest", frame["content_digest"], _DIGEST_FORM

    representation = frame.get("representation", "full")
    rule, needed, forbidden = _REPRESENTATIONS[representation]
    for member in needed:
        if frame.get(member) is None:
            yield rule, f"/{member}", None, f"a value in a {representation} frame"
    for member in forbidden:
        if frame.get(member) is not None:
            yield rule, f"/{member}", frame[member], f"no such member in a {representation} frame"

    for index, link in enumerate(objects_at(frame, "provenance")):
        if link["type"] == "file" and not is_digest(link.get("digest")):
            yield "F5", f"/provenance/{index}/digest", link.get("digest"), _DIGEST_FORM
        if link["type"] == "file" and link.get("range") is not None and parse_range(link["range"]) is None:
            yield "F17", f"/provenance/{index}/range", link["range"], "lines as L4 or L4-9"
    for index, relation in enumerate(objects_at(frame, "relations")):
        for rule, member in (("G1", "display_name"), ("G2", "target_uri")):
            if _is_blank(relation.get(member)):
                yield rule, f"/relations/{index}/{member}", relation.get(member), "a non-empty string"


def validity_findings(frame: Json) -> Iterator[Finding]:
    if problem := FRAME.first_problem(frame):
        evidence, expected, observed = describe(named(frame) if isinstance(frame, dict) else "the frame", problem)
        yield Violation(f"§6: {evidence}", expected=expected, observed=observed, details={"pointer": problem.pointer})
        return
    for rule, pointer, value, expected in _departures(frame):
        evidence, facts = _breach(rule, frame, pointer, value, expected)
        yield Violation(evidence, **facts)
    source_hash = text_at(frame, "canonical_content_hash")
    if source_hash is not None and not is_digest(source_hash):
        evidence, facts = _breach("§6.4", frame, "/canonical_content_hash", source_hash, _DIGEST_FORM)
        yield Concern(evidence, **facts)


def cost_findings(frame: JsonObject) -> Iterator[Finding]:
    declared, cost = frame.get("token_cost"), canonical_cost(frame)
    if is_number(declared) and declared != cost and isinstance(frame.get("content", ""), str):
        expected = f"{cost}: {len(content_bytes(frame))} bytes of content divided by 4, rounded up"
        evidence, facts = _breach("B3", frame, "/token_cost", declared, expected)
        yield Violation(evidence, **facts)
