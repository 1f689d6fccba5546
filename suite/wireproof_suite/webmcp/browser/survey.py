"""Reading a loaded page's tools."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlsplit

from wireproof import NotTested
from wireproof.rawjson import JsonObject, dig, object_at, objects_at, text_at
from wireproof_suite.webmcp.browser.devtools import MOST_TOOLS, DevTools, Rejected
from wireproof_suite.webmcp.browser.mishaps import fatal_error, first_mishap
from wireproof_suite.webmcp.lane import Control, Form, Kind, PageTool, Registration, Surface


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
    if dig(seen, "tooMany") or len(devtools.events.tools) > MOST_TOOLS:
        raise NotTested(f"the page registers more than Wireproof's limit of {MOST_TOOLS:,} tools")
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
        form_issues={issue: await _tag_of(devtools, node) for issue, node in [*devtools.events.form_issues.items()]},
        title=text_at(seen, "title"),
        denial=text_at(seen, "denial") if dig(seen, "secure") else "the page is not a secure context",
        foreign_origins=foreign,
        fatal_error=None if tools or lost_requests else await fatal_error(devtools),
        mishap=first_mishap(devtools),
        lost_requests=lost_requests,
    )
    return surface, {name: id for id, name in frames.items()}


async def _tag_of(devtools: DevTools, node: int | None) -> str:
    with suppress(Rejected):  # it has left the page
        html: str = (await devtools.send("DOM.getOuterHTML", backendNodeId=node))["outerHTML"]
        return html[: html.find(">") + 1]
    return ""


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
        controls={name: Control(text_at(one, "type"), text_at(one, "bound")) for name, one in controls.items()},
    )


def _polyfilled(listed: list[JsonObject], native: set[str]) -> Iterator[PageTool]:
    for name, tool in {text_at(tool, "name"): tool for tool in listed}.items():
        if name is not None and name not in native and name != "wireproof_self_test":
            description = text_at(tool, "description") or ""
            yield PageTool(name, description, tool.get("inputSchema"), tool.get("readOnly") is True, Kind.POLYFILL)
