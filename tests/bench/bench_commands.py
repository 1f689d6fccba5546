"""Start-up and the proof."""

import os
import sys

from tests.bench.harness import timed
from tests.support import WIREPROOF, serve_command
from wireproof import registry


def rows(scratch):
    yield timed("Python doing nothing", [sys.executable, "-c", "pass"], note="the floor of every row")
    for names, script, transport in (("asyncio and anyio", _ANYIO, "stdio"), ("those and httpx", _HTTPX, "HTTP")):
        yield timed(f"importing {names}", [sys.executable, "-c", script], note=f"the floor of a run on {transport}")
    for protocol in ("cgp", "mcp"):
        yield timed(f"`serve {protocol}`, from its start to the end of an empty stdin", serve_command(protocol))
    yield timed("`--help`", [*WIREPROOF, "--help"])
    yield timed("`--version`", [*WIREPROOF, "--version"])
    if not os.environ.get("BENCH_SKIP_PROOF"):
        without_browser = [name for name in registry.protocols("modes") if name != "webmcp"]
        yield timed("`prove`, all but webmcp", [*WIREPROOF, "prove", *without_browser], rounds=1)


_ANYIO = "import anyio; anyio.run(anyio.sleep, 0)"
_HTTPX = """
import sys; sys.modules["httpx._main"] = None
import anyio, httpx
async def main(): await httpx.AsyncHTTPTransport(verify=False).aclose()
anyio.run(main)
"""
