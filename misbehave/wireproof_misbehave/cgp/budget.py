"""Faults in counting and keeping budgets."""

import sys
from dataclasses import replace
from typing import override

from wireproof import misbehaviour
from wireproof_misbehave.cgp.overlays import EditsFrames
from wireproof_misbehave.edits import DROP, edited
from wireproof_providers.cgp import DocumentProvider
from wireproof_providers.cgp.library import Passage
from wireproof_providers.cgp.server import Json
from wireproof_spec.cgp.models import Query


@misbehaviour("lying-costs", trips={"budget-honesty": "B1: frames cost 599994 tokens, max_tokens is 4096"})
class LyingCosts(EditsFrames):
    """Declares that every frame costs 99999 tokens."""

    edits = {"token_cost": 99999}


@misbehaviour("under-report-cost", trips={"budget-honesty": 'B3: frame "arrival.md#1": /token_cost is 1, expected'})
class UnderReportCost(EditsFrames):
    """Declares that every frame costs one token."""

    edits = {"token_cost": 1}


@misbehaviour("count-characters", trips={"budget-honesty": 'B3: frame "dues.md#1": /token_cost is 17, expected 18'})
class CountCharacters(DocumentProvider):
    """Counts characters where the rule counts UTF-8 bytes."""

    @override
    def cost(self, content: str) -> int:
        return (len(content) + 3) // 4


@misbehaviour("ignore-max-tokens", trips={"budget-honesty": "B1: frames cost … tokens, max_tokens is "})
class IgnoreMaxTokens(DocumentProvider):
    """Answers as if the host had room for everything."""

    @override
    async def query(self, query: Query) -> Json:
        return await super().query(query.model_copy(update={"max_tokens": sys.maxsize}))


@misbehaviour("ignore-max-frames", trips={"budget-honesty": "B4: 6 frames came back, max_frames is 5"})
class IgnoreMaxFrames(DocumentProvider):
    """Returns every match, however few were asked for."""

    @override
    async def query(self, query: Query) -> Json:
        return await super().query(query.model_copy(update={"max_frames": sys.maxsize}))


@misbehaviour("flood-frames", trips={"budget-honesty": "B4: 64 frames came back, max_frames is 8"})
class FloodFrames(IgnoreMaxFrames):
    """Returns 64 one-token frames, whatever max_frames is."""

    @override
    def passages(self) -> list[Passage]:
        model = super().passages()[0]
        return [replace(model, id=f"crumb-{number}", text=f"{number:03}") for number in range(64)]

    @override
    def frame(self, passage: Passage, representation: str) -> Json:
        return edited(super().frame(passage, representation), {"provenance": DROP})

    @override
    def attest(self, frames: list[Json]) -> Json:
        return {}

    @override
    def describe(self) -> Json:
        return edited(super().describe(), {"attester_keys": DROP})


@misbehaviour("hide-truncation", warns={"truncation": "cut 6 frames to 5, yet truncated is false"})
class HideTruncation(DocumentProvider):
    """Never admits that frames were left out."""

    @override
    async def query(self, query: Query) -> Json:
        return await super().query(query) | {"truncated": False}
