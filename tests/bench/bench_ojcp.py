"""OJCP: validating a feed, and a default run on loopback and at 50 ms.

WIREPROOF_OJCP_UPSTREAM may hold the command of `ojcp-conformance`, which is in no registry.
"""

import json
import os
import shlex

from tests.bench.harness import timed
from tests.bench.latency import delayed
from tests.support import WIREPROOF, serving
from wireproof_providers.ojcp.basis import SAMPLE

UPSTREAM = shlex.split(os.environ.get("WIREPROOF_OJCP_UPSTREAM", ""))


def _write_feed(path, size):
    """Postings of about 1.8 KB."""
    model = json.loads(SAMPLE.read_bytes())[0] | {"description": "Keep the berth planning service running. " * 16}
    is_array = path.suffix == ".json"
    with path.open("w") as feed:
        for number in range(size):
            before = ("," if number else "[") if is_array else ""
            feed.write(before + json.dumps(model | {"ojcp_id": f"harbor.example:{number}"}) + "\n")
        feed.write("]" if is_array else "")
    return path


def _peer(*arguments):
    return {"peer_name": "@ojcp/conformance", "peer": [*UPSTREAM, *arguments]} if UPSTREAM else {}


def rows(scratch):
    one = _write_feed(scratch / "posting.jsonl", 1)
    yield timed("ojcp: validate one posting", [*WIREPROOF, "validate", "ojcp", one], **_peer("validate", one))
    for name, layout in (("feed.jsonl", "JSON Lines"), ("feed.json", "one array")):
        feed = _write_feed(scratch / name, 100_000)
        size = f"{feed.stat().st_size / 1e6:.0f} MB of JSON"
        yield timed(f"ojcp: validate 100,000 postings, {layout}", [*WIREPROOF, "validate", "ojcp", feed], note=size)
        feed.unlink()

    for label, serve in (
        ("sample site", []),
        ("2,000 jobs", ["--postings", _write_feed(scratch / "jobs.jsonl", 2000)]),
    ):
        with serving("ojcp", None, *serve) as url, delayed(url) as far:
            for where, target in (("loopback", url), ("50 ms", far)):
                # The manifest names the site's own port, which would go round the delay.
                command = [*WIREPROOF, "run", "ojcp", target, "--mcp-endpoint", f"{target}/mcp"]
                yield timed(
                    f"ojcp: default run, {label}, {where}", command, **(_peer("test", url) if target == url else {})
                )
