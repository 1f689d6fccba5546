"""When a send is a duplicate, and when it only looks like one."""

import unicodedata
from dataclasses import replace

from wireproof import gather
from wireproof.rawjson import Json
from wireproof_suite.agent_post.access import REPEATER, Room
from wireproof_suite.agent_post.capabilities import DEDUPLICATION
from wireproof_suite.agent_post.judging import answer, expect, receipt
from wireproof_suite.agent_post.scenes import Scene, scenario

_AT_ONCE = 4
_TEXTS = ("only in Unicode normalisation", "only in a trailing space", "only in case")
_FILES = ("only in having a file", "only in its filename", "only in its media type", "only in its file's bytes")


@scenario
async def repeating(scene: Scene) -> None:
    scene.requires(message_count=4)
    room = await scene.room(REPEATER, "repeated-to")
    x = scene.body("caf\u00e9")
    await scene.send(room, "X", body=x)
    scene["repeat"] = await scene.offer(room, x)
    scene["counts"] = await scene.inbox(room)
    scene["the same from the peer"] = await scene.offer(room, x, by=room.reader)
    scene["repeat after the peer"] = await scene.offer(room, x)
    await scene.claim(room)
    if (room.reader, scene.ids["X"]) in scene.leases:
        await scene.ack(scene.lease(room, "X"))
        scene["repeat after an ACK"] = await scene.offer(room, x)
    scene.leases_end = float("inf")
    scene["at once"] = await gather(*(scene.offer(room, scene.body("Y")) for _ in range(_AT_ONCE)))
    scene["X after Y"] = await scene.offer(room, x)
    await _vary(scene, room, x)


async def _vary(scene: Scene, room: Room, text: str) -> None:
    """Each send differs from the one before it in one way."""
    decomposed = unicodedata.normalize("NFD", text)
    texts = [decomposed, decomposed + " ", decomposed.upper() + " "]
    for step, body in zip(_TEXTS, texts, strict=True):
        scene[step] = await scene.offer(room, body)
    if file := scene.sample_file():
        renamed = replace(file, filename="renamed.bin")
        retyped = replace(renamed, media_type="application/x-retyped")
        files = [file, renamed, retyped, replace(retyped, content=file.content[::-1])]
        for step, one in zip((*_FILES, "repeat with a file"), (*files, files[-1]), strict=True):
            scene[step] = await scene.offer(room, texts[-1], file=one)


def status_of(scene: Scene, step: str) -> Json:
    answer(scene[step])
    return receipt(scene[step]).get("status")


@DEDUPLICATION.check(
    "dedup-repeat", repeating, needs=("delivery",), fix="Compare a send with the sender's last message in the channel."
)
async def dedup_repeat(scene: Scene) -> str:
    """A send that equals the sender's last one is `duplicate`, with that message's id, and makes nothing (REQ-43).

    Sends a text twice and counts the inbox; later sends a file twice.
    """
    seen = scene.all("X", "repeat", "counts")
    got = {"status": status_of(scene, "repeat"), "message": scene.name_of(receipt(scene["repeat"]).get("message_id"))}
    got["unread"] = scene.counts("counts")["unread"]
    expected = {"status": "duplicate", "message": "X", "unread": 1}
    if "repeat with a file" in scene:
        got["with a file"], expected["with a file"] = status_of(scene, "repeat with a file"), "duplicate"
        seen += scene.all("repeat with a file")
    expect("REQ-43: sending X twice gives", got, expected, seen)
    return "the repeat is a duplicate of the first, and only that is unread"


@DEDUPLICATION.check("dedup-per-sender", repeating, needs=("dedup-repeat",), fix="Keep a comparison for each sender.")
async def dedup_per_sender(scene: Scene) -> str:
    """Each sender is compared only with itself (REQ-44).

    After X, the peer sends X, and then the first sender does again.
    """
    steps = ("the same from the peer", "repeat after the peer")
    got = [status_of(scene, step) for step in steps]
    expect("REQ-44: after X, the peer's X and then one's own again are", got, ["sent", "duplicate"], scene.all(*steps))
    return "the peer's equal text is sent, and does not reset the comparison"


@DEDUPLICATION.check(
    "dedup-after-ack", repeating, needs=("dedup-per-sender", "claim-order"), fix="Keep the comparison when it is read."
)
async def dedup_after_ack(scene: Scene) -> str:
    """Reading a message does not end its deduplication (REQ-45).

    Repeats a message that its recipient has acknowledged.
    """
    step = "repeat after an ACK"
    expect("REQ-45: a repeat of a message that was read is", status_of(scene, step), "duplicate", scene[step])
    return "still a duplicate"


@DEDUPLICATION.check("dedup-at-once", repeating, needs=("dedup-repeat",), fix="Compare and store in one transaction.")
async def dedup_at_once(scene: Scene) -> str:
    """Equal sends that arrive together make one message (REQ-43).

    Sends one text four times at once.
    """
    seen = scene.all("at once")
    made = sum(receipt(one).get("status") == "sent" for one in seen if answer(one))
    expect(f"REQ-43: of {_AT_ONCE} equal sends at once, the number sent is", made, 1, seen)
    return f"one of {_AT_ONCE} was sent"


@DEDUPLICATION.check("dedup-latest-only", repeating, needs=("delivery",), fix="Compare with the last message alone.")
async def dedup_latest_only(scene: Scene) -> str:
    """Only the sender's latest message is compared: X, Y, X makes three (REQ-44).

    Sends X, Y and X.
    """
    expect("REQ-44: after X and Y, X is", status_of(scene, "X after Y"), "sent", scene["X after Y"])
    return "X, Y, X made three messages"


@DEDUPLICATION.check(
    "dedup-exact", repeating, needs=("dedup-latest-only",), fix="Compare the body and the file's facts exactly."
)
async def dedup_exact(scene: Scene) -> str:
    """Any difference makes a new message: nothing is trimmed, folded or normalised, and the file counts (REQ-43).

    Changes one thing at a time: normalisation, spacing, case; then a file, its name, its type and its bytes.
    """
    steps = (*_TEXTS, *(_FILES if scene.sample_file() else ()))
    for step in steps:
        expect(f"REQ-43: a send that differs {step} is", status_of(scene, step), "sent", scene[step])
    return f"{len(steps)} small differences each made a new message"
