"""The agent-context feature: each message says where it came from, as its reader sees it."""

from wireproof.rawjson import JsonObject, dig, encode
from wireproof_suite.agent_post.api import Agent
from wireproof_suite.agent_post.capabilities import CONTEXT
from wireproof_suite.agent_post.fan_out import fan_out
from wireproof_suite.agent_post.groups import meeting
from wireproof_suite.agent_post.judging import expect, picked
from wireproof_suite.agent_post.scenes import Scene


def _context(channel: JsonObject, sender: Agent) -> JsonObject:
    return {"channel": channel, "sender": {"id": sender.id, "name": sender.name}}


@CONTEXT.check(
    "context-private", fan_out, needs=("private-channel",), fix="Name the other party from the caller's side."
)
async def context_private(scene: Scene) -> str:
    """In history and claims, `context` names the sender, and as peer the party that is not the caller.

    B reads a message from A and its own answer, and claims the first. Neither may mention C, a fellow recipient.
    """
    sightings = [("B's history", "B's copy", "a"), ("B's history", "back", "b")]
    if "B's claim" in scene and "B's copy" in scene.names("B's claim"):
        sightings.append(("B's claim", "B's copy", "a"))
    for step, name, sender in sightings:
        message, facts = scene.message(step, name), scene.facts
        channel = {"id": facts["room"].channel_id, "kind": "private", "peer_agent_id": facts["a"].id}
        expected = _context(channel, facts[sender])
        got = message.get("context") and picked(message["context"], expected)
        if encode(facts["c"].id) in encode(message):
            got = "one that names another recipient of the send"
        expect(f"in {step}, the message from {sender.upper()} has the context", got, expected, scene.all(step))
    return f"{len(sightings)} messages name A as B's peer, and their sender"


@CONTEXT.check("context-group", meeting, needs=("context-private",), fix="Give a group's kind and group_id.")
async def context_group(scene: Scene) -> str:
    """A group message's `context` names the group and the sender.

    Reads a group's history as its owner.
    """
    message, room = scene.message("owner's history", "before joining"), scene.facts["room"]
    expected = _context({"id": room.channel_id, "kind": "group", "group_id": room.group_id}, room.sender)
    expect(
        "a group message has the context", picked(dig(message, "context"), expected), expected, scene["owner's history"]
    )
    return "the context names the group and the sender"


@CONTEXT.check(
    "context-computed", fan_out, needs=("context-private",), fix="Work context out for each agent's request."
)
async def context_computed(scene: Scene) -> str:
    """Context is never stored: it has the sender's current name, and the administrator's history has none (REQ-54).

    Renames a sender, and reads the channel as the recipient and as the administrator.
    """
    seen = scene.all("history after renaming", "admin history")
    got = {
        "name": dig(scene.message("history after renaming", "B's copy"), "context", "sender", "name"),
        "context in admin history": "context" in scene.message("admin history", "B's copy"),
    }
    expected = {"name": scene.facts["a"].name + "-renamed", "context in admin history": False}
    expect("after its sender is renamed, a message has", got, expected, seen)
    return "the new name is shown, and the administrator gets no context"
