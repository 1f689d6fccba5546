"""A full CGP run, beside `contextgraph-inspect` on the same provider."""

from tests.bench.harness import timed
from tests.bench.latency import as_remote, delayed
from tests.interop.peers import cargo_peer
from tests.support import WIREPROOF, serve_command, serving

PEER = "contextgraph-inspect"


def rows(scratch):
    upstream = cargo_peer("contextgraph-conformance", "2.0.0", "release")
    run, inspect = [*WIREPROOF, "run", "cgp"], upstream / PEER

    def on_stdio(work, provider, **options):
        return timed(work, [*run, "--", *provider], peer_name=PEER, peer=[inspect, "stdio", "--", *provider], **options)

    def over_http(work, url, **options):
        return timed(work, [*run, url], peer_name=PEER, peer=[inspect, "http", url], **options)

    yield on_stdio("cgp, stdio, reference provider", serve_command("cgp"))
    for size in (10, 500, 5000):
        folder = scratch / str(size)
        folder.mkdir()
        (folder / "notes.md").write_text("".join(f"# Note {n}\n\nBerth {n} is {n % 17} m long.\n" for n in range(size)))
        yield on_stdio(f"cgp, stdio, {size:,} passages", serve_command("cgp", None, "--folder", folder), rounds=3)
    native = [upstream / "contextgraph-example-docs"]
    yield on_stdio("cgp, stdio, upstream's native example", native, exits=(1,), note="nearly all our own cost")
    requests = []
    with serving("cgp") as url, delayed(url, requests=requests) as far:
        yield over_http("cgp, HTTP, loopback", url)
        yield over_http("cgp, HTTP, 50 ms", far, requests=requests)
        yield over_http("cgp, HTTP, 50 ms, as a remote host", as_remote(far), rounds=3)
