"""One tab in a profile of its own, and the DevTools session on it."""

import asyncio
import json
from contextlib import suppress
from importlib.resources import files
from typing import Any

from playwright.async_api import Browser, BrowserContext, CDPSession, Dialog, Error

from wireproof import limits
from wireproof.rawjson import Json, JsonObject, dig
from wireproof_suite.webmcp.browser.events import Events
from wireproof_suite.webmcp.browser.site import OWN_PAGE, Site
from wireproof_suite.webmcp.lane import Unresponsive

LOST = "the browser crashed, hung, or lost the page's process"
MOST_TOOLS = 10_000
_LIMITS = {"tools": MOST_TOOLS, "result": limits.MESSAGE_BYTES, "results": limits.RUN_BYTES}
_DOMAINS = ("Page", "Runtime", "Network", "Audits")


class Rejected(Exception):
    """The browser refused a command, or a script of ours threw."""


class DevTools:
    def __init__(self, context: BrowserContext, session: CDPSession, site: Site, seconds: float) -> None:
        self.events = Events()
        self.context = context
        self._session = session
        self._site = site
        self.seconds = seconds

    @classmethod
    async def attach(cls, browser: Browser, site: Site, proxy: str, seconds: float) -> DevTools:
        context = await browser.new_context(proxy={"server": proxy, "bypass": "<-loopback>"}, accept_downloads=False)
        page = await context.new_page()
        self = cls(context, await context.new_cdp_session(page), site, seconds)
        for name, handler in self.events.handlers().items():
            self._session.on(name, handler)
        self._session.on("Fetch.requestPaused", self._settle_request)
        page.on("dialog", self._decline)
        page.on("crash", self.events.lose_tab)
        page.on("close", self.events.lose_tab)
        commands: list[tuple[str, JsonObject]] = [(f"{domain}.enable", {}) for domain in _DOMAINS]
        commands += [
            ("Fetch.enable", {"patterns": [{"urlPattern": "*" if site.is_intercepted else f"{OWN_PAGE}*"}]}),
            *(("Network.setCookie", cookie) for cookie in site.cookies),
        ]
        await asyncio.gather(*(self._session.send(*command) for command in commands), self.inject("witness.js"))
        with suppress(Rejected):  # an old browser has no such domain, which its self-test reports
            await self.send("WebMCP.enable")
        return self

    async def inject(self, script: str) -> None:
        source = f"{{ const LIMITS = {json.dumps(_LIMITS)}; {files(__package__).joinpath(script).read_text()} }}"
        await self._session.send("Page.addScriptToEvaluateOnNewDocument", {"source": source})

    async def send(self, method: str, *, longer: float = 0, **params: Any) -> JsonObject:
        reply = asyncio.ensure_future(self._session.send(method, params))
        awaited: list[asyncio.Future[Any]] = [reply, self.events.gone]  # a crashed tab never replies
        await asyncio.wait(awaited, timeout=self.seconds + longer, return_when=asyncio.FIRST_COMPLETED)
        if not reply.done():
            reply.cancel()
            if await self.browser_answers():
                raise Unresponsive(f"the page did not respond within {self.seconds:g} s")
            raise Rejected(LOST)
        try:
            return reply.result()
        except Error as error:
            raise Rejected(error.message.rpartition("): ")[2]) from None

    async def browser_answers(self) -> bool:
        """Silence is the page's only if its process lives, and the browser itself still answers."""
        with suppress(TimeoutError, Error):
            async with asyncio.timeout(self.seconds):
                if not self.events.is_gone and await self._session.send("Browser.getVersion"):
                    return True
        self.events.lose_tab()
        return False

    async def evaluate(self, expression: str, *, longer: float = 0) -> Json:
        reply = await self.send(
            "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True, longer=longer
        )
        if "exceptionDetails" in reply:
            raise Rejected(first_line(reply["exceptionDetails"].get("exception")))
        return dig(reply, "result", "value")

    async def witness(self, method: str, *arguments: Json, longer: float = 0) -> Json:
        """Call a method of witness.js."""
        listed = ", ".join(map(json.dumps, arguments))
        return await self.evaluate(f'window[Symbol.for("wireproof")].{method}({listed})', longer=longer)

    async def _settle_request(self, event: JsonObject) -> None:
        method, params = self._site.answer(event["request"])
        with suppress(Error):  # the page may have dropped the request
            await self._session.send(method, {"requestId": event["requestId"], **params})

    async def _decline(self, dialog: Dialog) -> None:
        """Nothing is ever confirmed on the user's behalf, except leaving the page."""
        self.events.dialogs += 1
        with suppress(Error):
            await (dialog.accept() if dialog.type == "beforeunload" else dialog.dismiss())


def first_line(exception: Json) -> str:
    said = dig(exception, "description") or dig(exception, "value")
    return str(said).partition("\n")[0]
