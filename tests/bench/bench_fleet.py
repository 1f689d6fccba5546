"""A registry of providers, each 50 ms away. BENCH_FLEET sets how many; a tenth as many shows if memory is flat."""

import os
import sys
import threading
from contextlib import contextmanager, suppress

import psutil

from tests.bench.harness import timed
from tests.bench.latency import delayed
from tests.support import WIREPROOF, serving

SIZE = int(os.environ.get("BENCH_FLEET", "1000"))
PROTOCOLS = os.environ.get("BENCH_FLEET_PROTOCOLS", "mcp cgp").split()


@contextmanager
def sampled_memory():
    """Megabytes, each second, of all the processes started within the block. Shared pages count once."""
    before, samples, over = set(psutil.Process().children(recursive=True)), [0], threading.Event()

    def sample():
        while not over.wait(1):
            with suppress(psutil.Error):
                ours = set(psutil.Process().children(recursive=True)) - before
                samples.append(sum(process.memory_full_info().pss for process in ours) / 2**20)

    threading.Thread(target=sample, daemon=True).start()
    yield samples
    over.set()


def rows(scratch):
    for protocol in PROTOCOLS:
        requests = []
        with serving(protocol) as near, delayed(near, requests=requests) as url:
            for size in (max(SIZE // 10, 1), SIZE):
                listing = scratch / f"{protocol}-{size}.txt"
                listing.write_text("".join(f"{protocol} {url}?provider={number}\n" for number in range(size)))
                command = [*WIREPROOF, "fleet", listing, "--out", listing.with_suffix("")]
                requests.clear()
                with sampled_memory() as samples:
                    row = timed(f"`fleet`, {size:,} {protocol} providers at 50 ms", command, rounds=1)
                row.note = f"{max(samples):.0f} MB with the workers; one server on the same cores plays every provider"
                yield row
            bare = [sys.executable, "-m", "tests.bench.bare_requests", url, len(requests)]
            yield timed(f"{len(requests):,} bare httpx requests", bare, rounds=1, note="the floor of the row above")
