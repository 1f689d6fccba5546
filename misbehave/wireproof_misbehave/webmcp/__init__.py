"""Broken modes and honest variants of the WebMCP shop, and of all that stands between it and a task."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from wireproof import Modes, Settings
from wireproof.proof.modes import Mode
from wireproof_misbehave.webmcp import consumers, definitions, effects, execution, runtime, variants
from wireproof_providers.webmcp import Shop


@asynccontextmanager
async def _in_one_browser(mode: Mode, transport: str, settings: Settings) -> AsyncIterator[Settings]:
    """Trials share a browser, unless they launch it differently, and wait for late tools only if they say so."""
    from wireproof.proof.stage import serving

    thrift = {"wait": 0, "keep_browser": "browser_arg" not in settings.options}
    async with serving("webmcp", mode, transport, replace(settings, options={**thrift, **settings.options})) as staged:
        yield staged


MODES = Modes(
    Shop, topics=[runtime, definitions, execution, effects, consumers, variants], real_time=True, stage=_in_one_browser
)
