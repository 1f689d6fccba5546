"""Bases for the modes that change one member of what the honest provider sends."""

from typing import Any, ClassVar

from typing_extensions import override

from wireproof_providers.cgp import DocumentProvider
from wireproof_providers.cgp.library import Passage
from wireproof_providers.cgp.provider import BUNDLED
from wireproof_providers.cgp.server import Json

DROP = object()
READS_THE_FILES = ("--provenance-root", str(BUNDLED))


def edited(document: Json, edits: dict[str, Any]) -> Json:
    """Set or DROP the members at paths such as `provider/name`, wherever the parent exists."""
    for path, value in edits.items():
        *parents, last = path.split("/")
        parent: Any = document
        for step in parents:
            parent = parent[int(step)] if isinstance(parent, list) and parent else parent and parent.get(step)
        if parent and value is DROP:
            parent.pop(last, None)
        elif parent:
            parent[last] = value
    return document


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


class Crash(Exception):
    """Ends a stdio provider with status 1; over HTTP it is a bare 500."""
