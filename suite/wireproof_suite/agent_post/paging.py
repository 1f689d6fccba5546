"""Listings, a page at a time."""

from wireproof import Level, NotTested, Outcome
from wireproof.rawjson import text_at
from wireproof_suite.agent_post.access import items
from wireproof_suite.agent_post.capabilities import PAGING
from wireproof_suite.agent_post.fan_out import fan_out
from wireproof_suite.agent_post.judging import Refusal, expect, expect_refusals
from wireproof_suite.agent_post.reading import reading
from wireproof_suite.agent_post.scenes import Scene
from wireproof_suite.agent_post.strictness import misspeaking


def _pages(scene: Scene, order: str) -> list[list[str]]:
    found = [[scene.name_of(one.get("id")) for one in items([page], "messages")] for page in scene.all(order)]
    return found[:-1] if len(found) > 1 and not found[-1] else found


@PAGING.check(
    "paging-history", reading, needs=("delivery",), fix="Resume after the cursor's sequence, in the order asked."
)
async def paging_history(scene: Scene) -> str:
    """Pages of a history hold each message once, `limit` at a time, oldest or newest first.

    Reads a channel in two pages each way, and compares them with the whole.
    """
    whole, size = scene.names("history"), scene.facts["page"]
    for order, names in (("oldest", whole), ("newest", whole[::-1])):
        expected = [names[start : start + size] for start in range(0, len(names), size)][:3]
        expect(f"with limit {size} and order {order}, the pages hold", _pages(scene, order), expected, scene.all(order))
    return f"pages of {size} hold the whole history in both orders"


@PAGING.check(
    "paging-last-cursor", reading, needs=("paging-history",), level=Level.SHOULD, fix="Fetch one more than the limit."
)
async def paging_last_cursor(scene: Scene) -> str:
    """The last page has an empty `next_cursor`, even when it is full.

    Reads a channel in pages that divide it.
    """
    if len(scene.names("history")) > 3 * scene.facts["page"]:
        raise NotTested("the channel is longer than the pages that were read: raise the server's page_size")
    last = scene.all("oldest")[len(_pages(scene, "oldest")) - 1]
    expect("on the last page, next_cursor is", "set" if text_at(last.json, "next_cursor") else "empty", "empty", last)
    is_full = len(items([last], "messages")) == scene.facts["page"]
    return f"the last page, which is {'full' if is_full else 'not full'}, has an empty next_cursor"


@PAGING.check("paging-listings", fan_out, fix="Sort a listing by id, and resume after the cursor's.")
async def paging_listings(scene: Scene) -> str:
    """The channels and the directory are paged too, without a gap or a repeat.

    Reads the first two entries of each one at a time, and compares them with the whole listing.
    """
    for listing, member in (("channels", "channels"), ("directory", "agents")):
        whole, seen = [one.get("id") for one in items(scene.all(listing), member)], scene.all(f"{listing} by ones")
        if len(whole) < 2:
            raise NotTested(f"needs two entries in GET {listing}", exchange=scene[listing])
        places = {str(id): place for place, id in enumerate(whole, 1)}
        got = [[places.get(str(one.get("id"))) for one in items([page], member)] for page in seen]
        expect("with limit 1, the first two pages hold the whole listing's entries numbered", got, [[1], [2]], seen)
    return "both listings give their first two entries one at a time"


@PAGING.check("paging-validation", misspeaking, fix="Refuse a bad limit or cursor. Never clamp or ignore one.")
async def paging_validation(scene: Scene) -> Outcome:
    """A `limit` outside 1 to `page_size` is `invalid_limit`, and a made-up cursor is `invalid_cursor`.

    Lists channels with limit 0, with one more than `page_size`, and with the cursor `!!`.
    """
    refusals = dict.fromkeys(("a limit of 0", "a limit over page_size"), Refusal(400, "invalid_limit"))
    refusals["the cursor !!"] = Refusal(400, "invalid_cursor")
    return expect_refusals(scene.refused(refusals)).conclude("all three got their 400s")
