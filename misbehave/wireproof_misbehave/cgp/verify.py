"""Faults in revalidating frames."""

from typing import override

from wireproof import misbehaviour
from wireproof_providers.cgp import DocumentProvider
from wireproof_providers.cgp.library import Passage
from wireproof_providers.cgp.server import Json, Refusal
from wireproof_spec.cgp.models import FrameId, VerifyRequest


@misbehaviour(
    "rubber-stamp-verify",
    trips={"verify-honesty": '9: with a digest with text appended, frame "arrival.md#1" is "valid", expected stale'},
)
class RubberStampVerify(DocumentProvider):
    """Calls every identity valid."""

    @override
    def verdict(self, held: FrameId, passage: Passage | None) -> Json:
        return {"status": "valid"}


@misbehaviour(
    "hollow-verify",
    trips={"verify-honesty": '9: with the digest just served, frame "arrival.md#1" is "unknown", expected valid'},
)
class HollowVerify(DocumentProvider):
    """Declares verify, but never knows."""

    @override
    def verdict(self, held: FrameId, passage: Passage | None) -> Json:
        return {"status": "unknown"}


@misbehaviour(
    "verify-by-grammar", trips={"verify-honesty": '9: with another well-formed digest, frame "arrival.md#1" is "valid"'}
)
class VerifyByGrammar(DocumentProvider):
    """Calls any digest of the right length valid."""

    @override
    def verdict(self, held: FrameId, passage: Passage | None) -> Json:
        return {"status": "valid" if len(held.content_digest or "") == 71 else "stale"}


@misbehaviour("valid-for-unknown-frame", trips={"verify-honesty": "9: with a frame id that was never served"})
class ValidForUnknownFrame(DocumentProvider):
    """Vouches for frames that it does not have."""

    @override
    def verdict(self, held: FrameId, passage: Passage | None) -> Json:
        return super().verdict(held, passage) if passage else {"status": "valid"}


@misbehaviour(
    "verify-unimplemented",
    trips={"verify-honesty": "V2: verify with the digest just served should get a verified envelope"},
)
class VerifyUnimplemented(DocumentProvider):
    """Declares verify, and answers it with an error."""

    @override
    async def verify(self, request: VerifyRequest) -> list[Json]:
        raise Refusal("internal", "not implemented")


@misbehaviour("reject-foreign-batch", trips={"verify-batch": "V5: beside another provider's identity"})
class RejectForeignBatch(DocumentProvider):
    """Refuses a whole batch over one identity that is not its own."""

    @override
    async def verify(self, request: VerifyRequest) -> list[Json]:
        if any(held.provider_id != self.name for held in request.frames):
            raise Refusal("bad_request", "not my frame")
        return await super().verify(request)


@misbehaviour(
    "verify-leaks-body",
    trips={"verify-batch": "V4: the verified reply carries a frame body at /response/verdicts/0/content"},
)
class VerifyLeaksBody(DocumentProvider):
    """Sends the frame's content with its verdict."""

    @override
    def verdict(self, held: FrameId, passage: Passage | None) -> Json:
        return super().verdict(held, passage) | ({"content": passage.text} if passage else {})


@misbehaviour("wrong-replacement-digest", warns={"verify-batch": 'V4: replacement_digest is "sha256:'})
class WrongReplacementDigest(DocumentProvider):
    """Offers the stale digest as its own replacement."""

    @override
    def verdict(self, held: FrameId, passage: Passage | None) -> Json:
        verdict = super().verdict(held, passage)
        return verdict | {"replacement_digest": held.content_digest} if verdict["status"] == "stale" else verdict


@misbehaviour("reject-empty-batch", warns={"verify-batch": "V2: an empty batch should get a verified envelope"})
class RejectEmptyBatch(DocumentProvider):
    """Refuses to verify nothing."""

    @override
    async def verify(self, request: VerifyRequest) -> list[Json]:
        if not request.frames:
            raise Refusal("bad_request", "no frames")
        return await super().verify(request)
