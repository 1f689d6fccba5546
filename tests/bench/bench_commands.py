"""Start-up, replay and the proof."""

import os
import subprocess
import sys

from tests.bench.harness import timed
from tests.support import WIREPROOF, serve_command
from wireproof import registry


def rows(scratch):
    yield timed("Python doing nothing", [sys.executable, "-c", "pass"], note="the floor of every row")
    yield timed("importing asyncio, anyio and httpx", [sys.executable, "-c", _IMPORTS], note="the floor of an HTTP run")
    yield timed("`--help`", [*WIREPROOF, "--help"])
    yield timed("`--version`", [*WIREPROOF, "--version"])
    for protocol in ("cgp", "mcp"):
        recording = scratch / f"{protocol}.json"
        record = [*WIREPROOF, "run", protocol, "--record", recording, "--", *serve_command(protocol)]
        subprocess.run(record, check=True, capture_output=True)
        yield timed(f"{protocol}, `--replay`", [*WIREPROOF, "run", protocol, "--replay", recording])
    if not os.environ.get("BENCH_SKIP_PROOF"):
        without_browser = [name for name in registry.protocols("modes") if name != "webmcp"]
        yield timed("`prove`, all but webmcp", [*WIREPROOF, "prove", *without_browser], rounds=1)


_IMPORTS = """
import sys; sys.modules["httpx._main"] = None
import anyio, httpx
async def main(): await httpx.AsyncClient(verify=False).aclose()
anyio.run(main)
"""
