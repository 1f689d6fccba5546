"""What went wrong while a page loaded, which may be why it has no tools."""

import re
from base64 import b64decode
from contextlib import suppress
from itertools import accumulate
from urllib.parse import urlsplit

from wireproof import show
from wireproof.rawjson import JsonObject, objects_at
from wireproof_suite.webmcp.browser.devtools import DevTools, Rejected, first_line

_MISSPELT = re.compile(r"modelContext\??\.register\w* is not a function")
_MOST_ERRORS = 10


async def fatal_error(devtools: DevTools) -> str | None:
    """An uncaught error that stopped a script with a `registerTool` call still ahead of it."""
    for error in devtools.events.errors[:_MOST_ERRORS]:
        with suppress(Rejected):
            if await _prevents_registration(devtools, error):
                return _described(error)
    return None


def first_mishap(devtools: DevTools) -> str | None:
    """It may have nothing to do with tools, so it is only a clue."""
    for path, status in devtools.events.missing_scripts:
        return f"the script {show(path)} answered HTTP {status}"
    for error in devtools.events.errors:
        return f"a script threw {show(_described(error), 300)}"
    return None


def _described(error: JsonObject) -> str:
    place = next(iter(objects_at(error, "stackTrace", "callFrames")), error)
    return f"{first_line(error.get('exception'))} at {urlsplit(place.get('url', '')).path}:{place['lineNumber'] + 1}"


async def _prevents_registration(devtools: DevTools, error: JsonObject) -> bool:
    said, frames = first_line(error.get("exception")), objects_at(error, "stackTrace", "callFrames")
    if _MISSPELT.search(said):
        return True
    if not frames:
        return said.startswith("SyntaxError") and "registerTool" in await _unparsed_script(devtools, error)
    await devtools.send("Debugger.enable")
    await devtools.send("Debugger.setSkipAllPauses", skip=True)
    # The callers of a function whose promise was rejected may well have carried on.
    for frame in frames[:1] if "in promise" in error["text"] else frames:
        done, unrun = await _split_at(devtools, frame)
        if "registerTool" in unrun or _is_inside_call(done):
            return True
    return False


def _is_inside_call(source: str) -> bool:
    """Whether the source ends among the arguments of a `registerTool` call."""
    _, found, rest = source.rpartition("registerTool(")
    return bool(found) and min(accumulate(((one == "(") - (one == ")") for one in rest), initial=1)) > 0


async def _split_at(devtools: DevTools, place: JsonObject) -> tuple[str, str]:
    """The script up to where it stopped, and what that function had left to do."""
    source: str = (await devtools.send("Debugger.getScriptSource", scriptId=place["scriptId"]))["scriptSource"]
    script = devtools.events.scripts.get(place["scriptId"], {})
    start = {name: place[name] for name in ("scriptId", "lineNumber", "columnNumber")}
    ahead = (await devtools.send("Debugger.getPossibleBreakpoints", start=start, restrictToFunction=True))["locations"]
    # Places count from the start of the file, and an inline script's source from the start of its element.
    source = "\n" * int(script.get("startLine", 0)) + " " * int(script.get("startColumn", 0)) + source
    at, end = _offset(source, place), _offset(source, ahead[-1] if ahead else place)
    return source[:at], source[at : end + len("registerTool") * source.startswith("registerTool", end)]


def _offset(text: str, place: JsonObject) -> int:
    return sum(len(line) + 1 for line in text.split("\n")[: place["lineNumber"]]) + int(place["columnNumber"])


async def _unparsed_script(devtools: DevTools, place: JsonObject) -> str:
    """The debugger does not keep a script that failed to parse, so it is cut out of its file."""
    reply = await devtools.send("Page.getResourceContent", frameId=devtools.events.main_frame, url=place.get("url", ""))
    text: str = b64decode(reply["content"]).decode(errors="replace") if reply["base64Encoded"] else reply["content"]
    at = _offset(text, place)
    return text[:at].rpartition("<script")[2] + text[at:].partition("</script")[0]
