"""What a change of the settings does, at once, to stored messages and to new ones."""

from dataclasses import replace

from wireproof import Allow, Outcome
from wireproof_suite.agent_post.access import HUB, REPEATER
from wireproof_suite.agent_post.capabilities import RETENTION
from wireproof_suite.agent_post.judging import Refusal, answer, expect, expect_refusals, picked
from wireproof_suite.agent_post.multipart import File
from wireproof_suite.agent_post.scenes import BODY_CODEPOINTS, Scene, scenario

_LOWERED = {"message_count": 5, "body_codepoints": BODY_CODEPOINTS, "file_bytes": len(File.content), "file_count": 1}
_PURGED_BY = {"old": "message_count", "older file": "file_count", "long": "body_codepoints", "large file": "file_bytes"}


@scenario
async def lowering(scene: Scene) -> None:
    admin, file = scene.session.admin, File()
    large = replace(file, content=file.content + b"!")
    scene.requires(message_count=6, body_codepoints=BODY_CODEPOINTS + 1, file_bytes=len(large.content), file_count=3)
    room = await scene.room(HUB, REPEATER)
    await scene.send(room, "old")
    await scene.send(room, "older file", file=file)
    await scene.send(room, "file at the limit", file=file)
    await scene.send(room, "long", body=scene.body("long").ljust(BODY_CODEPOINTS + 1, "."))
    await scene.send(room, "large file", file=large)
    await scene.send(room, "text at the limit", body=scene.body("text").ljust(BODY_CODEPOINTS, "."))
    async with admin.changing_settings():
        scene["lowered"] = await admin.put_settings(**_LOWERED)
        answer(scene["lowered"])
        await scene.together({"history": scene.history(room), "limits": room.reader.get("limits")})
        scene["a file one byte over file_bytes"] = await scene.offer(room, scene.body("over"), file=large)
        await scene.send(room, "exact", file=file)
        answer(await admin.put_settings(file_count=0))
        scene["a file while file_count is 0"] = await scene.offer(room, scene.body("off"), file=file)
        scene["claim_seconds of 0"] = await admin.put_settings(claim_seconds=0)


@RETENTION.check(
    "limits-lowered",
    lowering,
    alone=True,
    allow=Allow.DISPOSABLE,
    needs=("retention-files",),
    fix="Run retention over every channel before answering PUT settings.",
)
async def limits_lowered(scene: Scene) -> str:
    """Lowering a limit purges stored messages at once, and no older message fills the gap (REQ-41).

    Stores one message for each of the four limits to purge and two that just fit, then lowers all four.
    """
    seen = scene.all("lowered", "history")
    kept = [f"{name}, beyond {_PURGED_BY[name]}" if name in _PURGED_BY else name for name in scene.names("history")]
    expect("REQ-41: with the limits lowered, the channel holds", kept, ["file at the limit", "text at the limit"], seen)
    return "each limit purged its message, and those at a limit stayed"


@RETENTION.check(
    "limits-settings", lowering, alone=True, allow=Allow.DISPOSABLE, fix="Merge valid settings, and raise `revision`."
)
async def limits_settings(scene: Scene) -> Outcome:
    """Agents read the current settings, a change leaves the others alone, and a bad value is refused (REQ-47).

    Changes four settings and reads GET limits; then asks for a lease of 0 s.
    """
    cases = expect_refusals(scene.refused({"claim_seconds of 0": Refusal(400, "invalid_settings")}))
    with cases.of("GET limits"):
        expected = _LOWERED | {name: scene.setting(name) for name in ("claim_seconds", "page_size")}
        got = picked(answer(scene["limits"]).get("settings"), expected)
        expect("REQ-47: after a change, GET limits gives", got, expected, scene.all("lowered", "limits"))
    return cases.conclude("GET limits shows the change, and a lease of 0 s is refused")


@RETENTION.check(
    "limits-files",
    lowering,
    alone=True,
    allow=Allow.DISPOSABLE,
    fix="Refuse a file over file_bytes, or if file_count is 0.",
)
async def limits_files(scene: Scene) -> Outcome:
    """A file over `file_bytes` is refused, as is any file while `file_count` is 0 (REQ-38).

    Lowers `file_bytes` and sends one byte more, then exactly as many; then turns files off.
    """
    refusals = {
        "a file one byte over file_bytes": Refusal(400, "file_too_large"),
        "a file while file_count is 0": Refusal(400, "files_disabled"),
    }
    return expect_refusals(scene.refused(refusals)).conclude("both were refused, and a file at the limit was sent")
