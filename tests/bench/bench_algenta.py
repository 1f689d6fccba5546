"""A full direct run. ALGENTA_UPSTREAM_RUNNER may give the command of upstream's runner, which no registry has."""

import os
import shlex

from tests.bench.harness import timed
from tests.bench.latency import delayed
from tests.support import WIREPROOF, serving
from wireproof_providers.algenta import Engine
from wireproof_providers.algenta.service import Call, Caller
from wireproof_providers.algenta.store import Record

ENV = {"ALGENTA_API_KEY": "de_test_bench_60b1d8f3a7c5"}


def with_audit_rows(database, rows):
    engine, call = Engine(ENV, database=str(database)), Call(Caller("main", "owner"))
    with engine.store.transaction():
        for number in range(rows):
            engine.audit(call, Record("main", "plan", f"earlier-{number}", "executed", {}), "executed")
    return database


def rows(scratch):
    peer = shlex.split(os.environ.get("ALGENTA_UPSTREAM_RUNNER", "")) or None

    def run(work, url, peer=None, note=""):
        command, env = [*WIREPROOF, "run", "algenta", "--allow", "write"], ENV | {"ALGENTA_BASE_URL": url}
        return timed(work, command, env=env, peer_name="upstream's runner", peer=peer, note=note)

    stall = "includes the 1 s for which a webhook stalls"
    with serving("algenta", env=ENV) as url, delayed(url) as remote:
        yield run("algenta, reference engine, loopback", url, note=stall)
        yield run("algenta, reference engine, 50 ms", remote, note=stall)
    with serving("algenta", None, "--database", with_audit_rows(scratch / "engine.db", 50_000), env=ENV) as url:
        yield run("algenta, 50,000 audit rows on disk", url, note=stall)
    with serving("algenta", "plans-only", env=ENV) as url, delayed(url) as remote:
        yield run("algenta, upstream's routes only, loopback", url, peer)
        yield run("algenta, upstream's routes only, 50 ms", remote, peer)
