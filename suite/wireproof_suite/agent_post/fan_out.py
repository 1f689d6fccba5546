"""One send to several agents, which makes as many private conversations."""

from wireproof import NotTested, Outcome, gather
from wireproof.rawjson import JsonObject, dig, objects_at, text_at
from wireproof.wire.exchange import succeeded
from wireproof_suite.agent_post.access import Room, items, pages
from wireproof_suite.agent_post.api import Agent
from wireproof_suite.agent_post.capabilities import FAN_OUT
from wireproof_suite.agent_post.judging import Refusal, answer, expect, expect_refusals, outcome, receipt
from wireproof_suite.agent_post.multipart import content
from wireproof_suite.agent_post.provisioned import Provisioned
from wireproof_suite.agent_post.scenes import Scene, scenario

NOT_A_MEMBER = Refusal(403, "not_group_member")
NO_FILE = Refusal(404, "not_found")


@scenario
async def fan_out(scene: Scene) -> None:
    scene.requires(direct_recipients=5)
    a, b, c = await gather(*(scene.access.agent(seat, f"fan-out-{name}") for seat, name in enumerate("abc")))
    (to_b, file), (to_c, other_file) = await scene.private_room(a, b, 2), await scene.private_room(a, c, 1)
    file = other_file and file
    scene.facts |= {"a": a, "b": b, "c": c, "room": to_b, "has file": bool(file)}
    request = {"to_agent_ids": [b.id, scene.nobody, a.id, c.id, b.id], "body": scene.body("to all")}
    scene["send"] = sent = await a.call("POST", "messages/direct", **content(request, file))
    if not all(dig(_result(scene, agent), "status") == "sent" for agent in (b, c)):
        raise NotTested("needs fan-out-results, which did not pass")
    scene.note_sent(to_b, "B's copy", sent, _result(scene, b))
    scene.note_sent(to_c, "C's copy", sent, _result(scene, c))
    await scene.send(to_b, "back", by=b)
    await scene.together(
        {
            "B's history": scene.history(to_b),
            "C's history": scene.history(to_c),
            "a third agent's read of the history": c.get("channels/{}/messages", to_b.channel_id),
            "a third agent's list of the files": c.get("channels/{}/files", to_b.channel_id),
            "C's channels": pages(c, "channels"),
        }
    )
    if file and dig(scene.message("B's history", "B's copy"), "attachment"):
        scene["a third agent's download"] = await scene.download(c, scene.message("B's history", "B's copy"))
    await _list(scene, a)
    await _read_one_copy(scene, to_b, to_c)


async def _list(scene: Scene, agent: Agent) -> None:
    """For the paging checks: here are an agent with two channels, and three agents with like names."""
    named: dict[str, str] = {"name": f"{scene.access.label}-fan-out"} if isinstance(scene.access, Provisioned) else {}
    await scene.together(
        {
            "channels": agent.get("channels"),
            "channels by ones": pages(agent, "channels", most=2, limit=1),
            "directory": agent.get("directory", **named),
            "directory by ones": pages(agent, "directory", most=2, limit=1, **named),
        }
    )


async def _read_one_copy(scene: Scene, to_b: Room, to_c: Room) -> None:
    scene["C's counts before"] = await scene.inbox(to_c)
    scene["B's claim"] = await scene.claim(to_b)
    scene["B's ACK"] = await scene.ack(scene.lease(to_b, "B's copy"))
    scene["C's counts"] = await scene.inbox(to_c)
    if scene.session.advertises("message_context_v1"):
        admin = scene.session.admin
        answer(await admin.call("PATCH", "agents/{}", to_b.sender.id, name=to_b.sender.name + "-renamed"))
        await scene.together(
            {
                "history after renaming": scene.history(to_b),
                "admin history": admin.call("GET", "channels/{}/messages", to_b.channel_id),
            }
        )


def _result(scene: Scene, agent: Agent) -> JsonObject:
    results = objects_at(scene["send"].json, "results")
    return next((result for result in results if result.get("target_agent_id") == agent.id), {})


@FAN_OUT.check("fan-out-results", fan_out, fix="Answer 200 with one result for each distinct target, in order.")
async def fan_out_results(scene: Scene) -> str:
    """Each distinct target has one result, and a bad target stops no other (REQ-15, REQ-17).

    Sends to B, an unknown id, the sender itself, C, and B again.
    """
    sent, facts = scene["send"], scene.facts
    names = {facts["a"].id: "self", facts["b"].id: "B", facts["c"].id: "C", scene.nobody: "unknown"}
    got = [
        f"{names.get(text_at(one, 'target_agent_id'))}: {text_at(one, 'error', 'code') or text_at(one, 'status')}"
        for one in objects_at(sent.json, "results")
    ]
    expected = ["B: sent", "unknown: invalid_target", "self: self_send_forbidden", "C: sent"]
    expect(
        "REQ-17: a send to [B, unknown, self, C, B] gives", got if succeeded(sent) else outcome(sent), expected, sent
    )
    return "B and C were sent to once; the unknown id and the sender were rejected"


@FAN_OUT.check(
    "fan-out-copies", fan_out, needs=("fan-out-results",), fix="Make a message, and a file, for each target."
)
async def fan_out_copies(scene: Scene) -> str:
    """Each target has a message, a channel and a file of its own (REQ-16).

    Compares the ids that B and C were given.
    """
    seen = scene.all("send", "B's history", "C's history")
    one, other = (_result(scene, scene.facts[name]) for name in "bc")
    shared = [name for name in ("message_id", "channel_id") if one.get(name) == other.get(name)]
    if not shared:
        files = [dig(scene.message(f"{name}'s history", f"{name}'s copy"), "attachment", "id") for name in "BC"]
        shared = ["attachment id"] if files[0] and files[0] == files[1] else []
    expect("REQ-16: the copies for two targets have the same", shared, [], seen)
    return "the two copies share no id"


@FAN_OUT.check(
    "fan-out-read-state", fan_out, needs=("fan-out-copies", "ack-counts"), fix="Keep read state for each recipient."
)
async def fan_out_read_state(scene: Scene) -> str:
    """Each target's copy is delivered, and one recipient's claim and ACK leave another's alone (REQ-16, REQ-24).

    B claims and acknowledges its copy, between two looks at C's inbox.
    """
    unread = scene.counts("C's counts before")["unread"]  # a supplied agent may have more
    what = "REQ-16: after a send to B and C, C's copy is"
    expect(what, "unread" if unread else "not in its inbox", "unread", scene.all("send", "C's counts before"))
    seen = scene.all("C's counts before", "B's ACK", "C's counts")
    expect(
        "REQ-24: once B has read its copy, C's inbox counts",
        scene.counts("C's counts"),
        scene.counts("C's counts before"),
        seen,
    )
    return "C's inbox is unchanged"


@FAN_OUT.check("private-channel", fan_out, needs=("fan-out-copies",), fix="Keep one channel for each unordered pair.")
async def private_channel(scene: Scene) -> str:
    """A pair has one channel whoever sends, which is listed to them and to nobody else (REQ-16).

    B sends back to A, and C lists its channels.
    """
    back, listing = scene["back"], scene.all("C's channels")
    names = {_result(scene, scene.facts[name.lower()]).get("channel_id"): f"A and {name}" for name in "BC"}
    listed = sorted(names[id] for one in items(listing, "channels") if (id := text_at(one, "id")) in names)
    answered_in = names.get(text_at(receipt(back), "channel_id"), "a new channel")
    seen = {"B's answer goes to": answered_in, "C's listing has": listed}
    expected = {"B's answer goes to": "A and B", "C's listing has": ["A and C"]}
    expect("REQ-16: after A's send to B and C, the channels are", seen, expected, [back, *listing])
    return "B's answer went into the same channel, which C does not see"


@FAN_OUT.check(
    "channel-privacy", fan_out, needs=("fan-out-copies",), fix="Check membership on history, files and content."
)
async def channel_privacy(scene: Scene) -> Outcome:
    """Only its two parties can read a private channel or its files (REQ-16).

    C, which got the same send, asks for B's history, file list and file.
    """
    refusals = dict.fromkeys(("a third agent's read of the history", "a third agent's list of the files"), NOT_A_MEMBER)
    if "a third agent's download" in scene:
        refusals["a third agent's download"] = NO_FILE
    return expect_refusals(scene.refused(refusals)).conclude(f"a third agent was refused {len(refusals)} ways in")
