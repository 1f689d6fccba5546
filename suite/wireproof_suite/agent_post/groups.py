"""A group's life: invitation, joining, sending and leaving."""

from dataclasses import replace

from wireproof import Outcome, gather
from wireproof.rawjson import dig, object_at
from wireproof.wire.exchange import succeeded
from wireproof_suite.agent_post.access import HUB, STRANGER, Room, items, pages
from wireproof_suite.agent_post.api import Agent
from wireproof_suite.agent_post.capabilities import DEDUPLICATION, GROUPS
from wireproof_suite.agent_post.deduplication import status_of
from wireproof_suite.agent_post.fan_out import NO_FILE, NOT_A_MEMBER
from wireproof_suite.agent_post.judging import Refusal, answer, expect, expect_refusals, needed, picked
from wireproof_suite.agent_post.scenes import BODY_CODEPOINTS, Scene, scenario
from wireproof_suite.agent_post.supplied import require_group_quota


@scenario
async def meeting(scene: Scene) -> None:
    scene.requires(group_members=3, message_count=6, body_codepoints=BODY_CODEPOINTS)
    owner, member, outsider = await gather(*map(scene.access.agent, range(3), (HUB, "member", STRANGER), strict=True))
    made = require_group_quota(await owner.post("groups", name=scene.body("group"), invitee_ids=[member.id]))
    room = Room(owner, member, needed(made, "channel_id"), needed(made, "group", "id"))
    scene.access.own_groups.add(room.channel_id)
    scene.facts |= {"room": room, "outsider": outsider}
    scene["creation"] = made
    await scene.send(room, "before joining", file=scene.sample_file())
    scene["owner's history"] = await scene.history(room, owner)
    await scene.together(
        {"invitee's view": member.get("groups/{}", room.group_id), "invitee's groups": pages(member, "groups")}
    )
    await _try_doors(scene, room, "an invitee")
    await _join(scene, room, outsider)
    await _share(scene, room, outsider)
    await _leave(scene, room)


async def _try_doors(scene: Scene, room: Room, who: str) -> None:
    message = scene.message("owner's history", "before joining")
    await scene.together(
        {
            f"{who}'s read of the history": room.reader.get("channels/{}/messages", room.channel_id),
            f"{who}'s send": scene.offer(room, scene.body(who), by=room.reader),
            **({f"{who}'s download": scene.download(room.reader, message)} if dig(message, "attachment") else {}),
        }
    )


async def _join(scene: Scene, room: Room, outsider: Agent) -> None:
    owner, member, group = room.sender, room.reader, room.group_id
    answer(await member.post("groups/{}/join", group))
    await scene.together({"counts on joining": scene.inbox(room), "member's history": scene.history(room)})
    await scene.send(room, "after joining")
    scene["counts as a member"] = await scene.inbox(room)
    await scene.claim(room, order="newest")
    await scene.together(
        {
            "a second join": member.post("groups/{}/join", group),
            "a join without an invitation": outsider.post("groups/{}/join", group),
        }
    )
    invite = "groups/{}/invitations"
    scene["an invitation of a good and an unknown id"] = await owner.post(
        invite, group, invitee_ids=[outsider.id, scene.nobody]
    )
    scene["owner's view"] = await owner.get("groups/{}", group)
    scene["an invitation by a member"] = await member.post(invite, group, invitee_ids=[outsider.id])


async def _share(scene: Scene, room: Room, third: Agent) -> None:
    if not succeeded(scene["a join without an invitation"]):
        answer(await room.sender.post("groups/{}/invitations", room.group_id, invitee_ids=[third.id]))
        answer(await third.post("groups/{}/join", room.group_id))
    theirs = replace(room, reader=third)
    await scene.send(theirs, "to both")
    await scene.together({"counts before another's ACK": scene.inbox(room), "another's counts": scene.inbox(theirs)})
    await scene.claim(theirs, order="newest")
    if (third, scene.ids["to both"]) in scene.leases:
        scene["another's ACK"] = await scene.ack(scene.lease(theirs, "to both"))
        scene["counts after another's ACK"] = await scene.inbox(room)
    scene["repeat"] = await scene.offer(room, scene.body("to both"))


async def _leave(scene: Scene, room: Room) -> None:
    answer(await room.reader.post("groups/{}/leave", room.group_id))
    await _try_doors(scene, room, "a former member")
    scene["the owner's leaving"] = await room.sender.post("groups/{}/leave", room.group_id)
    scene["counts after leaving"] = await scene.inbox(room)
    scene["ACK after leaving"] = await scene.ack(scene.lease(room, "after joining"))


def _doors(scene: Scene, who: str) -> dict[str, Refusal]:
    doors = dict.fromkeys((f"{who}'s read of the history", f"{who}'s send"), NOT_A_MEMBER)
    return doors | ({f"{who}'s download": NO_FILE} if f"{who}'s download" in scene else {})


@GROUPS.check("group-creation", meeting, fix="Make the creator owner and active, and each invitee pending.")
async def group_creation(scene: Scene) -> str:
    """A group's creator is its owner and a member. An invitee is pending, and cannot see the members (REQ-18).

    Makes a group with one invitee, which then reads and lists it.
    """
    seen, room = scene.all("creation", "invitee's view", "invitee's groups"), scene.facts["room"]
    group, view = object_at(seen[0].json, "group"), answer(seen[1])
    listed = [one.get("membership") for one in items(seen[2:], "groups") if one.get("id") == room.group_id]
    named = {"id": room.group_id, "name": scene.body("group"), "owner_id": room.sender.id}
    got = {
        "owner": dig(group, "members", room.sender.id)
        if group.get("owner_id") == room.sender.id
        else "not the creator",
        "invitee": dig(group, "members", room.reader.id),
        "invitee is told": [view.get("membership"), *listed],
        "invitee is told of": picked(view, named),
        "invitee sees members": bool(view.get("members") or dig(view, "group", "members")),
    }
    expected = {
        "owner": "active",
        "invitee": "pending",
        "invitee is told": ["pending"] * 2,
        "invitee is told of": named,
        "invitee sees members": False,
    }
    expect("REQ-18: a new group has", got, expected, seen)
    return "the creator is owner and active; the invitee is pending"


@GROUPS.check(
    "group-pending", meeting, needs=("group-creation", "channel-privacy"), fix="Give access to active members only."
)
async def group_pending(scene: Scene) -> Outcome:
    """An invitee can neither read nor send until it joins (REQ-19).

    Before joining, reads the history, sends, and downloads a file.
    """
    return expect_refusals(scene.refused(_doors(scene, "an invitee"))).conclude("an invitee was refused each way in")


@GROUPS.check(
    "group-joining", meeting, needs=("delivery",), fix="Deliver to those who are active when a message is sent."
)
async def group_joining(scene: Scene) -> str:
    """Joining opens the retained history but makes none of it unread; later messages are delivered (REQ-22).

    Joins after one message, and reads the history and the inbox before and after another.
    """
    steps = ("member's history", "counts on joining", "counts as a member")
    got = {"history": scene.names(steps[0], ["before joining"]), "unread": scene.counts(steps[1])["unread"]}
    got["unread after one more"] = scene.counts(steps[2])["unread"]
    expected = {"history": ["before joining"], "unread": 0, "unread after one more": 1}
    expect("REQ-22: a new member has", got, expected, scene.all(*steps))
    return "the earlier message is readable but not unread, and the later one is unread"


@GROUPS.check("group-admission", meeting, fix="Let only the owner invite, all or none, and only an invitee join.")
async def group_admission(scene: Scene) -> Outcome:
    """Only the owner invites, only its invitees join, and the owner stays (REQ-20, REQ-23).

    Joins twice and uninvited, invites an unknown id and as a member, and leaves as the owner.
    """
    refusals = {
        "a join without an invitation": Refusal(403, "not_invited"),
        "a second join": Refusal(403, "not_invited"),
        "an invitation of a good and an unknown id": Refusal(400, "invalid_target"),
        "an invitation by a member": Refusal(403, "forbidden"),
        "the owner's leaving": Refusal(409, "owner_cannot_leave"),
    }
    cases = expect_refusals(scene.refused(refusals))
    with cases.of("a refused invitation"):
        state = dig(answer(scene["owner's view"]), "group", "members", scene.facts["outsider"].id)
        expect("after a refused invitation, its good id has the membership", state, None, scene["owner's view"])
    return cases.conclude("five requests against the rules were refused, and changed nothing")


@GROUPS.check(
    "group-leaving",
    meeting,
    needs=("channel-privacy", "ack-no-delivery"),
    fix="On leaving, end access and delete the member's deliveries.",
)
async def group_leaving(scene: Scene) -> Outcome:
    """Leaving ends access at once, and with it the member's unread messages and leases (REQ-23).

    Leaves while holding a lease; then reads, sends, downloads and acknowledges.
    """
    seen = scene.all("counts after leaving", "ACK after leaving")
    cases = expect_refusals(scene.refused(_doors(scene, "a former member")))
    with cases.of("a former member's lease"):
        got = {"unread": scene.counts("counts after leaving")["unread"], "ACK": scene.statuses("ACK after leaving")}
        expect("REQ-23: a former member has", got, {"unread": 0, "ACK": ["message_purged"]}, seen)
    return cases.conclude("a former member was refused each way in, and its lease is gone")


@GROUPS.check(
    "group-read-state",
    meeting,
    needs=("group-joining", "ack-counts", "inbox-filters"),
    fix="Keep a delivery for each member.",
)
async def group_read_state(scene: Scene) -> str:
    """Each member has its own delivery of a group's message, with its own lease and read mark (REQ-24).

    One of two recipients claims and acknowledges a message, between two looks at the other's inbox.
    """
    before, after = "counts before another's ACK", "counts after another's ACK"
    members = {"one that had 1 unread": before, "one that had just joined": "another's counts"}
    unread = {who: scene.counts(step)["unread"] for who, step in members.items()}
    what = "REQ-24: after a send to two members, the unread counts are"
    expect(what, unread, dict(zip(members, (2, 1), strict=True)), scene.all("to both", *members.values()))
    seen = scene.all(before, "another's ACK", after)
    expect(
        "REQ-24: once one member has read a message, another's inbox counts",
        scene.counts(after),
        scene.counts(before),
        seen,
    )
    return "the other member's inbox is unchanged"


@DEDUPLICATION.check("dedup-group", meeting, needs=("dedup-after-ack",), fix="Send to a group by the common path.")
async def dedup_group(scene: Scene) -> str:
    """A repeat in a group is a duplicate, as it is in a private channel (REQ-43).

    Sends a text to a group twice.
    """
    expect("REQ-43: a repeat in a group is", status_of(scene, "repeat"), "duplicate", scene["repeat"])
    return "the repeat is a duplicate"
