"""One reader's inbox: delivery, looking, and claiming."""

from collections import Counter
from dataclasses import replace

from wireproof import NotTested, Outcome, gather
from wireproof.rawjson import is_integer
from wireproof_suite.agent_post.access import WRITER, Room, items, pages
from wireproof_suite.agent_post.capabilities import LEASES, MESSAGES
from wireproof_suite.agent_post.judging import Refusal, expect, expect_refusals, picked
from wireproof_suite.agent_post.scenes import Scene, scenario

SENT = ["first", "second", "third", "fourth", "fifth"]
RACERS = 12
_AWKWARD = " e\u0301 \U0001f4ee\t<&>\r\n"  # trimming, normalising or escaping would change it


@scenario
async def reading(scene: Scene) -> None:
    scene.requires(message_count=7, claim_batch=2)
    scene.facts["room"] = room = await scene.room(WRITER, "reader")
    await scene.send(room, "first", file=scene.sample_file())
    await scene.send(room, "second", body=scene.body("second") + _AWKWARD)
    for name in SENT[2:]:
        await scene.send(room, name)
    await scene.send(room, "answer", by=room.reader)
    await _look(scene, room)
    await _claim(scene, room)
    await _acknowledge(scene, room)


async def _look(scene: Scene, room: Room) -> None:
    await scene.together({"counts": scene.inbox(room), "sender's counts": scene.inbox(room, room.sender)})
    scene["history"] = await scene.history(room)
    half = min(-(-len(scene.messages("history")) // 2), scene.setting("page_size")) or 1
    scene.facts["page"] = half
    await scene.together(
        {
            order: pages(room.reader, "channels/{}/messages", room.channel_id, most=3, limit=half, order=order)
            for order in ("oldest", "newest")
        }
    )
    if "first" in scene.names("history") and scene.message("history", "first").get("attachment"):
        scene["download"] = await scene.download(room.reader, scene.message("history", "first"))
    scene["counts after looking"] = await scene.inbox(room)


async def _claim(scene: Scene, room: Room) -> None:
    scene["default claim"] = await scene.claim(room)
    scene["newest claim"] = await scene.claim(room, limit=2, order="newest")
    scene["counts after claiming"] = await scene.inbox(room)
    scene["race"] = await gather(*(scene.claim(room, burst=True) for _ in range(RACERS)))
    await scene.together(
        {
            "a claim with limit 0": scene.claim(room, limit=0),
            "a claim over claim_batch": scene.claim(room, limit=scene.setting("claim_batch") + 1),
            "a claim with an unknown order": scene.claim(room, order="sideways"),
        }
    )
    await scene.send(room, "unclaimed")
    other_kind = "private" if room.group_id else "group"
    await scene.together(
        {
            "the inbox, filtered by another kind,": scene.inbox(room, kind=other_kind),
            "the inbox, filtered by another channel,": scene.inbox(room, channel_id=scene.nobody),
        }
    )
    scene["a claim filtered by another kind"] = await scene.claim(room, kind=other_kind)
    scene["a claim filtered by another channel"] = await scene.claim(room, channel_id=scene.nobody, order="newest")


async def _acknowledge(scene: Scene, room: Room) -> None:
    twice, good, target = (scene.lease(room, name) for name in ("first", "fifth", "fourth"))
    scene["two ACKs"] = await gather(scene.ack(twice, burst=True), scene.ack(twice, burst=True))
    scene["the sender's ACK"] = await scene.ack(replace(target, agent=room.sender))
    scene.requires(claim_batch=6)
    scene.facts["batch"] = batch = {
        "a made-up token": replace(target, token="made-up"),
        "an unknown message": replace(good, message_id=scene.nobody),
        "the current token": good,
        "another message's token": replace(target, token=twice.token),
        "an empty token for a message never claimed": replace(target, message_id=scene.ids["unclaimed"], token=""),
        "a made-up token for a read message": replace(twice, token="made-up"),
    }
    scene["batch"] = await scene.ack(*batch.values())
    too_many = [replace(good, message_id=scene.nobody)] * min(scene.setting("claim_batch") + 1, 1001)
    await scene.together(
        {
            "counts after ACKs": scene.inbox(room),
            "an empty batch": room.reader.post("inbox/ack", acks=[]),
            "a batch over claim_batch": scene.ack(*too_many),
        }
    )


@MESSAGES.check("delivery", reading, core=True, fix="Store the body as sent, and deliver it to the recipient alone.")
async def delivery(scene: Scene) -> str:
    """A message reaches its recipient's inbox and the channel's history unchanged, and not its sender's inbox.

    Sends five messages one way and one back, then reads both inboxes and the history.
    """
    names, history, room = [*SENT, "answer"], scene.all("history"), scene.facts["room"]
    expect("after six sends the history holds", scene.names("history", names), names, history)
    for name in names:
        body, sender = (
            scene.body(name) + _AWKWARD * (name == "second"),
            room.reader if name == "answer" else room.sender,
        )
        sent = {"body": body, "sender_id": sender.id, "channel_id": room.channel_id}
        expect(f"the {name} message has", picked(scene.message("history", name), sent), sent, history)
    for step, who, unread in (
        ("counts", "received five and sent one", 5),
        ("sender's counts", "sent five and received one", 1),
    ):
        expect(f"an agent that {who} has an unread count of", scene.counts(step)["unread"], unread, scene[step])
    return "six messages arrived unchanged and in order, each unread for its recipient only"


@MESSAGES.check("sequence", reading, needs=("delivery",), fix="Number messages from one rising counter.")
async def sequence(scene: Scene) -> str:
    """`sequence` rises within a channel. It may leave gaps.

    Compares the numbers of six messages that were sent one after another.
    """
    numbers = [scene.message("history", name).get("sequence") for name in [*SENT, "answer"]]
    got = "rising" if numbers == sorted(set(filter(is_integer, numbers))) else numbers
    expect("messages sent one after another have the sequences", got, "rising", scene.all("history"))
    return "six messages have rising sequences"


@LEASES.check("looking-reserves-nothing", reading, needs=("delivery",), fix="Change a delivery only in claim and ack.")
async def looking_reserves_nothing(scene: Scene) -> str:
    """The inbox, the history and a download neither claim nor acknowledge (REQ-25, REQ-32).

    Reads the counts, the history and a file, and then the counts again.
    """
    step, untouched = "counts after looking", {"unread": 5, "claimable": 5, "leased": 0}
    expect("REQ-25: after only looking at five messages, the inbox counts", scene.counts(step), untouched, scene[step])
    return "five messages stayed claimable"


@LEASES.check("claim-order", reading, needs=("looking-reserves-nothing",), fix="Sort by sequence, then take `limit`.")
async def claim_order(scene: Scene) -> str:
    """A claim takes up to `limit` messages, by default one, from the oldest unless it asks for the newest (REQ-26).

    Of five messages, claims with no options and then the newest two.
    """
    for step, what, expected in (
        ("default claim", "with no limit or order", ["first"]),
        ("newest claim", "of the newest two", ["fifth", "fourth"]),
    ):
        expect(f"REQ-26: of five messages, a claim {what} gives", scene.names(step), expected, scene[step])
    return "the oldest by default, and the newest two on request"


@LEASES.check(
    "claim-counts", reading, needs=("claim-order",), fix="Keep a claimed message unread, and count it leased."
)
async def claim_counts(scene: Scene) -> str:
    """A claim moves a message from `claimable` to `leased`. It stays unread until an ACK (REQ-29).

    Claims three of five messages, and reads the inbox's totals and its entry for the channel.
    """
    step, expected = "counts after claiming", {"unread": 5, "claimable": 2, "leased": 3}
    for counts in [scene.counts(step), *(items(scene.all(step), "channels") or [{}])]:
        expect("with three of five messages claimed, the inbox counts", picked(counts, expected), expected, scene[step])
    return "three of five are leased, and all are unread"


@LEASES.check("claim-exclusive", reading, needs=("claim-counts",), fix="Choose and lease messages in one transaction.")
async def claim_exclusive(scene: Scene) -> str:
    """A message under a live lease goes to no other claim, however many come at once (REQ-27).

    With three of five messages leased, sends a dozen claims together.
    """
    times = Counter(name for step in ("default claim", "newest claim", "race") for name in scene.names(step))
    repeated = sorted(name for name, number in times.items() if number > 1)
    cited = [one for one in scene.all("race") if items([one], "messages")]
    expect(f"REQ-27: {RACERS} simultaneous claims gave out, more than once, the messages", repeated, [], cited)
    if not cited:
        raise NotTested("none of the simultaneous claims got a message", exchange=scene.all("race"))
    return f"{RACERS} simultaneous claims gave out {len(scene.names('race'))} messages, each once"


@LEASES.check("inbox-filters", reading, needs=("claim-exclusive",), fix="Apply `kind` and `channel_id` to both routes.")
async def inbox_filters(scene: Scene) -> str:
    """The inbox and a claim keep to the kind and the channel that they name (REQ-31).

    With a message waiting, asks for the other kind of channel, and for a channel that does not exist.
    """
    for other in ("kind", "channel"):
        look, claim = f"the inbox, filtered by another {other},", f"a claim filtered by another {other}"
        for step, found in ((look, scene.counts(look)["unread"]), (claim, len(scene.names(claim)))):
            expect(f"REQ-31: {step} finds a message count of", found, 0, scene[step])
    return "neither finds a message outside its filter"


@LEASES.check("claim-validation", reading, fix="Refuse a limit outside 1 to claim_batch, and an unknown order.")
async def claim_validation(scene: Scene) -> Outcome:
    """A claim with a bad `limit` or `order` is 400 `invalid_claim`. It is never adjusted.

    Claims 0, one more than `claim_batch`, and in an unknown order.
    """
    steps = ("a claim with limit 0", "a claim over claim_batch", "a claim with an unknown order")
    return expect_refusals(scene.refused(dict.fromkeys(steps, Refusal(400, "invalid_claim")))).conclude("all got 400")
