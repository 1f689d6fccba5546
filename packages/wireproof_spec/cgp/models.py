"""What a host sends, as a provider reads it. Unknown members are ignored (U1); types are not coerced."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

VERSION = "contextgraph/1.0"

U32 = Annotated[int, Field(ge=0, le=2**32 - 1)]
NonEmpty = Annotated[str, Field(min_length=1)]
Timestamp = Annotated[str, Field(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?Z$")]


class WireModel(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True)


class Handshake(WireModel):
    protocol_version: str


class Query(WireModel):
    goal: NonEmpty
    max_frames: U32
    max_tokens: U32
    query_text: str | None = None
    embedding: list[float] | None = None
    kinds: list[str] = []
    anchors: list[str] = []
    as_of: Timestamp | None = None
    representation_preferences: list[str] = []


class FrameId(WireModel):
    provider_id: NonEmpty
    frame_id: NonEmpty
    content_digest: str | None = None


class VerifyRequest(WireModel):
    frames: list[FrameId]
