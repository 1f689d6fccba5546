"""A modern list is the same for every connection, and keeps its order."""

from collections.abc import Callable

from wireproof import Level, NotApplicable, NotTested, Outcome, Violation, check, each, probe, show
from wireproof_suite.mcp.era import FEATURES, Era, in_modern
from wireproof_suite.mcp.evidence import seen
from wireproof_suite.mcp.pages import COMPARISONS
from wireproof_suite.mcp.replies import Listing
from wireproof_suite.mcp.spec import modern


@probe
async def walked(era: Era, method: str, number: int) -> Listing:
    listing = await (era.walk_again(method) if number else era.listing(method))
    if listing.stopped:
        raise NotTested(f"{method} could not be read to its end; see page-terminates")
    return listing


async def restless(era: Era, method: str, view: Callable[[list[str]], object]) -> tuple[Listing, Listing] | None:
    """The last two listings, if each one looked different from the one before."""
    after = await walked(era, method, 0)
    for number in range(1, COMPARISONS + 1):
        before, after = after, await walked(era, method, number)
        if view(before.identities) == view(after.identities):
            return None
    return before, after


@check(
    "modern-list-invariant",
    spec=modern("server/tools"),
    fix="Let a list depend on the caller's credentials only, never on the connection or on earlier requests.",
)
@in_modern
async def modern_list_invariant(era: Era) -> Outcome:
    """A list does not vary by connection, or as a side effect of other requests.

    Lists again; it counts only if four listings in a row each differ from the last.
    """

    async def judge(feature: str) -> str:
        if listings := await restless(era, f"{feature}/list", set):
            before, after = (set(listing.identities) for listing in listings)
            if feature == "resources":
                raise NotTested("resources/list changes all the time, as live data may")
            observed = f"{show(sorted(before ^ after)[:3])} came or went"
            raise Violation(
                **seen(f"{feature}/list differs every time:", observed, "the same set", listings[1].pages[0].exchange)
            )
        return "the same twice running"

    declared = list(filter(era.declares, FEATURES))
    if not declared:
        raise NotApplicable("the server declares no tools, resources or prompts")
    return (await each(declared, judge)).conclude(f"the same twice running: {', '.join(declared)}", any_pass=True)


@check(
    "modern-list-order",
    spec=modern("server/tools"),
    level=Level.SHOULD,
    needs=("modern-list-invariant",),
    fix="List tools in a fixed order, so that clients and prompt caches can reuse the list.",
)
@in_modern
async def modern_list_order(era: Era) -> str:
    """`tools/list` keeps its order. It need not be sorted."""
    await era.items("tools/list")
    if listings := await restless(era, "tools/list", list):
        raise Violation(
            **seen("tools/list has", "a new order every time", "the same order", listings[1].pages[0].exchange)
        )
    return "the same order twice running"
