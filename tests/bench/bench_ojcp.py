"""OJCP: validating a feed, and a default run on loopback and at 50 ms.

WIREPROOF_OJCP_UPSTREAM may hold the command of `ojcp-conformance`, which is in no registry.
"""

import json
import os
import shlex

from tests.bench.harness import timed
from tests.bench.latency import delayed
from tests.support import WIREPROOF, free_port, listening, serve_command, serving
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
    for size, name in ((10_000, "feed.jsonl"), (100_000, "feed.jsonl"), (100_000, "feed.json")):
        feed = _write_feed(scratch / name, size)
        work = f"ojcp: validate {size:,} postings, {'one array' if feed.suffix == '.json' else 'JSON Lines'}"
        yield timed(work, [*WIREPROOF, "validate", "ojcp", feed], note=f"{feed.stat().st_size / 1e6:.0f} MB of JSON")
        feed.unlink()

    for size in (10, 500, 5000):
        jobs = ["--postings", _write_feed(scratch / "jobs.jsonl", size)]
        with serving("ojcp", None, *jobs) as url:
            yield _default_run(f"{size:,} jobs, loopback", url)
        port, requests = free_port(), []
        with (
            delayed(f"http://127.0.0.1:{port}", requests=requests) as far,
            listening(serve_command("ojcp", None, "--http", port, "--public-url", far, *jobs)),
        ):
            yield _default_run(f"{size:,} jobs, 50 ms", far, requests=requests)


def _default_run(work, url, **options):
    return timed(f"ojcp, {work}", [*WIREPROOF, "run", "ojcp", url], rest=1, **_peer("test", url), **options)
