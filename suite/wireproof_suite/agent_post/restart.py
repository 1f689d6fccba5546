"""What a server still has after it is killed and started again."""

from wireproof import NotTested
from wireproof.rawjson import dig
from wireproof.wire.exchange import succeeded
from wireproof_suite.agent_post.access import REPEATER, WRITER
from wireproof_suite.agent_post.capabilities import PERSISTENCE
from wireproof_suite.agent_post.deduplication import status_of
from wireproof_suite.agent_post.judging import answer, expect, outcome
from wireproof_suite.agent_post.multipart import File
from wireproof_suite.agent_post.scenes import Scene, scenario

_SENT = ["read", "leased", "last"]


@scenario
async def restarting(scene: Scene) -> None:
    if not (server := scene.run.server):
        raise NotTested("needs a server that Wireproof may restart: pass --start 'COMMAND'")
    scene.requires(message_count=4, claim_batch=2)
    room = await scene.room(WRITER, REPEATER)
    await scene.send(room, "read", file=scene.sample_file())
    await scene.send(room, "leased")
    scene["claim"] = await scene.claim(room, limit=2)
    answer(await scene.ack(scene.lease(room, "read")))
    await scene.send(room, "last")
    await server.restart(kill=True)
    leases_end, scene.leases_end = scene.leases_end, float("inf")
    scene["history"] = await room.reader.get("channels/{}/messages", room.channel_id, order="newest")
    if not succeeded(scene["history"]):
        raise NotTested("needs restart-keeps-messages, which failed")
    if dig(message := scene.message("claim", "read"), "attachment"):
        scene["download"] = await scene.download(room.reader, message)
    scene["repeat"] = await scene.offer(room, scene.body("last"))
    scene.leases_end = leases_end
    scene["counts"] = await scene.inbox(room)
    scene["ACK"] = await scene.ack(scene.lease(room, "leased"))


@PERSISTENCE.check(
    "restart-keeps-messages",
    restarting,
    alone=True,
    replayable=False,
    needs=("delivery",),
    fix="Commit to disk before answering, and start again from the same data.",
)
async def restart_keeps_messages(scene: Scene) -> str:
    """Accounts, messages and files survive a restart, down to the last send that was answered (REQ-05).

    Kills the server with SIGKILL straight after a send, starts it again, and reads the history and a file.
    """
    seen = scene.all("history", *(["download"] if "download" in scene else []))
    got = sorted(scene.names("history", _SENT), key=_SENT.index) if succeeded(seen[0]) else [outcome(seen[0])]
    if "read" in got and "download" in scene and scene["download"].answer.body != File.content:
        got.append("but not the file")
    expect("after a kill and a restart, the history holds the messages", got, _SENT, seen)
    return "three messages survived SIGKILL"


@PERSISTENCE.check(
    "restart-keeps-state",
    restarting,
    alone=True,
    replayable=False,
    needs=("restart-keeps-messages", "ack-counts", "dedup-repeat", "inbox-filters"),
    fix="Store read marks, leases and comparisons with the messages.",
)
async def restart_keeps_state(scene: Scene) -> str:
    """Read state, live leases and the comparison for duplicates survive a restart.

    Before the kill one message is read and one leased. After it, repeats the last send, counts, and acknowledges.
    """
    got = {"repeat": status_of(scene, "repeat"), **scene.counts("counts"), "ACK": scene.statuses("ACK")}
    expected = {"repeat": "duplicate", "unread": 2, "claimable": 1, "leased": 1, "ACK": ["read"]}
    expect(
        "with one message read, one leased and one waiting, a kill and a restart leave",
        got,
        expected,
        scene.all("repeat", "counts", "ACK"),
    )
    return "the read mark, the lease and the comparison survived SIGKILL"
