"""What the results of tools, prompts and resources have in common."""

from collections.abc import Iterator

from wireproof import NotTested, Violation, show
from wireproof.rawjson import JsonObject, list_at, object_at, text_at
from wireproof_spec.mcp.formats import NOT_IN_BASE64
from wireproof_suite.mcp.era import Era
from wireproof_suite.mcp.evidence import misshapen, problems, seen
from wireproof_suite.mcp.replies import Reply


def complete_result(reply: Reply, subject: str) -> JsonObject:
    if not reply.required().has_result:
        raise NotTested(f"{subject} got {reply.describe()}, so there is no result to judge", exchange=reply.exchange)
    if reply.result.get("resultType") == "input_required":
        raise NotTested(f"{subject} asked for input, which Wireproof does not give")
    return reply.result


def _binary_members(result: JsonObject) -> Iterator[tuple[str, str | None]]:
    blocks = {f"/content/{at}": block for at, block in enumerate(list_at(result, "content"))}
    blocks |= {
        f"/messages/{at}/content": object_at(one, "content") for at, one in enumerate(list_at(result, "messages"))
    }
    for pointer, block in blocks.items():
        if text_at(block, "type") in ("image", "audio"):
            yield f"{pointer}/data", text_at(block, "data")
        yield f"{pointer}/resource/blob", text_at(block, "resource", "blob")
    for at, item in enumerate(list_at(result, "contents")):
        yield f"/contents/{at}/blob", text_at(item, "blob")


def judge_content(era: Era, reply: Reply, subject: str) -> str:
    """The result has its shape, and its binary parts are base64."""
    result = complete_result(reply, subject)
    for problem in problems(reply, era.revision):
        raise Violation(**misshapen(subject, problem, reply.exchange))
    for pointer, text in _binary_members(result):
        if text and (bad := NOT_IN_BASE64.search(text)):
            observed = "a data: URL" if text.startswith("data:") else f"{show(bad[0][0])} at offset {bad.start()}"
            raise Violation(**seen(f"{subject}: {pointer} has", observed, "plain base64", reply.exchange))
    return "the result has its shape"
