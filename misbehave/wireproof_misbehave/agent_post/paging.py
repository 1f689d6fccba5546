"""Faults in paging."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, override

from wireproof import misbehaviour
from wireproof_providers.agent_post import AgentPost
from wireproof_providers.agent_post.refusals import Refusal
from wireproof_providers.agent_post.store import Json, Row


@misbehaviour(
    "cursor-repeats",
    trips={
        "paging-history": 'order oldest, the pages hold [["first", "second", "third"], ["third", "fourth", "fifth"]',
        "paging-listings": "entries numbered [[1], [1]], expected [[1], [2]] (GET /api/v1/channels)",
    },
)
class CursorRepeats(AgentPost):
    """Begins each page with the last entry of the one before."""

    @override
    def position(self, cursor: str, key: str) -> Any:
        last = super().position(cursor, key)
        return last - 1 if key == "sequence" else last[:-1]


@misbehaviour("cursor-on-last-page", warns={"paging-last-cursor": 'on the last page, next_cursor is "set"'})
class CursorOnLastPage(AgentPost):
    """Gives a cursor with every full page, even the last."""

    @override
    def page[Item: (Row, Json)](
        self, query: Mapping[str, str], items: Iterable[Item], key: str = "id", descending: bool = False
    ) -> tuple[list[Item], str]:
        found, _ = super().page(query, items, key, descending)
        return found, self.cursor(found[-1][key]) if len(found) == self.page_limit(query) else ""


@misbehaviour("clamp-limit", trips={"paging-validation": "a limit of 0 got 200, expected 400 invalid_limit"})
class ClampLimit(AgentPost):
    """Takes a bad limit for the largest."""

    @override
    def page_limit(self, query: Mapping[str, str]) -> int:
        with suppress(Refusal):
            return super().page_limit(query)
        return self.settings.page_size
