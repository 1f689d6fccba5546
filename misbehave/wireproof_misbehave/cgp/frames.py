"""Faults in single frames."""

from dataclasses import replace
from typing import override

import anyio

from wireproof import Verdict, misbehaviour
from wireproof_misbehave.cgp.overlays import READS_THE_FILES, EditsFrames
from wireproof_misbehave.edits import DROP, Crash, edited
from wireproof_providers.cgp import DocumentProvider
from wireproof_providers.cgp.library import Passage
from wireproof_providers.cgp.server import Json
from wireproof_spec.cgp.models import Query
from wireproof_spec.cgp.ranges import digest


@misbehaviour("bad-score", trips={"frame-validity": 'F1: frame "arrival.md#1": /score is 1.5'})
class BadScore(DocumentProvider):
    """Scores every frame 1.5."""

    @override
    def fit(self, query: Query, candidates: list[tuple[float, Passage]]) -> list[Json]:
        return [frame | {"score": 1.5} for frame in super().fit(query, candidates)]


@misbehaviour("empty-title", trips={"frame-validity": 'F2: frame "arrival.md#1": /title is ""'})
class EmptyTitle(EditsFrames):
    """Leaves titles empty."""

    edits = {"title": ""}


@misbehaviour("empty-citation", trips={"frame-validity": 'F3: frame "arrival.md#1": /citation_label is ""'})
class EmptyCitation(EditsFrames):
    """Leaves citation labels empty."""

    edits = {"citation_label": ""}


@misbehaviour("bad-timestamp", trips={"frame-validity": 'F4: frame "arrival.md#1": /valid_from is "last Tuesday"'})
class BadTimestamp(EditsFrames):
    """Writes prose where a timestamp belongs."""

    edits = {"valid_from": "last Tuesday"}


@misbehaviour(
    "malformed-digest", trips={"frame-validity": 'F5: frame "arrival.md#1": /provenance/0/digest is "sha256:abc"'}
)
class MalformedDigest(EditsFrames):
    """Cites files with a digest that is too short."""

    edits = {"provenance/0/digest": "sha256:abc"}


@misbehaviour(
    "malformed-content-digest",
    trips={"frame-validity": 'D1: frame "arrival.md#1": /content_digest is "v1-full-arrival.md#1"'},
)
class MalformedContentDigest(DocumentProvider):
    """Uses a revision label as the content digest."""

    @override
    def frame(self, passage: Passage, representation: str) -> Json:
        return super().frame(passage, representation) | {"content_digest": f"v1-{representation}-{passage.id}"}


@misbehaviour(
    "unrecognised-range", trips={"frame-validity": 'F17: frame "arrival.md#1": /provenance/0/range is "1-40"'}
)
class UnrecognisedRange(EditsFrames):
    """Spells a line range without its L."""

    edits = {"provenance/0/range": "1-40"}


@misbehaviour("lying-representation", trips={"frame-validity": 'P3: frame "arrival.md#1": /content_ref is absent'})
class LyingRepresentation(EditsFrames):
    """Calls a frame with inline content a reference."""

    edits = {"representation": "reference"}


@misbehaviour("full-with-ref", trips={"frame-validity": 'P1: frame "arrival.md#1": /content_ref is {'})
class FullWithRef(EditsFrames):
    """Adds a content_ref to full frames."""

    edits = {"content_ref": {"provider_id": DocumentProvider.name, "uri": "passage:any"}}


@misbehaviour("broken-compact", trips={"frame-validity": 'P2: frame "arrival.md#1": /transform is absent'})
class BrokenCompact(EditsFrames):
    """Does not say how a compact frame was made."""

    edits = {"transform": DROP}


@misbehaviour("bad-source-hash", warns={"frame-validity": '/canonical_content_hash is "crc32:1f"'})
class BadSourceHash(DocumentProvider):
    """Identifies a compact frame's source by a checksum."""

    @override
    def frame(self, passage: Passage, representation: str) -> Json:
        frame = super().frame(passage, representation)
        return frame | {"canonical_content_hash": "crc32:1f"} if representation == "compact" else frame


@misbehaviour(
    "unlabelled-relation", trips={"frame-validity": 'G1: frame "arrival.md#1": /relations/0/display_name is absent'}
)
class UnlabelledRelation(EditsFrames):
    """Gives relations no label."""

    edits = {"relations/0/display_name": DROP}


@misbehaviour(
    "empty-relation-target", trips={"frame-validity": 'G2: frame "arrival.md#1": /relations/0/target_uri is ""'}
)
class EmptyRelationTarget(DocumentProvider):
    """Adds a relation that has no target."""

    @override
    def passages(self) -> list[Passage]:
        return [replace(passage, links={"": "See also", **passage.links}) for passage in super().passages()]


@misbehaviour("empty-frame-id", trips={"frame-validity": '/id is "", expected at least 1 character'})
class EmptyFrameId(EditsFrames):
    """Gives frames no id."""

    edits = {"id": ""}


@misbehaviour("bad-frame-when-filtered", trips={"frame-validity": 'F2: frame "depth.sql#1": /title is ""'})
class BadFrameWhenFiltered(DocumentProvider):
    """Loses the titles, but only on the code path that filters by kind."""

    @override
    def fit(self, query: Query, candidates: list[tuple[float, Passage]]) -> list[Json]:
        return [frame | {"title": ""} if query.kinds else frame for frame in super().fit(query, candidates)]


@misbehaviour("crash-on-query", trips={"frame-validity": "5: a valid query should get frames; got: "})
class CrashOnQuery(DocumentProvider):
    """Dies on any query."""

    @override
    async def query(self, query: Query) -> Json:
        raise Crash("the index is not loaded")


@misbehaviour("hang-on-query", trips={"frame-validity": "5: a valid query should get frames; got: no answer within"})
class HangOnQuery(DocumentProvider):
    """Never answers a query."""

    @override
    async def query(self, query: Query) -> Json:
        await anyio.sleep_forever()
        return {}


@misbehaviour("always-empty", untested={"frame-validity": "pass --query"}, verdict=Verdict.UNTESTED)
class AlwaysEmpty(DocumentProvider):
    """Has nothing to say to any query, so that no frame rule could ever fail."""

    @override
    def passages(self) -> list[Passage]:
        return []


@misbehaviour(
    "same-digest-new-content",
    trips={"frame-identity": 'D2: frame "depth.sql#1" came with two contents'},
    warns={"content-digest": "its content hashes to"},
)
class SameDigestNewContent(DocumentProvider):
    """Changes a frame's content under an unchanged digest."""

    @override
    def fit(self, query: Query, candidates: list[tuple[float, Passage]]) -> list[Json]:
        frames = super().fit(query, candidates)
        return [frame | {"content": frame["content"].swapcase()} if query.kinds else frame for frame in frames]


@misbehaviour("repeat-frame", warns={"frame-identity": 'one answer holds frame "arrival.md#1" twice'})
class RepeatFrame(DocumentProvider):
    """Serves one passage twice in an answer."""

    @override
    def passages(self) -> list[Passage]:
        passages = super().passages()
        return [*passages, passages[0]]

    @override
    def attest(self, frames: list[Json]) -> Json:
        return {"result_attestation": super().attest(frames)["result_attestation"]}


@misbehaviour("wrong-content-digest", warns={"content-digest": '6.3: frame "arrival.md#1" declares the content_digest'})
class WrongContentDigest(DocumentProvider):
    """Hashes the frame's name instead of its content."""

    @override
    def frame(self, passage: Passage, representation: str) -> Json:
        return super().frame(passage, representation) | {
            "content_digest": digest(f"{passage.id}{representation}".encode())
        }


@misbehaviour(
    "stale-digest",
    trips={"provenance-fixture-consistency": "arrival.md…but those bytes hash to sha256:"},
    needs=READS_THE_FILES,
)
class StaleDigest(DocumentProvider):
    """Cites files with a digest whose last digit is wrong."""

    @override
    def frame(self, passage: Passage, representation: str) -> Json:
        frame = super().frame(passage, representation)
        cited = frame["provenance"][0]["digest"]
        return edited(frame, {"provenance/0/digest": cited[:-1] + ("1" if cited[-1] == "0" else "0")})


@misbehaviour(
    "phantom-file",
    warns={"provenance-fixture-consistency": "which does not exist, though other cited files do"},
    needs=READS_THE_FILES,
)
class PhantomFile(DocumentProvider):
    """Cites a file that is not there."""

    @override
    def frame(self, passage: Passage, representation: str) -> Json:
        frame = super().frame(passage, representation)
        return edited(frame, {"provenance/0/uri": passage.uri + ".bak"}) if passage.kind == "snippet" else frame


@misbehaviour(
    "range-past-eof",
    warns={"provenance-fixture-consistency": "L900-910, but the file has only 8 lines"},
    needs=READS_THE_FILES,
)
class RangePastEof(EditsFrames):
    """Cites lines beyond the end of the file."""

    edits = {"provenance/0/range": "L900-910"}


@misbehaviour("bare-vendor-relation", warns={"vendor-names": 'U3: the relation "mentions"'})
class BareVendorRelation(EditsFrames):
    """Invents a relation name without a vendor prefix."""

    edits = {"relations/0/rel": "mentions"}
