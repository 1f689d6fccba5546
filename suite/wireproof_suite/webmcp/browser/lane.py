"""One run's use of the browser."""

import asyncio
from collections.abc import Mapping

import anyio
lazy from playwright.async_api import Error

from wireproof import LocalPath, NotTested, Owner, Run, Untestable
from wireproof.wire.origins import is_loopback
from wireproof_suite.webmcp.browser.chromium import Chromium, find_browser, kept, launch_options
from wireproof_suite.webmcp.browser.gate import Gate
from wireproof_suite.webmcp.browser.site import Site
from wireproof_suite.webmcp.options import Options
lazy from wireproof_suite.webmcp.browser.devtools import DevTools
lazy from wireproof_suite.webmcp.browser.tab import Tab, Visit

_TAB_START = 20.0
_BOUND_COOKIES = "--enable-features=EnablePortBoundCookies,EnableSchemeBoundCookies"


class BrowserLane:
    runtime_id = "chrome-webmcp"

    def __init__(self, chromium: Chromium, visit: Visit, version: str) -> None:
        self.browser_version: str | None = version
        self._chromium = chromium
        self._visit = visit
        self._tabs: list[Tab] = []
        self._spare: Tab | None = None

    @classmethod
    async def start(cls, run: Run) -> BrowserLane:
        options: Options = run.options
        site = Site.of_path(run.target.path) if isinstance(run.target, LocalPath) else Site(run.url, run.headers)
        switches = (*options.browser_arg, *([_BOUND_COOKIES] if site.cookies else []))
        path = find_browser(options.browser, run.settings.environ)
        launch = launch_options(path, switches, run.settings.start_timeout)
        chromium = kept(launch) if options.keep_browser else Chromium(launch)
        if not options.keep_browser:
            run.resources.push_async_callback(anyio.to_thread.run_sync, chromium.close)
        gate = Gate(
            site.url,
            options.trust_host,
            public=not (options.offline or run.is_fixture),
            loopback=is_loopback(site.url) and not (options.offline or run.is_fixture),
        )
        proxy = await gate.open(run.tasks)
        version = (await chromium.browser()).version

        timeouts = run.settings.timeout, options.call_timeout or run.settings.timeout
        lane = cls(chromium, Visit(site, gate, proxy, options.wait, *timeouts, options.state_probe), version)
        if options.keep_browser:
            run.resources.push_async_callback(lane.close_tabs)
        return lane

    async def open(self) -> Tab:
        spare, self._spare = self._spare, None
        return spare or await self._chromium.run(self._new_tab())

    async def self_test(self) -> str | None:
        if self._chromium.is_proved:
            return None
        tab = await self.open()
        try:
            problem = await tab.self_test()
        except Untestable as error:
            return error.evidence
        self._spare, self._chromium.is_proved = tab, problem is None
        return problem

    async def stranded_tools(self) -> Mapping[str, str]:
        return await (await self.open()).stranded_tools()

    async def close_tabs(self) -> None:
        for tab in self._tabs:
            await tab.close()

    async def _new_tab(self) -> Tab:
        visit = self._visit
        try:
            async with asyncio.timeout(visit.timeout + _TAB_START):
                devtools = await DevTools.attach(await self._chromium.browser(), visit.site, visit.proxy, visit.timeout)
        except (Error, TimeoutError) as error:
            why = str(error).partition("\n")[0] or "it does not answer"
            raise NotTested(f"the browser cannot open a tab: {why}", owner=Owner.BROWSER) from None
        self._tabs.append(Tab(self._chromium, devtools, visit))
        return self._tabs[-1]
