"""A full MCP run, beside the official suite over HTTP and mcp-lighthouse on stdio."""

import shlex
import sys

from tests.bench.harness import timed
from tests.bench.latency import as_remote, delayed
from tests.interop.mcp_programs import SCRIPTS, conformance, everything, node, official, python
from tests.interop.peers import python_peer
from tests.support import WIREPROOF, serve_command, serving

RUN = [*WIREPROOF, "run", "mcp"]


def rows(scratch):
    lighthouse = python_peer("mcp-lighthouse", "mcp-lighthouse==0.4.0") / "mcp-lighthouse"

    def over_http(work, url, *options, **more):
        peer = {"peer_name": "official suite", "peer": conformance(url)}
        return timed(f"mcp, HTTP, {work}", [*RUN, url, *options], cwd=scratch, **peer, **more)

    def on_stdio(work, server, **more):
        peer = {"peer_name": "mcp-lighthouse", "peer": [lighthouse, "scan", "--stdio", shlex.join(server)]}
        return timed(f"mcp, stdio, {work}", [*RUN, "--", *server], cwd=scratch, **peer, **more)

    requests = []
    with serving("mcp") as url, delayed(url, requests=requests) as far:
        yield over_http("reference server", url, note="we test both eras, the peer one")
        yield over_http("reference server, 2025-11-25 only", url, "--spec-version", "2025-11-25")
        yield over_http("reference server, 50 ms", far, rounds=3, requests=requests)
        yield over_http("reference server, 50 ms, as a remote host", as_remote(far), rounds=3)
    with everything() as url:  # the official suite calls only its own fixtures, which this server lacks
        yield over_http("server-everything", url, exits=(1,))
    yield on_stdio("reference server", serve_command("mcp"))
    yield on_stdio("TypeScript SDK", node(SCRIPTS / "server.cjs"), exits=(1,))
    for sdk in (1, 2):
        yield on_stdio(f"Python SDK {sdk}", python(sdk, "server.py"))
    store = f"MEMORY_FILE_PATH={scratch / 'memory.jsonl'}"
    yield on_stdio("server-memory", ["env", store, *node(official("server-memory"))])
    for size in (10, 500, 5000):
        yield on_stdio(f"{size:,} tools", [sys.executable, str(SCRIPTS / "many_tools.py"), str(size)])
