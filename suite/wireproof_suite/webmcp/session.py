"""What every check is given: the lane, the provider's surface, and pages on which to call its tools."""

from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager

import anyio

from wireproof import Allow, InProcess, NotApplicable, NotTested, Run, Untestable, probe
from wireproof_spec.webmcp.conventions import definition_hash, surface_hash
from wireproof_spec.webmcp.tasks import Adapter
from wireproof_suite.webmcp.consumers.choosing import adapters_for
from wireproof_suite.webmcp.inputs import Declared
from wireproof_suite.webmcp.lane import Kind, Lane, Page, PageTool, Surface, Unresponsive
from wireproof_suite.webmcp.options import Options
lazy from wireproof_suite.webmcp.browser.lane import BrowserLane
lazy from wireproof_suite.webmcp.in_process import ReferenceRuntime

_MOST_PAGES = 8


@contextmanager
def revisiting() -> Iterator[None]:
    """After the first visit, a page that freezes or cannot be loaded ends one probe, not the run."""
    try:
        yield
    except (Unresponsive, Untestable) as error:
        raise NotTested(str(error)) from None


class Visitor:
    """A page, and whether it can still be trusted to answer."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.is_stuck = False
        self.load = object()  # tells apart the loads of the page
        self._filled: set[str] = set()

    async def reach(self, tool: PageTool) -> None:
        """Load the page again if the tool has gone, or is a form that still holds an earlier call's values."""
        if tool.label in self._filled or not await self.page.offers(tool):
            await self.page.load(until=tool)
            self.load, self._filled = object(), set()
        if tool.kind is Kind.FORM:
            self._filled.add(tool.label)
        if not await self.page.offers(tool):
            raise NotTested(f"{tool.label} was not there on a fresh page: raise --wait if it registers late")


class Session:
    def __init__(self, run: Run, lane: Lane, adapters: Mapping[str, Adapter]) -> None:
        self.run = run
        self.lane = lane
        self.adapters = adapters
        self.options: Options = run.options
        self._idle: list[Visitor] = []
        self._room = anyio.Semaphore(_MOST_PAGES)

    @property
    def declared(self) -> Sequence[Declared] | None:
        options = self.options
        return options.tasks.declared if options.declared is None and options.tasks else options.declared

    @property
    def keeps_conventions(self) -> bool:
        return self.options.profile == "upstream"

    def require_conventions(self) -> None:
        if not self.keeps_conventions:
            raise NotApplicable("the draft does not ask for this: opt in with --profile upstream")

    def require_browser(self) -> None:
        if self.lane.browser_version is None:
            raise NotApplicable("this rule binds only a page in a browser")

    def reads(self, tool: PageTool) -> bool:
        """Whether the tool is hinted read-only, and the user's declaration does not say otherwise."""
        return tool.read_only and not any(one.name == tool.name and one.claim is False for one in self.declared or ())

    def is_read(self, tool: PageTool) -> bool:
        """Its effect for scoring, where the user's declaration counts before the hint."""
        return next((one.read_only for one in self.declared or () if one.name == tool.name), tool.read_only)

    def may_call(self, tool: PageTool, *, spelled_out: bool) -> bool:
        return self.reads(tool) or self.run.allows(Allow.WRITE if spelled_out else Allow.DISPOSABLE)

    @probe
    async def browser_fault(self) -> str | None:
        return await self.lane.self_test()

    @probe
    async def surface(self, visit: int) -> Surface:
        """Visit 1 is the one that is judged. Each visit has a profile of its own."""
        if problem := await self.browser_fault():
            raise NotTested(problem)
        page = await self.lane.open()
        surface = await page.load()
        if visit == 1:
            self._idle.append(Visitor(page))
            self._describe(surface)
        else:
            await page.close()
        return surface

    def _describe(self, surface: Surface) -> None:
        tasks, tools = self.options.tasks, self.declared or surface.tools
        self.run.provider_name = (tasks.provider_name if tasks else None) or surface.title or None
        self.run.details["surface"] = {
            "tools": [{"name": tool.name, "effect": tool.effect} for tool in tools],
            "providerDefHash": definition_hash(tools),
            "toolSurfaceHash": surface_hash(tools),
        }

    async def tools(self) -> Sequence[PageTool]:
        return (await self.surface(1)).tools

    @asynccontextmanager
    async def visitor(self, *, private: bool = False) -> AsyncIterator[Visitor]:
        """A page that nothing else is using; if `private`, one that nothing else ever uses."""
        async with self._room:
            visitor = self._idle.pop() if self._idle and not private else Visitor(await self.lane.open())
            try:
                with revisiting():
                    yield visitor
            except NotTested:
                visitor.is_stuck = True
                raise
            finally:
                if private or visitor.is_stuck:
                    await visitor.page.close()
                else:
                    self._idle.append(visitor)


@asynccontextmanager
async def open_session(run: Run) -> AsyncIterator[Session]:
    adapters = adapters_for(run, run.options.tasks.tasks) if run.options.tasks else {}
    lane: Lane
    if isinstance(run.target, InProcess):
        lane = ReferenceRuntime(run.target.factory, run.options.call_timeout or run.settings.timeout)
    else:
        lane = await BrowserLane.start(run)
    run.details["lane"] = {"runtimeId": lane.runtime_id, "browserVersion": lane.browser_version}
    run.revisions = [" ".join(filter(None, [lane.runtime_id, lane.browser_version]))]
    yield Session(run, lane, adapters)
