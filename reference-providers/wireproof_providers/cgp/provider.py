"""Answering queries from a folder of documents."""

import re
import time
from argparse import ArgumentParser
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path

from wireproof_providers.cgp.library import DIMENSIONS, KINDS, Library, Passage, words
from wireproof_providers.cgp.server import Json, Refusal, Server
from wireproof_providers.cgp.signer import Signer
from wireproof_spec.cgp.models import FrameId, Query, VerifyRequest
from wireproof_spec.cgp.ranges import digest

BUNDLED = Path(__file__).parent / "documents"


class DocumentProvider(Server):
    """Serves a folder of documents, with every capability of contextgraph/1.0."""

    name = "wireproof-documents"
    representations: tuple[str, ...] = ("full", "compact")

    def __init__(self, folder: Path = BUNDLED, clock: Callable[[], float] = time.time) -> None:
        self.library = Library(folder)
        self.signer = Signer(self.name, clock)

    @classmethod
    def add_arguments(cls, parser: ArgumentParser) -> None:
        parser.add_argument("--folder", type=Path, metavar="DIR", help="the documents to serve (default: a sample)")

    def describe(self) -> Json:
        data_flow = {"reads": True, "writes": False, "egress": False, "egress_scopes": ["local-only"]}
        return {
            "provider": {"name": self.name, "version": "1.0.0", "data_flow": data_flow},
            "capabilities": {
                "query": {"kinds": list(KINDS)},
                **dict.fromkeys(["correlation", "graph", "verify", "resolve"], True),
                "embeddings_fingerprint": f"hashed-words/{DIMENSIONS}",
                "representations": list(self.representations),
            },
            "attester_keys": [self.signer.published],
        }

    def passages(self) -> list[Passage]:
        return self.library.passages()

    async def query(self, query: Query) -> Json:
        """The best matches that fit both of the host's limits."""
        self.accept_embedding(query)
        candidates = self.rank(query, [passage for passage in self.passages() if self.matches(query, passage)])
        frames = self.fit(query, candidates)
        dropped = len(candidates) - len(frames)
        return {"frames": frames, "truncated": dropped > 0, "dropped_estimate": dropped, **self.attest(frames)}

    def accept_embedding(self, query: Query) -> None:
        if query.embedding is not None and len(query.embedding) != DIMENSIONS:
            raise Refusal("bad_request", f"the embedding has {len(query.embedding)} dimensions, not {DIMENSIONS}")

    def matches(self, query: Query, passage: Passage) -> bool:
        wanted_kind = not query.kinds or passage.kind in query.kinds
        return wanted_kind and (query.as_of is None or self.is_valid_at(passage, query.as_of))

    def is_valid_at(self, passage: Passage, as_of: str) -> bool:
        """The window includes its start and excludes its end."""
        has_begun = passage.valid_from is None or self.instant(passage.valid_from) <= self.instant(as_of)
        return has_begun and (passage.valid_to is None or self.instant(as_of) < self.instant(passage.valid_to))

    def instant(self, timestamp: str) -> tuple[str, Decimal]:
        """As text, `00.5Z` would sort before `00Z`."""
        return timestamp[:19], Decimal("0" + timestamp[19:-1])

    def rank(self, query: Query, passages: list[Passage]) -> list[tuple[float, Passage]]:
        """Anchored passages first; then by the share of the goal's words that each holds."""
        sought = words(f"{query.goal} {query.query_text or ''}")
        near = {bucket for bucket, weight in enumerate(query.embedding or []) if weight > 0}

        def score(passage: Passage) -> float:
            relevance = (len(sought & passage.words) + len(near and near & passage.buckets)) / (
                len(sought) + len(near) + 1
            )
            return round((relevance + self.is_anchored(query, passage)) / 2, 4)

        return sorted(((score(passage), passage) for passage in passages), key=lambda scored: -scored[0])

    def is_anchored(self, query: Query, passage: Passage) -> bool:
        return any(anchor == passage.uri or anchor in passage.links for anchor in query.anchors)

    def fit(self, query: Query, candidates: list[tuple[float, Passage]]) -> list[Json]:
        representation = self.choose_representation(query)
        frames: list[Json] = []
        remaining = query.max_tokens
        for score, passage in candidates:
            cost = self.cost(self.content(passage, representation))
            if len(frames) >= query.max_frames:
                break
            if cost <= remaining:
                frames.append(self.frame(passage, representation) | {"score": score})
                remaining -= cost
        return frames

    def choose_representation(self, query: Query) -> str:
        return next((one for one in query.representation_preferences if one in self.representations), "full")

    def content(self, passage: Passage, representation: str) -> str:
        """A compact frame holds the passage's first sentence."""
        return re.split(r"(?<=\.)\s", passage.text)[0] if representation == "compact" else passage.text

    def cost(self, content: str) -> int:
        return (len(content.encode()) + 3) // 4

    def frame(self, passage: Passage, representation: str) -> Json:
        content = self.content(passage, representation)
        first, last = passage.lines
        lines = f"L{first}" if first == last else f"L{first}-{last}"
        source_digest = digest(passage.text.encode())
        frame: Json = {
            "id": passage.id,
            "kind": passage.kind,
            "title": passage.title,
            "citation_label": f"{passage.title} ({lines})",
            "uri": passage.uri,
            "content": content,
            "content_digest": digest(content.encode()),
            "token_cost": self.cost(content),
            "valid_from": passage.valid_from,
            "valid_to": passage.valid_to,
            "provenance": [{"type": "file", "uri": passage.uri, "range": lines, "digest": source_digest}],
            "relations": [
                {"rel": "doc.documents", "target_uri": uri, "display_name": label}
                for uri, label in passage.links.items()
            ],
        }
        if representation == "compact":
            frame |= {
                "representation": "compact",
                "canonical_content_hash": source_digest,
                "content_ref": {"provider_id": self.name, "uri": f"passage:{passage.id}"},
                "transform": {"method": "first_sentence", "implementation": self.name, "version": "1"},
            }
        return {name: value for name, value in frame.items() if value not in (None, [])}

    def attest(self, frames: list[Json]) -> Json:
        return self.signer.attest(frames)

    async def verify(self, request: VerifyRequest) -> list[Json]:
        served = {passage.id: passage for passage in self.passages()}
        return [
            {"frame": held.model_dump(exclude_none=True), **self.verdict(held, served.get(held.frame_id))}
            for held in request.frames
        ]

    def verdict(self, held: FrameId, passage: Passage | None) -> Json:
        """Released hosts send their own alias as `provider_id`, so it is not compared: the digest settles it."""
        if held.content_digest is None:
            return {"status": "unknown"}
        if passage is None:
            return {"status": "gone"}
        current = [self.frame(passage, one).get("content_digest") for one in self.representations]
        if held.content_digest in current:
            return {"status": "valid"}
        return {"status": "stale", "replacement_digest": current[0]}
