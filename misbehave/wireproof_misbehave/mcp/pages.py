"""Faults in pagination."""

from collections.abc import Sequence
from dataclasses import replace
from typing import override

from wireproof import misbehaviour, variant
from wireproof_misbehave.mcp.overlays import EditsResult, Legacy, Modern, Paged
from wireproof_providers.mcp.server import Json, Request, Tool


@misbehaviour(
    "cursor-loop",
    trips={"page-terminates": 'tools/list with the cursor "from-1" gave a page and a cursor that it had given before'},
)
class CursorLoop(Paged, Legacy):
    """Ignores the cursor, so that every page is the first."""

    @override
    def page_start(self, request: Request, total: int) -> int:
        return 0


@misbehaviour("empty-cursor-loop", trips={"page-terminates": 'with the cursor "" gave a page'})
class EmptyCursorLoop(Legacy):
    """Ends each list with an empty cursor, and takes that for none."""

    @override
    def page_start(self, request: Request, total: int) -> int:
        return 0

    @override
    def page(self, request: Request, items: Sequence[Json]) -> Json:
        return super().page(request, items) | {"nextCursor": ""}


@misbehaviour(
    "refuse-own-cursor",
    warns={"page-terminates": 'with its own cursor "from-1" got error -32602', "page-stable": "gave error -32602"},
)
class RefuseOwnCursor(Paged, Legacy):
    """Refuses the cursors that it issues."""

    @override
    def page_start(self, request: Request, total: int) -> int:
        return super().page_start(request, 0)


@misbehaviour("null-cursor", trips={"page-cursor-type": "in tools/list, nextCursor is null"})
class NullCursor(EditsResult):
    """Ends a list with a null cursor."""

    method, edits = "tools/list", {"nextCursor": None}


@misbehaviour("int-cursor", trips={"page-cursor-type": "nextCursor is 2"})
class IntCursor(EditsResult, Legacy):
    """Uses a number as a cursor."""

    method, edits = "prompts/list", {"nextCursor": 2}


@misbehaviour("overlapping-pages", warns={"page-stable": '"high_water" is on two pages'})
class OverlappingPages(Paged, Legacy):
    """Begins every page with the list's first item."""

    @override
    async def list_tools(self, request: Request) -> Json:
        page = await super().list_tools(request)
        first = [self.describe_tool(self.own_tools[0])] if "cursor" in request.params else []
        return page | {"tools": first + page["tools"]}


@misbehaviour("ignore-cursor", warns={"page-bad-cursor": "with an invented cursor got a result"})
class IgnoreCursor(Paged):
    """Takes a cursor that it does not know for the start of the list."""

    @override
    def page_start(self, request: Request, total: int) -> int:
        return super().page_start(request, total) if "from-" in request.params.get("cursor", "") else 0


@misbehaviour("empty-cursor", warns={"port-empty-cursor": 'nextCursor is ""'})
class EmptyCursor(Paged, Legacy):
    """Uses the empty string as the cursor of its second page."""

    @override
    def page_start(self, request: Request, total: int) -> int:
        return 1 if request.params.get("cursor") == "" else super().page_start(request, total)

    @override
    def page(self, request: Request, items: Sequence[Json]) -> Json:
        page = super().page(request, items)
        return page | {"nextCursor": ""} if page.get("nextCursor") == "from-1" else page


@misbehaviour("mixed-scope", trips={"modern-cache-scope": "the pages of tools/list are both public and private"})
class MixedScope(Paged, Modern):
    """Makes only the first page of a list public."""

    @override
    def page(self, request: Request, items: Sequence[Json]) -> Json:
        return super().page(request, items) | {"cacheScope": "private" if "cursor" in request.params else "public"}


class Restless(Modern):
    lists = 0

    @override
    async def list_tools(self, request: Request) -> Json:
        self.lists += 1
        return await super().list_tools(request)


@misbehaviour("per-connection-tools", trips={"modern-list-invariant": "tools/list differs every time"})
class PerConnectionTools(Restless):
    """Has a tool whose name changes with every listing."""

    @override
    def tools(self, request: Request) -> Sequence[Tool]:
        return [*self.own_tools, replace(self.own_tools[1], name=f"survey_{self.lists}")]


@misbehaviour("shuffle-tools", warns={"modern-list-order": "a new order every time"})
class ShuffleTools(Restless):
    """Lists its tools in a new order each time."""

    @override
    def tools(self, request: Request) -> Sequence[Tool]:
        return self.own_tools[:: 1 if self.lists % 2 else -1]


@variant("growing-list")
class GrowingList(Restless):
    """Gains a tool soon after it starts."""

    @override
    def tools(self, request: Request) -> Sequence[Tool]:
        return self.own_tools[: 2 if self.lists < 3 else 3]


@variant("short-pages")
class ShortPages(Paged):
    """Serves every list one item to a page."""
