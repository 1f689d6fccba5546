"""Reading a loaded page's tools, and the clues to why it may have none."""

from base64 import b64decode
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlsplit

from wireproof.rawjson import JsonObject, dig, object_at, objects_at, text_at
from wireproof_suite.webmcp.browser.devtools import DevTools, Rejected, first_line
from wireproof_suite.webmcp.lane import Form, Kind, PageTool, Registration, Surface


async def own_frames(devtools: DevTools) -> tuple[dict[str, str], list[str]]:
    """The names that we give the frames of the page's origin, by id; and the origins of the others."""
    tree = (await devtools.send("Page.getFrameTree"))["frameTree"]
    home = tree["frame"]["securityOrigin"]
    names, foreign, seen = {tree["frame"]["id"]: ""}, [], Counter[str]()

    def visit(parent: JsonObject) -> None:
        for child in parent.get("childFrames", ()):
            frame = child["frame"]
            if frame["securityOrigin"] == home or frame["url"].startswith("about:"):
                seen[path := urlsplit(frame["url"]).path] += 1
                names[frame["id"]] = f"frame {path}" + (f" ({seen[path]})" if seen[path] > 1 else "")
                visit(child)
            else:
                foreign.append(frame["securityOrigin"])

    visit(tree)
    return names, foreign


async def survey(devtools: DevTools, lost_requests: list[str]) -> tuple[Surface, dict[str, str]]:
    """The surface, and the id of each frame by its name."""
    seen = await devtools.witness("survey")
    frames, foreign = await own_frames(devtools)
    entries = objects_at(seen, "registrations")
    accepted = {text_at(entry, "name"): entry for entry in entries if "error" not in entry}
    forms = objects_at(seen, "forms")
    controls = {text_at(form, "name"): object_at(form, "controls") for form in reversed(forms)}
    tools = [
        _native(tool, frames[frame], accepted.get(name, {}), controls.get(name, {}))
        for (frame, name), tool in devtools.events.tools.items()
        if frame in frames
    ]
    tools += _polyfilled(objects_at(seen, "polyfilled"), {tool.name for tool in tools})
    surface = Surface(
        tools=sorted(tools, key=lambda tool: (tool.frame, tool.name)),
        registrations=[
            Registration(
                text_at(entry, "name"),
                text_at(entry, "error") or "",
                text_at(entry, "message") or "",
                object_at(entry, "members"),
                object_at(entry, "hints"),
            )
            for entry in entries
        ],
        forms=[Form(text_at(form, "name"), text_at(form, "description")) for form in forms],
        form_issues=list(devtools.events.form_issues),
        title=text_at(seen, "title"),
        denial=text_at(seen, "denial") if dig(seen, "secure") else "the page is not a secure context",
        foreign_origins=foreign,
        fatal_error=None if tools or lost_requests else await _fatal_error(devtools),
        lost_requests=lost_requests,
    )
    return surface, {name: id for id, name in frames.items()}


def _native(tool: JsonObject, frame: str, registration: JsonObject, controls: JsonObject) -> PageTool:
    is_form = "backendNodeId" in tool
    # The browser turns `readOnlyHint: "false"` into true, which is no ground for calling a tool.
    meant_it = dig(registration, "hints", "readOnlyHint") != "string"
    return PageTool(
        tool["name"],
        tool.get("description", ""),
        tool.get("inputSchema", registration.get("arraySchema")),
        read_only=dig(tool, "annotations", "readOnly") is True and meant_it,
        kind=Kind.FORM if is_form else Kind.SCRIPT,
        frame=frame,
        needs_person=is_form and not dig(tool, "annotations", "autosubmit"),
        controls=controls,
    )


def _polyfilled(listed: list[JsonObject], native: set[str]) -> Iterator[PageTool]:
    for name, tool in {text_at(tool, "name"): tool for tool in listed}.items():
        if name is not None and name not in native and name != "wireproof_self_test":
            description = text_at(tool, "description") or ""
            yield PageTool(name, description, tool.get("inputSchema"), tool.get("readOnly") is True, Kind.POLYFILL)


async def _fatal_error(devtools: DevTools) -> str | None:
    """An error during load that stopped a script with a `registerTool` call still ahead of it."""
    for error in devtools.events.early_errors[:10]:
        said = first_line(error.get("exception"))
        frames = objects_at(error, "stackTrace", "callFrames")
        place = frames[-1] if frames else error
        with suppress(Rejected):
            if frames:
                unrun = "" if place["functionName"] else await _rest_of_function(devtools, place)
            else:
                unrun = await _unparsed_script(devtools, place) if said.startswith("SyntaxError") else ""
            if "registerTool" in unrun:
                return f"{said} at {urlsplit(place.get('url', '')).path}:{place['lineNumber'] + 1}"
    return None


async def _rest_of_function(devtools: DevTools, place: JsonObject) -> str:
    """What the outermost function, or else the script, had left to do when it stopped."""
    await devtools.send("Debugger.enable")
    await devtools.send("Debugger.setSkipAllPauses", skip=True)
    source: str = (await devtools.send("Debugger.getScriptSource", scriptId=place["scriptId"]))["scriptSource"]
    script = devtools.events.scripts.get(place["scriptId"], {})
    start = {name: place[name] for name in ("scriptId", "lineNumber", "columnNumber")}
    ahead = (await devtools.send("Debugger.getPossibleBreakpoints", start=start, restrictToFunction=True))["locations"]
    # Places count from the start of the file, and an inline script's source from the start of its element.
    source = "\n" * int(script.get("startLine", 0)) + " " * int(script.get("startColumn", 0)) + source
    return source[_offset(source, place) : _offset(source, ahead[-1] if ahead else place) + len("registerTool")]


def _offset(text: str, place: JsonObject) -> int:
    return sum(len(line) + 1 for line in text.split("\n")[: place["lineNumber"]]) + int(place["columnNumber"])


async def _unparsed_script(devtools: DevTools, place: JsonObject) -> str:
    """The debugger does not keep a script that failed to parse, so it is cut out of its file."""
    reply = await devtools.send("Page.getResourceContent", frameId=devtools.events.main_frame, url=place.get("url", ""))
    text: str = b64decode(reply["content"]).decode(errors="replace") if reply["base64Encoded"] else reply["content"]
    at = _offset(text, place)
    return text[:at].rpartition("<script")[2] + text[at:].partition("</script")[0]
