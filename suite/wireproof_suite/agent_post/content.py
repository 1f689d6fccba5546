"""What a message may hold: the limit on its text, and its file."""

import hashlib
from urllib.parse import unquote

from wireproof import NotTested, Outcome
from wireproof.rawjson import JsonObject, dig, text_at
from wireproof.wire.exchange import MALFORMED, succeeded
from wireproof_suite.agent_post.access import HUB, STRANGER, items, pages
from wireproof_suite.agent_post.capabilities import ATTACHMENTS, MESSAGES
from wireproof_suite.agent_post.judging import Refusal, answer, expect, expect_refusals, outcome, picked, receipt
from wireproof_suite.agent_post.multipart import File, file_part, form, metadata_part, part
from wireproof_suite.agent_post.reading import reading
from wireproof_suite.agent_post.scenes import Scene, scenario

_ASTRAL = "\U0001f4ee"  # one code point, two UTF-16 units, four bytes
_MOST_CODEPOINTS = 1_000_000
_EMPTY = File(b"", "empty.bin", None)
_FORMS = ("an empty untyped file first and no body", "no file part")
_MALFORMED = {
    "a part with an unknown name": "invalid_multipart",
    "two metadata parts": "invalid_multipart",
    "a body without its boundary": "invalid_multipart or missing_metadata",  # to some parsers it is all preamble
    "two file parts": "multiple_files",
    "no metadata part": "missing_metadata",
    "a filename of 256 bytes": "invalid_file_metadata",
    "a media type that cannot be parsed": "invalid_media_type",
}


@scenario
async def composing(scene: Scene) -> None:
    scene.requires(message_count=4)
    room = await scene.room(HUB, STRANGER)
    await scene.send(room, "plain")
    if (limit := scene.setting("body_codepoints")) > _MOST_CODEPOINTS:
        raise NotTested(f"body_codepoints is {limit}, beyond the {_MOST_CODEPOINTS} that the API allows")
    scene.facts["longest"] = longest = scene.body("longest").ljust(limit, _ASTRAL)
    scene["longest"] = await scene.offer(room, longest)
    scene["a body one code point over the limit"] = await scene.offer(room, scene.body("over").ljust(limit + 1, "x"))
    route, request = scene.route(room, room.sender, scene.body("text only"))
    bodiless = {name: value for name, value in request.items() if name != "body"}
    if scene.sample_file():
        scene[_FORMS[0]] = await room.sender.call("POST", route, **form(file_part(_EMPTY), metadata_part(bodiless)))
        scene[_FORMS[1]] = await room.sender.call("POST", route, **form(metadata_part(request)))
    for step in ("longest", *_FORMS):
        if step in scene and (message_id := text_at(receipt(scene[step]), "message_id")):
            scene.ids[step] = message_id
    await scene.together(
        {"history": scene.history(room), "files": pages(room.reader, "channels/{}/files", room.channel_id)}
    )


@scenario
async def malformed_uploads(scene: Scene) -> None:
    """Addressed to nobody, so a server that takes one stores nothing."""
    _require_files(scene)
    agent, file = await scene.access.agent(0, HUB), file_part(File())
    metadata = metadata_part({"to_agent_ids": [scene.nobody], "body": "x"})
    requests = [
        form(metadata, part("extra", b"x")),
        form(metadata, metadata),
        form() | {"body": b"no boundary"},
        form(metadata, file, file),
        form(file),
        form(metadata, file_part(File(filename="x" * 256))),
        form(metadata, file_part(File(media_type="not a type"))),
    ]
    for step, request in zip(_MALFORMED, requests, strict=True):
        scene[step] = await agent.call("POST", "messages/direct", **request | {"tags": [MALFORMED]})


def _require_files(scene: Scene) -> None:
    if not scene.sample_file():
        raise NotTested("the server's file_count or file_bytes leaves no room for a test file")


def _facts(file: File) -> JsonObject:
    return {
        "filename": file.filename,
        "media_type": file.media_type or "application/octet-stream",
        "size": len(file.content),
        "sha256": hashlib.sha256(file.content).hexdigest(),
    }


@MESSAGES.check("body-code-points", composing, fix="Count a body in Unicode code points, and store it whole.")
async def body_code_points(scene: Scene) -> str:
    """A body of exactly `body_codepoints` code points is accepted whole, whatever its size in bytes (REQ-35).

    Sends that many characters, nearly all outside the Basic Multilingual Plane, and reads them back.
    """
    sent, limit = scene["longest"], scene.setting("body_codepoints")
    got = outcome(sent)
    if succeeded(sent):
        stored = text_at(scene.message("history", "longest"), "body") or ""
        got = "stored whole" if stored == scene.facts["longest"] else f"stored as {len(stored)} other code points"
    expect(f"REQ-35: a body of exactly {limit} code points is", got, "stored whole", sent)
    return f"{limit} code points were stored whole"


@MESSAGES.check("body-too-long", composing, fix="Refuse the whole send, and give `limit` and `settings_revision`.")
async def body_too_long(scene: Scene) -> Outcome:
    """A longer body is refused whole, with `text_too_long` and the limit (REQ-36).

    Sends one code point more than `body_codepoints`.
    """
    step = "a body one code point over the limit"
    cases = expect_refusals(scene.refused({step: Refusal(400, "text_too_long")}))
    if dig(scene[step].json, "error", "code") == "text_too_long":
        with cases.of("the limit"):
            expected = {"limit": scene.setting("body_codepoints"), "settings_revision": scene.setting("revision")}
            expect("REQ-36: text_too_long has", picked(dig(scene[step].json, "error"), expected), expected, scene[step])
    return cases.conclude("400 text_too_long, with the limit")


@ATTACHMENTS.check("attachment-facts", reading, needs=("delivery",), fix="Record the name, type, size and SHA-256.")
async def attachment_facts(scene: Scene) -> str:
    """A message's `attachment` gives its file's name, media type, size and SHA-256; other messages have none.

    Sends a small binary file, and reads the history.
    """
    _require_files(scene)
    first, second = (scene.message("history", name).get("attachment") for name in ("first", "second"))
    got = {"with a file": first and picked(first, _facts(File())), "without one": second}
    expected = {"with a file": _facts(File()), "without one": None}
    expect("the `attachment` of a message is", got, expected, scene.all("history"))
    return "the name, type, size and digest are the file's"


@ATTACHMENTS.check(
    "attachment-download",
    reading,
    needs=("attachment-facts",),
    fix="Serve the stored bytes and type, as an attachment.",
)
async def attachment_download(scene: Scene) -> str:
    """A download is the file's bytes, with its media type, marked as an attachment under its name.

    Downloads a file that holds NUL, 0xff and line ends.
    """
    download, file = scene["download"], File()
    answer(download)
    disposition, _, parameters = download.headers.get("content-disposition", "").partition(";")
    name = file.filename if file.filename in unquote(parameters) else parameters
    aspects = ("bytes in hex", "Content-Type", "Content-Disposition", "filename")
    got = [download.answer.body[:64].hex(), download.answer.media_type, disposition.strip().lower(), name]
    expected = [file.content.hex(), file.media_type, "attachment", file.filename]
    expect("a download has", dict(zip(aspects, got, strict=True)), dict(zip(aspects, expected, strict=True)), download)
    return "the bytes, type and name are those sent"


@ATTACHMENTS.check(
    "multipart-forms",
    composing,
    needs=("attachment-facts",),
    fix="Take the two parts in either order, each maybe empty.",
)
async def multipart_forms(scene: Scene) -> str:
    """The parts may come in either order; an empty file is a file and needs no body; without a file it is a text send.

    Sends an empty, untyped file ahead of metadata with no body; then metadata alone. Lists the channel's files.
    """
    _require_files(scene)
    seen = scene.all(*_FORMS, "files")
    files = {scene.name_of(one.get("message_id")): one.get("file") for one in items(scene.all("files"), "files")}
    for step, expected in zip(_FORMS, (_facts(_EMPTY), None), strict=True):
        file = files.get(step) and picked(files[step], _facts(_EMPTY))
        got = {"file": file} if succeeded(scene[step]) else outcome(scene[step])
        expect(f"a multipart send with {step} gives", got, {"file": expected}, seen)
    return "both were sent, and only the first is among the channel's files"


@ATTACHMENTS.check("multipart-strict", malformed_uploads, fix="Take one `metadata` part and at most one `file`.")
async def multipart_strict(scene: Scene) -> Outcome:
    """A multipart send with any other parts, or a bad filename or media type, is refused (REQ-37).

    Sends seven such requests, addressed to nobody.
    """
    refusals = {step: Refusal(400, *codes.split(" or ")) for step, codes in _MALFORMED.items()}
    return expect_refusals(scene.refused(refusals)).conclude(f"{len(refusals)} malformed uploads got their 400s")
