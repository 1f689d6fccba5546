"""An inbox that spans channels. Only an agent that the run made may be claimed from without a filter."""

from wireproof import gather
from wireproof_suite.agent_post.access import HUB, STRANGER, items
from wireproof_suite.agent_post.capabilities import LEASES
from wireproof_suite.agent_post.judging import expect
from wireproof_suite.agent_post.scenes import BODY_CODEPOINTS, Scene, scenario

_SENT = ["first from one", "first from another", "second from one"]


@scenario
async def merging(scene: Scene) -> None:
    admin = scene.session.admin
    scene.requires(message_count=2, claim_batch=3, body_codepoints=BODY_CODEPOINTS)
    one, other = await gather(admin.room(HUB, scene.title), admin.room(STRANGER, scene.title))
    for room, name in zip((one, other, one), _SENT, strict=True):
        await scene.send(room, name)
    scene["inbox"] = await one.reader.get("inbox", limit=1)
    scene["claim"] = await one.reader.post("inbox/claim", limit=3)


@LEASES.check(
    "inbox-whole", merging, needs=("claim-order",), fix="Count and claim across channels; page only `channels`."
)
async def inbox_whole(scene: Scene) -> str:
    """Without a filter there is one inbox: its totals span every channel, and a claim goes by sequence (REQ-31).

    Sends to one agent in two channels by turns; reads one page of its inbox, and claims everything.
    """
    seen = scene.all("inbox", "claim")
    got = {"unread": scene.counts("inbox")["unread"], "channels": len(items(seen[:1], "channels"))}
    expected = {"unread": 3, "channels": 1, "claim": _SENT}
    what = "REQ-31: for three messages in two channels, an inbox with limit 1 and a claim give"
    expect(what, got | {"claim": scene.names("claim")}, expected, seen)
    return "the totals span both channels, and the claim interleaves them"
