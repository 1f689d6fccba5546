"""What a tab's DevTools events add up to."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from wireproof.rawjson import JsonObject, object_at

_AWAITED_KINDS = ("Document", "Script", "Fetch", "XHR")
_KEPT = 1000  # of anything that a page can produce without end


class Events:
    def __init__(self) -> None:
        self.main_frame = ""
        self.tools: dict[tuple[str, str], JsonObject] = {}  # by frame id and name
        self.responses: dict[str, JsonObject] = {}
        self.invoked: set[str] = set()
        self.form_issues: dict[str, int | None] = {}  # the first node with each
        self.errors: list[JsonObject] = []
        self.missing_scripts: list[tuple[str, int]] = []  # path and status
        self.scripts: dict[str, JsonObject] = {}
        self.requests: list[str] = []
        self.lost: list[tuple[str, str]] = []  # URL and the browser's reason
        self.in_flight: dict[str, str] = {}
        self.statuses: defaultdict[str, int] = defaultdict(int)  # of documents, by frame id
        self.navigations = 0
        self.dialogs = 0
        self.is_parsed = False
        self.is_loaded = False
        self.is_leaving = False
        self.gone = asyncio.get_running_loop().create_future()
        self._changed = asyncio.Event()

    @property
    def is_gone(self) -> bool:
        return self.gone.done()

    def handlers(self) -> dict[str, Callable[[JsonObject], None]]:
        def noting(handle: Callable[[JsonObject], Any]) -> Callable[[JsonObject], None]:
            def noted(event: JsonObject) -> None:
                handle(event)
                self.wake()

            return noted

        handlers: dict[str, Callable[[JsonObject], Any]] = {
            "WebMCP.toolsAdded": lambda event: self.tools.update({_key(tool): tool for tool in event["tools"]}),
            "WebMCP.toolsRemoved": lambda event: [self.tools.pop(_key(tool), None) for tool in event["tools"]],
            "WebMCP.toolInvoked": lambda event: self.invoked.add(event["invocationId"]),
            # A tool that returns and then navigates is answered twice; the first answer is its own.
            "WebMCP.toolResponded": lambda event: self.responses.setdefault(
                event["invocationId"], event | {"navigations": self.navigations}
            ),
            "Page.frameNavigated": self._navigated,
            "Page.frameRequestedNavigation": self._departing,
            "Page.navigatedWithinDocument": self._staying,
            "Page.frameStoppedLoading": self._staying,
            "Page.frameDetached": lambda event: self._forget(event["frameId"]),
            "Page.domContentEventFired": lambda event: setattr(self, "is_parsed", True),
            "Page.loadEventFired": lambda event: setattr(self, "is_loaded", True),
            "Runtime.exceptionThrown": self._thrown,
            "Debugger.scriptParsed": lambda event: self.scripts.setdefault(event["scriptId"], event),
            "Audits.issueAdded": self._audited,
            "Network.requestWillBeSent": self._requested,
            "Network.responseReceived": self._answered,
            "Network.loadingFinished": lambda event: self.in_flight.pop(event["requestId"], None),
            "Network.loadingFailed": self._failed,
        }
        return {name: noting(handle) for name, handle in handlers.items()}

    async def until(self, condition: Callable[[], object], seconds: float | None = None) -> bool:
        """Whether the condition came to hold in time. A tab that has gone ends the wait."""
        try:
            async with asyncio.timeout(seconds):
                while not condition() and not self.is_gone:
                    self._changed.clear()
                    await self._changed.wait()
        except TimeoutError:
            pass
        return bool(condition())

    def wake(self) -> None:
        self._changed.set()

    def lose_tab(self, _: object = None) -> None:
        if not self.is_gone:
            self.gone.set_result(None)
        self.wake()

    def begin(self) -> None:
        """Forget the traffic so far, before a load or a call."""
        self.requests, self.lost = [], []

    def _navigated(self, event: JsonObject) -> None:
        frame = event["frame"]
        if "parentId" in frame:
            self._forget(frame["id"])
            return
        self.main_frame = frame["id"]
        self.navigations += 1
        self.is_parsed = self.is_loaded = self.is_leaving = False
        for record in (self.tools, self.form_issues, self.errors, self.missing_scripts, self.in_flight):
            record.clear()  # navigation sends no `toolsRemoved`

    def _departing(self, event: JsonObject) -> None:
        self.is_leaving |= event["frameId"] == self.main_frame and event["disposition"] == "currentTab"

    def _staying(self, event: JsonObject) -> None:
        self.is_leaving &= event["frameId"] != self.main_frame

    def _forget(self, frame: str) -> None:
        self.tools = {key: tool for key, tool in self.tools.items() if key[0] != frame}

    def _thrown(self, event: JsonObject) -> None:
        if len(self.errors) < _KEPT:
            self.errors.append(event["exceptionDetails"])

    def _audited(self, event: JsonObject) -> None:
        details = object_at(event, "issue", "details", "genericIssueDetails")
        if (issue := details.get("errorType", "")).startswith("FormModelContext"):
            self.form_issues.setdefault(issue.removeprefix("FormModelContext"), details.get("violatingNodeId"))

    def _requested(self, event: JsonObject) -> None:
        request = event["request"]
        if event.get("type") in _AWAITED_KINDS and request["url"].startswith("http") and len(self.requests) < _KEPT:
            self.in_flight[event["requestId"]] = request["url"]
            self.requests.append(f"{request['method']} {request['url'].partition('?')[0]}")

    def _answered(self, event: JsonObject) -> None:
        response = event["response"]
        if event["type"] == "Document":
            self.statuses[event.get("frameId", "")] = response["status"]
        if event["type"] in ("Fetch", "XHR") and response["mimeType"] == "text/event-stream":
            self.in_flight.pop(event["requestId"], None)
        if event["type"] in _AWAITED_KINDS and response["status"] in (429, 502, 503, 504):
            self.lost.append((response["url"], f"HTTP {response['status']}"))
        elif event["type"] == "Script" and response["status"] >= 400 and len(self.missing_scripts) < _KEPT:
            self.missing_scripts.append((urlsplit(response["url"]).path, response["status"]))

    def _failed(self, event: JsonObject) -> None:
        url = self.in_flight.pop(event["requestId"], None)
        if url and not event.get("canceled"):
            self.lost.append((url, event["errorText"]))


def _key(tool: JsonObject) -> tuple[str, str]:
    return tool["frameId"], tool["name"]
