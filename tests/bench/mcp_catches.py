"""How many of our broken MCP modes the official suite catches: `python -m tests.bench.mcp_catches`.

Each mode that fails a MUST over HTTP in the legacy era is served with the official suite's fixtures added.
"""

import anyio

from tests.interop.mcp_programs import conformance
from wireproof.hosting import served
from wireproof_misbehave.mcp import MODES
from wireproof_misbehave.mcp.auth import Protected
from wireproof_providers.mcp import ReferenceServer

PATIENCE_SECONDS = 20


async def is_rejected(provider):
    """A suite that waits on a silent server would in the end time out, and fail it."""
    async with served(provider, {}, {}) as url:
        with anyio.move_on_after(PATIENCE_SECONDS):
            return (await anyio.run_process(conformance(url), check=False)).returncode != 0
    return True


async def main():
    assert not await is_rejected(ReferenceServer)
    failing = [mode for mode in MODES.by_name.values() if mode.fails]
    # It has no stdio, no modern era and no way to send credentials.
    reachable = [
        mode
        for mode in failing
        if "http" in mode.transports
        and "2025-11-25" in mode.provider.revisions
        and not issubclass(mode.provider, Protected)
        and not mode.needs
    ]
    caught = 0
    for mode in reachable:
        rejected = await is_rejected(type(mode.name, (mode.provider, ReferenceServer), {}))
        caught += rejected
        print("caught" if rejected else "missed", mode.name, flush=True)
    print(f"{caught} caught of the {len(reachable)} that it can reach, among {len(failing)} modes that fail a MUST")


if __name__ == "__main__":
    anyio.run(main)
