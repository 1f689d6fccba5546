"""Bases for the modes that change one member of what the honest provider sends."""

from typing import Any, ClassVar, override

from wireproof_misbehave.edits import edited
from wireproof_providers.cgp import DocumentProvider
from wireproof_providers.cgp.library import Passage
from wireproof_providers.cgp.provider import BUNDLED
from wireproof_providers.cgp.server import Json

READS_THE_FILES = ("--provenance-root", str(BUNDLED))


class EditsAck(DocumentProvider):
    ack: ClassVar[dict[str, Any]] = {}

    @override
    def describe(self) -> Json:
        return edited(super().describe(), self.ack)


class EditsFrames(DocumentProvider):
    """The edit comes before signing, so the attestations stay true to what is served."""

    edits: ClassVar[dict[str, Any]] = {}

    @override
    def frame(self, passage: Passage, representation: str) -> Json:
        return edited(super().frame(passage, representation), self.edits)


class EditsEvidence(DocumentProvider):
    evidence: ClassVar[dict[str, Any]] = {}

    @override
    def attest(self, frames: list[Json]) -> Json:
        return edited(super().attest(frames), self.evidence)
