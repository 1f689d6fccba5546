"""What a channel keeps, and all that goes with a message that it does not."""

from wireproof import NotTested, Outcome, gather
from wireproof.rawjson import object_at
from wireproof.wire.exchange import succeeded
from wireproof_suite.agent_post.access import HUB, STRANGER, WRITER, Room
from wireproof_suite.agent_post.capabilities import DEDUPLICATION, RETENTION
from wireproof_suite.agent_post.deduplication import status_of
from wireproof_suite.agent_post.fan_out import NO_FILE
from wireproof_suite.agent_post.judging import answer, expect, expect_refusals, receipt
from wireproof_suite.agent_post.multipart import File, content
from wireproof_suite.agent_post.scenes import Scene, scenario

_MOST_MESSAGES, _MOST_FILES = 300, 30  # that a run will send to fill a channel
_SMALL = {"message_count": 4, "file_count": 2}


@scenario
async def filling(scene: Scene) -> None:
    room = await scene.room(HUB, WRITER)
    if not scene.session.may_change_settings:
        await _fill(scene, room, scene.setting("message_count"), scene.setting("file_count"), scene.sample_file())
        return
    async with scene.session.admin.changing_settings():
        answer(await scene.session.admin.put_settings(**_SMALL))
        file = File() if scene.setting("file_bytes") >= len(File.content) else None
        await _fill(scene, room, _SMALL["message_count"], _SMALL["file_count"], file)


async def _fill(scene: Scene, room: Room, messages: int, files: int, file: File | None) -> None:
    scene.facts |= {"messages": messages, "files": files}
    if messages <= _MOST_MESSAGES:
        await _exceed_messages(scene, room, messages, file)
    if file and files <= min(_MOST_FILES, messages - 2):
        await _exceed_files(scene, room, files, file)
    limits = f"a channel that keeps {messages} messages and {files} files"
    raise NotTested(f"cannot overfill {limits}: use the admin password and --allow disposable")


async def _exceed_messages(scene: Scene, room: Room, count: int, file: File | None) -> None:
    """The reader does the filling, so the limit is seen to count all senders together."""
    route, request = scene.route(room, room.sender, scene.body("leased"))
    other = None if room.group_id else Room(room.sender, await scene.access.agent(2, STRANGER))
    if other and scene.setting("direct_recipients") > 1:
        request["to_agent_ids"].append(other.reader.id)
    scene["leased"] = sent = await room.sender.call("POST", route, **content(request, file))
    scene.note_sent(room, "leased", sent, receipt(sent))
    scene["claim"] = await scene.claim(room)
    lease, message = scene.lease(room, "leased"), scene.message("claim", "leased")
    scene.leases_end = float("inf")  # it is purged whether or not the lease lasts
    await gather(*(scene.send(room, f"filler {number}", by=room.reader) for number in range(1, count)))
    scene["full"] = await scene.history(room)
    await scene.send(room, f"filler {count}", by=room.reader)
    await scene.together({"overfull": scene.history(room), "counts": scene.inbox(room), "ACK": scene.ack(lease)})
    if file:
        scene["a download of an evicted message's file"] = await scene.download(room.reader, message)
    if other and (copy := object_at(sent.json, "results", 1)):
        scene.note_sent(other, "other copy", sent, copy)
        scene["other history"] = await scene.history(other)
        if file and "other copy" in scene.names("other history"):
            scene["other download"] = await scene.download(other.reader, scene.message("other history", "other copy"))
    if scene.session.advertises("route_reply_v1"):
        reply = room.reader.post("messages/{}/reply", lease.message_id, body=scene.body("reply"))
        scene["a reply to an evicted message"] = await reply
    scene["evicted again"] = await scene.offer(room, scene.body("leased"), file=file)


async def _exceed_files(scene: Scene, room: Room, count: int, file: File) -> None:
    await scene.send(room, "text")
    await scene.send(room, "oldest file", file=file)
    for number in range(1, count + 1):
        await scene.send(room, f"file {number}", by=room.reader, file=file)
    scene["too many files"] = await scene.history(room)
    scene["text again"] = await scene.offer(room, scene.body("text"))


@RETENTION.check(
    "retention-messages", filling, alone=True, needs=("inbox-filters",), fix="After each send, keep the newest N."
)
async def retention_messages(scene: Scene) -> str:
    """A channel keeps exactly its newest `message_count` messages, sparing none that is unread or leased (REQ-33).

    Claims a message, fills the channel behind it from the other side, and sends one more.
    """
    for step, extra, is_kept in (("full", "just full", True), ("overfull", "one over", False)):
        seen, count = scene.all(step), scene.facts["messages"]
        got = {"messages": len(scene.names(step)), "the oldest, which is leased": "leased" in scene.names(step)}
        wanted = {"messages": count, "the oldest, which is leased": is_kept}
        expect(f"REQ-33: with message_count {count} and the channel {extra}, it holds", got, wanted, seen)
    return f"message {count + 1} evicted the oldest, although it was leased"


@RETENTION.check(
    "retention-coupled",
    filling,
    alone=True,
    needs=("retention-messages", "ack-no-delivery"),
    fix="Delete a message's file, deliveries and leases with it.",
)
async def retention_coupled(scene: Scene) -> Outcome:
    """An evicted message takes its file, its delivery and its lease with it (REQ-39, REQ-42).

    After the eviction, downloads the file, acknowledges with the old token, and reads the inbox.
    """
    seen, step = scene.all("ACK", "counts"), "a download of an evicted message's file"
    cases = expect_refusals(scene.refused({step: NO_FILE} if step in scene else {}))
    with cases.of("the delivery"):
        got = {"ACK": scene.statuses("ACK"), "unread": scene.counts("counts")["unread"]}
        expect("REQ-42: an evicted message leaves", got, {"ACK": ["message_purged"], "unread": 0}, seen)
    return cases.conclude(f"the ACK is message_purged, nothing is unread{', the file is 404' * (step in scene)}")


@RETENTION.check(
    "retention-per-channel",
    filling,
    alone=True,
    needs=("retention-messages", "fan-out-copies"),
    fix="Evict each copy alone.",
)
async def retention_per_channel(scene: Scene) -> str:
    """Evicting one recipient's copy leaves another's message and file (REQ-16, REQ-34).

    Sends one file to two agents, and overfills the channel of the first.
    """
    if "overfull" in scene and "other history" not in scene:
        raise NotTested("needs two private channels of the run's own: set the admin password")
    seen = scene.all("other history", *(["other download"] if "other download" in scene else []))
    got = {"message": "other copy" in scene.names("other history"), "file": succeeded(seen[-1])}
    expect(
        "REQ-34: once one copy is evicted, the other recipient still has", got, {"message": True, "file": True}, seen
    )
    return "the other recipient's copy is still there"


@RETENTION.check(
    "retention-files", filling, alone=True, needs=("retention-messages",), fix="Evict the whole message with its file."
)
async def retention_files(scene: Scene) -> str:
    """Beyond `file_count`, the oldest message with a file goes whole, and older text stays (REQ-38, REQ-40).

    Sends a text, a text with a file, and then `file_count` more files from the other side.
    """
    seen, count = scene.all("too many files"), scene.facts["files"]
    kept = ["text", *(f"file {number}" for number in range(1, count + 1))]
    got = scene.names("too many files", [*kept, "oldest file"])
    expect(f"REQ-40: one file over a file_count of {count}, the channel holds", got, kept, seen)
    return f"file {count + 1} evicted the oldest file and its text, and nothing else"


@DEDUPLICATION.check(
    "dedup-eviction",
    filling,
    alone=True,
    needs=("retention-files", "dedup-latest-only"),
    fix="Forget the comparison when its message is evicted, and do not look further back.",
)
async def dedup_eviction(scene: Scene) -> str:
    """Evicting a sender's last message ends its deduplication, with no fallback to an older one (REQ-46).

    Repeats an evicted message; then repeats a retained text whose sender's later file was evicted.
    """
    for step, what in (("evicted again", "an evicted message"), ("text again", "the text before an evicted message")):
        expect(f"REQ-46: a repeat of {what} is", status_of(scene, step), "sent", scene[step])
    return "neither the evicted message nor the one before it is compared"
