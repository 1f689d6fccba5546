"""Broken modes and honest variants of the WebMCP shop, and of all that stands between it and a task."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import cache

from wireproof import Modes, Settings, UsageError
from wireproof.proof.modes import Mode
from wireproof_misbehave.webmcp import consumers, definitions, effects, execution, runtime, variants
from wireproof_providers.webmcp import Shop
lazy from wireproof.proof.stage import serving
lazy from wireproof.proof.trial import run_trial


@asynccontextmanager
async def _in_one_browser(mode: Mode, transport: str, settings: Settings) -> AsyncIterator[Settings]:
    """Saves what a mode does not need: a browser of its own, the wait for late tools, and a second visit."""
    thrift = {"wait": 0, "keep_browser": "browser_arg" not in settings.options}
    skip = [] if mode.is_honest or "stable-surface" in mode.trips else ["stable-surface"]
    settings = replace(settings, options={**thrift, **settings.options}, skip=[*settings.skip, *skip])
    async with serving("webmcp", mode, transport, settings) as staged:
        yield staged


def _lacks() -> str | None:
    """A run on a page of our own says whether there is a driver and a browser that has WebMCP."""
    try:
        return run_trial("webmcp", "honest", "http").report.reason
    except UsageError as error:
        return str(error)


MODES = Modes(
    Shop,
    topics=[runtime, definitions, execution, effects, consumers, variants],
    real_time=True,
    lacks=cache(_lacks),
    stage=_in_one_browser,
)
