"""Finding, starting and ending the browser.

Playwright belongs to the event loop that started it. It gets a loop and a thread of its own, so that one browser
can serve several runs, and so that cancelling a run never interrupts the browser's shutdown.
"""

import asyncio
import atexit
import os
import shutil
import threading
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import Future
from functools import wraps
from importlib.util import find_spec
from typing import Any, Concatenate, Protocol

lazy from playwright.async_api import Browser, async_playwright

from wireproof import Untestable, UsageError

HOW_TO_GET_ONE = "install a current Chrome or Chromium (on Debian: apt install chromium), or name one with --browser"

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "google-chrome-beta", "chrome")
_PLACES = (
    "/opt/google/chrome/chrome",
    "/snap/bin/chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome Canary.app/Contents/MacOS/Google Chrome Canary",
)
_SWITCHES = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-gpu",
    # A page's traffic goes through its gate, which resolves names itself. Nothing else may get out.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
)
# Chromium reads only the last list of features. The window's own web pages would triple the cost of a tab.
_FEATURES = {
    "--enable-features": "WebMCP",
    "--disable-features": "WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton,PreloadTopChromeWebUI,"
    "SpareRendererForSitePerProcess,HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,MediaRouter,OptimizationHints,"
    "NetworkTimeServiceQuerying,PreconnectToSearch,LensOverlay,AimEnabled,PaintHolding,Translate",
}


def find_browser(named: str | None, environ: Mapping[str, str]) -> str:
    if find_spec("playwright") is None:
        raise UsageError("checking a page needs the webmcp extra: pip install '.[webmcp]' in a clone of Wireproof")
    named = named or environ.get("CHROME_PATH")
    for candidate in [named] if named else [*_NAMES, *_PLACES]:
        if found := shutil.which(candidate, path=environ.get("PATH")):
            return found
    raise Untestable(f"no browser {f'at {named}' if named else 'was found'}: {HOW_TO_GET_ONE}")


def launch_options(path: str, extra: tuple[str, ...], seconds: float) -> dict[str, Any]:
    features, others = dict(_FEATURES), []
    for switch in extra:
        name, _, value = switch.partition("=")
        if name in features:
            features[name] += f",{value}"
        else:
            others.append(switch)
    return {
        "executable_path": path,
        "args": [*_SWITCHES, *(f"{name}={value}" for name, value in features.items()), *others],
        "chromium_sandbox": os.geteuid() != 0,  # as root, Chromium refuses to start with it
        "timeout": seconds * 1000,
        "handle_sigint": False,
    }


class Chromium:
    """Starts at once, in the background. If this process is killed, Playwright's driver ends the browser."""

    def __init__(self, options: dict[str, Any]) -> None:
        self._loop = asyncio.new_event_loop()
        self._launched: Future[Browser] = Future()
        self._launched.set_running_or_notify_cancel()
        self._closing = asyncio.Event()
        self.is_proved = False  # it has passed its self-test
        self._thread = threading.Thread(target=self._serve, args=[options], name="wireproof-browser", daemon=True)
        self._thread.start()

    async def browser(self) -> Browser:
        return await asyncio.wrap_future(self._launched)

    async def run[Value](self, work: Coroutine[Any, Any, Value]) -> Value:
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._loop))

    @property
    def is_running(self) -> bool:
        return not self._launched.done() or (not self._launched.exception() and self._launched.result().is_connected())

    def close(self) -> None:
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._closing.set)
            self._thread.join()

    def _serve(self, options: dict[str, Any]) -> None:
        # Replies that come for a tab after it has closed are of no interest.
        self._loop.set_exception_handler(lambda loop, context: None)
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._hold(options))

    async def _hold(self, options: dict[str, Any]) -> None:
        closing = asyncio.create_task(self._closing.wait())
        try:
            async with async_playwright() as playwright:  # the driver ends its browsers when it stops
                launching = asyncio.create_task(playwright.chromium.launch(**options))
                await asyncio.wait([launching, closing], return_when=asyncio.FIRST_COMPLETED)
                if launching.done():
                    self._launched.set_result(launching.result())
                    await closing
        except Exception as error:
            if not self._launched.done():
                self._launched.set_exception(Untestable(_launch_failure(options["executable_path"], str(error))))
        await closing


def _launch_failure(path: str, log: str) -> str:
    if "sandboxing failed" in log or "No usable sandbox" in log:
        return f"{path} cannot start its sandbox: allow user namespaces, or install the chromium-sandbox package"
    return f"{path} did not start ({log.splitlines()[0].removeprefix('BrowserType.launch: ')}): {HOW_TO_GET_ONE}"


_kept: dict[str, Chromium] = {}


def kept(options: dict[str, Any]) -> Chromium:
    """A browser that stays until this process ends."""
    key = repr(options)
    if key not in _kept or not _kept[key].is_running:
        _kept[key] = Chromium(options)
        atexit.register(_kept[key].close)
    return _kept[key]


class InBrowser(Protocol):
    chromium: Chromium


def on_browser_loop[Self: InBrowser, **Arguments, Value](
    method: Callable[Concatenate[Self, Arguments], Coroutine[Any, Any, Value]],
) -> Callable[Concatenate[Self, Arguments], Coroutine[Any, Any, Value]]:
    """Let a method that uses Playwright be awaited from any loop."""

    @wraps(method)
    async def there(self: Self, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
        return await self.chromium.run(method(self, *args, **kwargs))

    return there
