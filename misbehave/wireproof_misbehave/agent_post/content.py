"""Faults in a message's text and file."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import override

from wireproof import misbehaviour
from wireproof_providers.agent_post import AgentPost
from wireproof_providers.agent_post.calls import Call
from wireproof_providers.agent_post.refusals import Refusal
from wireproof_providers.agent_post.sending import Draft, Upload
from wireproof_providers.agent_post.store import Json, Row
from wireproof_providers.agent_post.uploads import Part


@misbehaviour(
    "deliver-to-sender", trips={"delivery": "received five and sent one has an unread count of 6, expected 5"}
)
class DeliverToSender(AgentPost):
    """Puts each message into its sender's inbox too."""

    @override
    def audience(self, sender_id: str, channel_id: str) -> list[str]:
        return super().audience("", channel_id)


@misbehaviour("trim-body", trips={"delivery": 'the second message has {"body": "wireproof-… reading: second e'})
class TrimBody(AgentPost):
    """Shows a body without the whitespace at its end."""

    @override
    def message(self, row: Row) -> Json:
        return super().message(row) | {"body": row["body"].rstrip()}


@misbehaviour(
    "hide-own-messages",
    trips={"delivery": 'the history holds ["first", "second", "third", "fourth", "fifth"], expected'},
)
class HideOwnMessages(AgentPost):
    """Leaves what an agent sent out of the history that it reads."""

    @override
    def readable_history(self, call: Call) -> Iterable[Row]:
        return (row for row in super().readable_history(call) if row["sender_id"] != call.agent_id)


@misbehaviour("constant-sequence", trips={"sequence": "have the sequences [0, 0, 0, 0, 0, 0], expected"})
class ConstantSequence(AgentPost):
    """Never fills in `sequence`."""

    @override
    def message(self, row: Row) -> Json:
        return super().message(row) | {"sequence": 0}


@misbehaviour("count-bytes", trips={"body-code-points": 'a body of exactly 8192 code points is "400 text_too_long"'})
class CountBytes(AgentPost):
    """Measures a body in UTF-8 bytes."""

    @override
    def length(self, body: str) -> int:
        return len(body.encode())


@misbehaviour("count-utf16", trips={"body-code-points": 'a body of exactly 8192 code points is "400 text_too_long"'})
class CountUtf16(AgentPost):
    """Measures a body in UTF-16 units, as JavaScript and Java do."""

    @override
    def length(self, body: str) -> int:
        return len(body.encode("utf-16-le")) // 2


@misbehaviour("truncate-body", trips={"body-too-long": "over the limit got 200 sent, expected 400 text_too_long"})
class TruncateBody(AgentPost):
    """Cuts a long body to fit."""

    @override
    def accept(self, draft: Draft) -> Draft:
        return super().accept(replace(draft, body=draft.body[: self.settings.body_codepoints]))


@misbehaviour("withhold-limit", trips={"body-too-long": 'text_too_long has {"limit": null, "settings_revision": null}'})
class WithholdLimit(AgentPost):
    """Says that a body is too long, but not what would fit."""

    @override
    def over_limit(self, code: str, limit: int) -> Refusal:
        return Refusal(code)


@misbehaviour(
    "empty-send", trips={"send-validation": "a send with no body got 200 rejected invalid_target, expected 400"}
)
class EmptySend(AgentPost):
    """Takes a send with neither text nor file."""

    @override
    def send_direct(self, sender_id: str, target_ids: Sequence[str], draft: Draft) -> Json:
        return super().send_direct(sender_id, target_ids, draft if draft.body or draft.file else Draft(" "))


@misbehaviour("wrong-digest", trips={"attachment-facts": '"sha256": "0000000000000000'})
class WrongDigest(AgentPost):
    """Never works out a file's SHA-256."""

    @override
    def attachment(self, row: Row) -> Json:
        return super().attachment(row) | {"sha256": "0" * 64}


@misbehaviour("download-as-text", trips={"attachment-download": 'a download has {"bytes in hex": "00efbfbd'})
class DownloadAsText(AgentPost):
    """Passes a file through a text decoder."""

    @override
    def get_content(self, call: Call) -> Upload:
        file = super().get_content(call)
        return replace(file, content=file.content.decode(errors="replace").encode())


@misbehaviour("drop-empty-file", trips={"multipart-forms": 'no body gives "400 empty_message", expected'})
class DropEmptyFile(AgentPost):
    """Takes a file of no bytes for no file."""

    @override
    def take_parts(self, call: Call, parts: list[Part]) -> None:
        super().take_parts(call, [part for part in parts if part.content])


@misbehaviour("lenient-multipart", trips={"multipart-strict": "a part with an unknown name got 200 rejected"})
class LenientMultipart(AgentPost):
    """Ignores unknown parts, and takes the last of repeated ones, as form parsers do."""

    @override
    def admit_part(self, parts: list[Part]) -> None:
        if parts[-1].name == "file":
            self.admit_file(parts[-1])
