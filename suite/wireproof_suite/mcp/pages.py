"""Pagination, on all four lists."""

from wireproof import Concern, Level, NotApplicable, NotTested, Outcome, Violation, check, count, each, limits, show
from wireproof.rawjson import Json, encode
from wireproof_spec.mcp.names import INVALID_PARAMS
from wireproof_suite.mcp.era import Era, in_modern, per_era
from wireproof_suite.mcp.evidence import got, seen
from wireproof_suite.mcp.replies import Listing, identity
from wireproof_suite.mcp.spec import modern

_PAGINATION = modern("server/utilities/pagination")
COMPARISONS = 3  # a list may change at any time, but hardly between each of so many pairs of requests


async def paged(era: Era) -> dict[str, Listing]:
    """The lists that issued a cursor. There is at least one."""
    if listings := {method: one for method, one in (await era.served_listings()).items() if len(one.pages) > 1}:
        return listings
    raise NotApplicable("no list has a second page")


@check("page-terminates", spec=_PAGINATION, fix="Honour `cursor`, and leave `nextCursor` out of the last page.")
@per_era()
async def page_terminates(era: Era) -> Outcome:
    """Following `nextCursor` reaches the end of a list: a cursor does not give the same page and cursor again."""

    async def judge(method: str) -> str:
        listing = listings[method]
        last, cursor = listing.pages[-1], show(listing.pages[-1].sent["params"]["cursor"], 60)
        if listing.stopped == "loop":
            raise Violation(
                **seen(
                    f"{method} with the cursor {cursor} gave",
                    "a page and a cursor that it had given before",
                    "the next page",
                    last.exchange,
                )
            )
        if listing.stopped == "limit":
            raise NotTested(f"{method} goes on beyond Wireproof's limit of {limits.PAGES:,} pages")
        if last.required().has_error:
            raise Concern(**got(f"{method} with its own cursor {cursor}", last, "the next page"))
        return f"{method} ended after {count(len(listing.pages), 'page')}"

    listings = await paged(era)
    return (await each(listings, judge)).conclude()


@check(
    "page-cursor-type", spec=_PAGINATION, fix="Make `nextCursor` a string; on the last page leave it out, never null."
)
@per_era()
async def page_cursor_type(era: Era) -> str:
    """`nextCursor` is a string, or absent."""
    pages = [page for listing in (await era.served_listings()).values() for page in listing.pages]
    if not pages:
        raise NotApplicable("the server serves no list")
    for page in pages:
        if not isinstance(cursor := page.result.get("nextCursor", ""), str):
            raise Violation(
                **seen(
                    f"in {page.method}, nextCursor is", show(cursor, 60), "a string, or no such member", page.exchange
                )
            )
    return f"{count(len(pages), 'page')}, each with a string cursor or none"


def _overlap(listing: Listing) -> Json:
    earlier: set[bytes] = set()
    for page in listing.useful_pages:
        items = {encode(item): item for item in listing.items_of(page)}
        if repeated := [item for key, item in items.items() if key in earlier]:
            return repeated[0]
        earlier.update(items)
    return None


@check(
    "page-stable",
    spec=_PAGINATION,
    level=Level.SHOULD,
    needs=("page-terminates",),
    fix="Make a cursor name a fixed place in a list that has a fixed order.",
)
@per_era()
async def page_stable(era: Era) -> Outcome:
    """Pages do not overlap, and a cursor gives the same page when it is used again.

    Since data may change, each is tried again before it counts.
    """

    async def judge(method: str) -> str:
        listing = listings[method]
        if _overlap(listing) and (item := _overlap(again := await era.walk_again(method))):
            raise Violation(
                **seen(f"in {method}, {show(identity(item))} is on", "two pages", "one", again.pages[-1].exchange)
            )
        page = listing.pages[1]
        for _ in range(COMPARISONS - 1):
            before, page = page, await era.ask(method, {"cursor": listing.pages[1].sent["params"]["cursor"]})
            if page.has_result and [*map(identity, listing.items_of(page))] == [
                *map(identity, listing.items_of(before))
            ]:
                return f"{method}: a cursor gave the same page twice, and no pages overlap"
        raise Violation(
            **seen(
                f"{method} with a cursor that was used before gave",
                "another page" if page.has_result else page.describe(),
                "the same page",
                page.exchange,
            )
        )

    listings = await paged(era)
    return (await each(listings, judge)).conclude()


@check(
    "page-bad-cursor",
    spec=_PAGINATION,
    level=Level.SHOULD,
    needs=("page-terminates",),
    fix="Refuse a cursor that you did not issue with -32602.",
)
@per_era()
async def page_bad_cursor(era: Era) -> Outcome:
    """On a list that has pages, an invented cursor gets error -32602."""

    async def judge(method: str) -> str:
        reply = await era.ask_wrongly(method, {"cursor": f"!wireproof-{era.run.token(8)}"})
        if reply.lacks_code(INVALID_PARAMS):
            raise Violation(**got(f"{method} with an invented cursor", reply, "error -32602"))
        return f"{method} with an invented cursor got error -32602"

    return (await each(await paged(era), judge)).conclude()


@check(
    "modern-cache-scope",
    spec=modern("server/utilities/caching"),
    fix="Use one `cacheScope` for all the pages of a list.",
)
@in_modern
async def modern_cache_scope(era: Era) -> str:
    """All the pages of a list have the same `cacheScope`."""
    for method, listing in (listings := await paged(era)).items():
        scopes = [page.result.get("cacheScope") for page in listing.useful_pages]
        if "public" in scopes and "private" in scopes:
            raise Violation(
                **seen(f"the pages of {method} are", "both public and private", "one scope", listing.pages[-1].exchange)
            )
    return f"{count(len(listings), 'list')} with pages, each in one scope"
