"""Loading the provider's page and calling its tools."""

import asyncio
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import Error

from wireproof import NotTested, Owner, Untestable, UsageError
from wireproof.rawjson import JsonObject, dig, object_at
from wireproof_suite.webmcp.browser.chromium import Chromium, on_browser_loop
from wireproof_suite.webmcp.browser.devtools import LOST, DevTools, Rejected, first_line
from wireproof_suite.webmcp.browser.gate import Gate
from wireproof_suite.webmcp.browser.site import OWN_PAGE, Site
from wireproof_suite.webmcp.browser.survey import survey
from wireproof_suite.webmcp.lane import Call, Ending, Kind, PageTool, State, Surface, Unresponsive

_UNSERIALISABLE = re.compile(r"TypeError: (Converting circular structure|Do not know how to serialize)")
_TOO_LARGE = re.compile(r"RangeError: (larger than Wireproof's limit.*)")  # from witness.js
_MARGIN = 0.05  # a timer set for exactly --wait seconds after load must fire before ours
_REDIRECTS = 5
_SELF_TEST = 20.0
_AFTERMATH = 2.0  # the longest wait for what a page had begun when --wait ran out
_PRESS_SUBMIT = """function () {
  if (!this.matches(":tool-form-active")) return;
  const button = [...Reflect.get(HTMLFormElement.prototype, "elements", this)].find((one) => one.type === "submit");
  HTMLFormElement.prototype.requestSubmit.call(this, button);
}"""


@dataclass(frozen=True)
class Visit:
    """What every tab of a run has in common."""

    site: Site
    gate: Gate
    proxy: str
    wait: float
    timeout: float
    call_timeout: float
    state_probe: str | None


class Tab:
    def __init__(self, chromium: Chromium, devtools: DevTools, visit: Visit) -> None:
        self.chromium = chromium
        self._devtools = devtools
        self._events = devtools.events
        self._visit = visit
        self._frames: dict[str, str] = {}
        self._polyfilled: set[str] = set()
        self._loaded_as = -1

    @on_browser_loop
    async def self_test(self) -> str | None:
        """A short --timeout is meant for the page, and must not fail a browser that is still starting."""
        self._devtools.seconds = max(self._visit.timeout, _SELF_TEST)
        try:
            return await self._try_own_tool()
        finally:
            self._devtools.seconds = self._visit.timeout

    async def _try_own_tool(self) -> str | None:
        try:
            await self._navigate(OWN_PAGE)
            if problem := await self._devtools.witness("selfTest"):
                return str(problem)
        except (Rejected, Unresponsive) as error:
            return f"registering a tool failed: {error}"
        self._frames = {"": self._events.main_frame}
        if not await self._events.until(lambda: self._events.tools, _SELF_TEST):
            return "a registered tool was not announced to DevTools"
        call = await self._call(PageTool("echo", ""), {"echo": 1}, False, _SELF_TEST)
        return None if call.output == {"echo": 1} else f"calling a tool failed: {call.error or call.ending}"

    @on_browser_loop
    async def load(self, until: PageTool | None = None) -> Surface:
        await self._navigate(self._visit.site.url)
        for _ in range(_REDIRECTS):
            try:
                self._loaded_as = self._events.navigations
                await self._settle(until)
                surface, self._frames = await survey(self._devtools, self._lost())
            except Rejected:  # the page's own script took it elsewhere
                await self._events.until(lambda: self._events.navigations > self._loaded_as, _AFTERMATH)
                await self._arrive()
                continue
            self._polyfilled = {tool.name for tool in surface.tools if tool.kind is Kind.POLYFILL}
            return surface
        raise NotTested("the page keeps navigating: name the URL at which it comes to rest")

    @on_browser_loop
    async def stranded_tools(self) -> dict[str, str]:
        await self._devtools.inject("stand_ins.js")
        await self.load()
        with suppress(Rejected):
            return object_at(await self._devtools.evaluate('window[Symbol.for("wireproof")].handed'))
        return {}

    @on_browser_loop
    async def is_at_home(self) -> bool:
        events = self._events
        await events.until(lambda: not events.is_leaving, _AFTERMATH)  # a tool may return before its navigation ends
        return events.navigations == self._loaded_as and not (events.is_gone or events.is_leaving)

    async def offers(self, tool: PageTool) -> bool:
        if not await self.is_at_home():
            return False
        return tool.name in self._polyfilled or (self._frames.get(tool.frame), tool.name) in self._events.tools

    @on_browser_loop
    async def call(self, tool: PageTool, arguments: Any, *, cancel: bool = False) -> Call:
        return await self._call(tool, arguments, cancel, self._visit.call_timeout)

    @on_browser_loop
    async def state(self) -> State:
        try:
            state = object_at(await self._devtools.witness("state"))
        except Rejected:  # between two documents
            await self._events.until(lambda: self._events.is_parsed, _AFTERMATH)
            return {}
        if expression := self._visit.state_probe:
            try:
                state["--state-probe"] = await self._devtools.evaluate(
                    f"(async () => JSON.stringify(await ({expression})))()"
                )
            except Rejected as error:
                if self._events.navigations == self._loaded_as:
                    raise UsageError(f"--state-probe: {error}") from None
        return {place: str(value) for place, value in state.items()}

    @on_browser_loop
    async def close(self) -> None:
        with suppress(Error, TimeoutError):
            await asyncio.wait_for(self._devtools.context.close(), self._visit.timeout)

    async def _navigate(self, url: str) -> None:
        if "#" in url and self._events.navigations:  # from the same page, a fragment would load nothing
            await self._navigate(OWN_PAGE)
        events, before = self._events, self._events.navigations
        events.begin()
        try:
            failure = (await self._devtools.send("Page.navigate", url=url, longer=_AFTERMATH)).get("errorText")
        except Rejected as error:
            failure = str(error)
        except Unresponsive:
            failure = "its server did not answer in time: raise --timeout"
        self._require_browser()
        if failure and "HTTP_RESPONSE_CODE" not in failure:
            raise Untestable(f"cannot load the page: {next(iter(self._lost()), failure)}")
        await events.until(lambda: events.navigations > before, self._devtools.seconds)
        await self._arrive()

    async def _arrive(self) -> None:
        events = self._events
        is_parsed = await events.until(lambda: events.is_parsed, self._devtools.seconds)
        self._require_browser()
        if not is_parsed:
            with suppress(Rejected):
                await self._devtools.evaluate("0")  # raises if the page's own script is what holds it up
        if not events.is_parsed:
            raise Untestable(f"the page did not arrive within {self._devtools.seconds:g} s: raise --timeout")
        await events.until(lambda: events.is_loaded, self._visit.timeout)  # a stuck image is not the tools' concern

    async def _settle(self, until: PageTool | None) -> None:
        events, wait = self._events, self._visit.wait
        if until and until.kind is not Kind.POLYFILL:
            await events.until(lambda: any(name == until.name for _, name in events.tools), wait + _AFTERMATH)
            wait = 0
        await self._devtools.witness("settle", (wait + _MARGIN) * 1000 if wait else 0, longer=wait)
        if events.in_flight and not until:
            await events.until(lambda: not events.in_flight, _AFTERMATH)
            await self._devtools.witness("settle", 0)
        if (status := events.statuses[events.main_frame]) >= 400 and not events.tools:
            raise Untestable(f"the page answered HTTP {status}" + (": pass --header" if status in (401, 403) else ""))

    def _require_browser(self) -> None:
        if self._events.is_gone:
            raise NotTested(LOST, owner=Owner.BROWSER)

    def _lost(self) -> list[str]:
        return [
            f"{urlsplit(url).netloc.rpartition('@')[2]}: {self._visit.gate.obstacle_to(url) or reason}"
            for url, reason in self._events.lost
        ]

    async def _call(self, tool: PageTool, arguments: Any, cancel: bool, seconds: float) -> Call:
        events = self._events
        events.begin()
        navigations, dialogs, began = events.navigations, events.dialogs, time.monotonic()
        call = Call(tool, arguments, Ending.TIMED_OUT)
        try:
            async with asyncio.timeout(seconds):
                if tool.kind is Kind.POLYFILL:
                    response = object_at(
                        await self._devtools.witness("callPolyfill", tool.name, arguments, longer=seconds)
                    )
                else:
                    response = await self._invoke(tool, arguments, cancel)
            _read(response, call)
            call.navigated = response.get("navigations", navigations) != navigations
        except TimeoutError, Unresponsive:
            call.error = f"no result within {seconds:g} s"
            if not await self._devtools.browser_answers():
                call.ending, call.error = Ending.LOST, LOST
        except Rejected as error:
            call.ending, call.error = Ending.LOST if events.is_gone else Ending.UNDELIVERED, str(error)
        call.seconds = time.monotonic() - began
        call.opened_dialog = events.dialogs > dialogs
        call.requests, call.lost_requests = list(events.requests), self._lost()
        return call

    async def _invoke(self, tool: PageTool, arguments: Any, cancel: bool) -> JsonObject:
        events, send = self._events, self._devtools.send
        frame = self._frames.get(tool.frame, "")
        node = dig(events.tools.get((frame, tool.name)), "backendNodeId")
        id = (await send("WebMCP.invokeTool", frameId=frame, toolName=tool.name, input=arguments))["invocationId"]
        if cancel or tool.needs_person:
            await events.until(lambda: id in events.invoked or id in events.responses)
        with suppress(Rejected):  # it has ended already
            if cancel:
                await send("WebMCP.cancelInvocation", invocationId=id)
                await events.until(lambda: id in events.responses)
                if dig(events.responses, id, "status") == "Canceled":
                    await self._devtools.witness("cancelled")
            elif tool.needs_person:
                form = (await send("DOM.resolveNode", backendNodeId=node))["object"]["objectId"]
                await send("Runtime.callFunctionOn", objectId=form, functionDeclaration=_PRESS_SUBMIT)
        if not await events.until(lambda: id in events.responses):
            raise Rejected(LOST)
        return events.responses.pop(id)


def _read(response: JsonObject, call: Call) -> None:
    status, exception = response.get("status"), response.get("exception")
    if status == "Completed":
        call.ending, call.output = Ending.RETURNED, response.get("output")
        call.returned_nothing = call.output == "undefined"
    elif status == "Canceled":
        call.ending, call.error = Ending.CANCELLED, response.get("errorText", "")
    elif status != "Error":
        call.ending, call.error = Ending.UNDELIVERED, str(response.get("undelivered"))
    elif too_large := _TOO_LARGE.match(first_line(exception)):
        call.ending, call.error = Ending.UNDELIVERED, f"its results are {too_large[1]}"
    elif call.tool.kind is Kind.FORM:
        call.ending, call.error = Ending.FORM_ERROR, response.get("errorText") or first_line(exception)
    else:
        call.error = first_line(exception) if exception else response.get("errorText", "")
        in_own_code = "at JSON.stringify" in str(dig(exception, "description"))
        call.ending = Ending.UNSERIALISABLE if _UNSERIALISABLE.match(call.error) and not in_own_code else Ending.THREW
