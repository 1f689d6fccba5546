"""Faults in honouring what a query asks for."""

from dataclasses import replace
from decimal import Decimal
from typing import override

from wireproof import misbehaviour
from wireproof_misbehave.cgp.overlays import EditsAck
from wireproof_misbehave.edits import DROP, edited
from wireproof_providers.cgp import DocumentProvider
from wireproof_providers.cgp.library import Passage
from wireproof_providers.cgp.server import Json, Refusal
from wireproof_spec.cgp.models import Query


@misbehaviour("ignore-as-of", trips={"as-of-temporal": "Q2: as_of is 2025-12-31T23:59:59Z, outside the window"})
class IgnoreAsOf(DocumentProvider):
    """Serves every frame whatever the pin."""

    @override
    def is_valid_at(self, passage: Passage, as_of: str) -> bool:
        return True


@misbehaviour(
    "ignore-valid-to", trips={"as-of-temporal": "outside the window [2026-01-01T00:00:00Z, 2026-09-01T00:00:00Z)"}
)
class IgnoreValidTo(DocumentProvider):
    """Serves frames that have expired."""

    @override
    def is_valid_at(self, passage: Passage, as_of: str) -> bool:
        return super().is_valid_at(replace(passage, valid_to=None), as_of)


@misbehaviour("inclusive-valid-to", trips={"as-of-temporal": "Q2: as_of is 2026-09-01T00:00:00Z, outside the window"})
class InclusiveValidTo(DocumentProvider):
    """Serves a frame at the very instant that it expires."""

    @override
    def is_valid_at(self, passage: Passage, as_of: str) -> bool:
        return as_of == passage.valid_to or super().is_valid_at(passage, as_of)


@misbehaviour(
    "compare-time-as-text", trips={"as-of-temporal": "Q2: as_of is 2026-09-01T00:00:00.5Z, outside the window"}
)
class CompareTimeAsText(DocumentProvider):
    """Compares timestamps as strings, which misplaces fractions."""

    @override
    def instant(self, timestamp: str) -> tuple[str, Decimal]:
        return timestamp, Decimal(0)


@misbehaviour(
    "ignore-kinds",
    trips={"kinds-filter": 'Q1: asked for the kinds ["snippet"], got frame "arrival.md#1" of kind "doc"'},
)
class IgnoreKinds(DocumentProvider):
    """Serves every kind whatever was asked for."""

    @override
    def matches(self, query: Query, passage: Passage) -> bool:
        return super().matches(query.model_copy(update={"kinds": []}), passage)


@misbehaviour("filter-first-kind-only", trips={"kinds-filter": 'Q1: asked for the kinds ["snippet"]'})
class FilterFirstKindOnly(DocumentProvider):
    """Filters only when asked for the first kind that it declares."""

    @override
    def matches(self, query: Query, passage: Passage) -> bool:
        kinds = query.kinds if query.kinds == ["doc"] else []
        return super().matches(query.model_copy(update={"kinds": kinds}), passage)


@misbehaviour("ignore-anchors", trips={"anchor-relevance": "with max_frames 8 got no anchored frame"})
class IgnoreAnchors(DocumentProvider):
    """Drops the very frames that are anchored."""

    @override
    def matches(self, query: Query, passage: Passage) -> bool:
        return super().matches(query, passage) and not self.is_anchored(query, passage)


@misbehaviour("anchors-no-effect", trips={"anchor-relevance": "with max_frames 1 got no anchored frame"})
class AnchorsNoEffect(DocumentProvider):
    """Ranks as if there were no anchors."""

    @override
    def is_anchored(self, query: Query, passage: Passage) -> bool:
        return False


@misbehaviour("anchors-ranked-last", warns={"anchor-relevance": "is ranked 6, expected first"})
class AnchorsRankedLast(DocumentProvider):
    """Picks the anchored frames, but lists them last."""

    @override
    def fit(self, query: Query, candidates: list[tuple[float, Passage]]) -> list[Json]:
        frames = super().fit(query, candidates)
        return frames[::-1] if query.anchors else frames


@misbehaviour(
    "accept-bad-embedding",
    warns={"embedding-fingerprint": "E1: an embedding of length 65, where 64 is declared, got a frames envelope"},
)
class AcceptBadEmbedding(DocumentProvider):
    """Searches with a vector of the wrong length."""

    @override
    def accept_embedding(self, query: Query) -> None:
        pass


@misbehaviour("wrong-embedding-code", warns={"embedding-fingerprint": 'got the error "internal"'})
class WrongEmbeddingCode(DocumentProvider):
    """Blames itself for a vector of the wrong length."""

    @override
    def accept_embedding(self, query: Query) -> None:
        try:
            super().accept_embedding(query)
        except Refusal as refusal:
            raise Refusal("internal", str(refusal)) from None


@misbehaviour(
    "reject-all-embeddings",
    warns={"embedding-fingerprint": 'E1: an embedding of the declared 64 dimensions got the error "bad_request"'},
)
class RejectAllEmbeddings(DocumentProvider):
    """Refuses even the vectors that it declares."""

    @override
    def accept_embedding(self, query: Query) -> None:
        if query.embedding is not None:
            raise Refusal("bad_request", "embeddings are not supported")


@misbehaviour("unadvertised-representation", warns={"representations": 'is compact, but only ["full"] is advertised'})
class UnadvertisedRepresentation(EditsAck):
    """Serves compact frames without advertising them."""

    ack = {"capabilities/representations": ["full"]}


@misbehaviour("fail-on-representation", warns={"representations": 'P5: asked for reference, got the error "internal"'})
class FailOnRepresentation(DocumentProvider):
    """Breaks on a representation that it lacks, instead of falling back."""

    @override
    def choose_representation(self, query: Query) -> str:
        if query.representation_preferences == ["reference"]:
            raise Refusal("internal", "no such renderer")
        return super().choose_representation(query)


@misbehaviour("serve-reference", warns={"representations": '6.4.1: frame "arrival.md#1" is a reference'})
class ServeReference(DocumentProvider):
    """Sends reference frames, which a host cannot resolve."""

    representations = ("full", "compact", "reference")

    @override
    def frame(self, passage: Passage, representation: str) -> Json:
        if representation != "reference":
            return super().frame(passage, representation)
        hollow = dict.fromkeys(["content", "content_digest", "transform"], DROP)
        return edited(super().frame(passage, "compact"), hollow | {"representation": "reference", "token_cost": 0})
