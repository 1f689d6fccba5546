"""The reference runtime, and the JavaScript one. The server is Wireproof's own, so there is no remote case."""

import json
import shutil

from tests.bench.harness import timed
from tests.support import ROOT, WIREPROOF
from wireproof_providers.agent_post_runtime import Runtime

RUN = [*WIREPROOF, "run", "agent-post-runtime"]


def rows(scratch):
    manifest = scratch / "manifest.json"
    manifest.write_text(json.dumps(Runtime({}).manifest()))
    yield timed("agent-post-runtime: one check, reference", [*RUN, manifest, "--only", "outbox-restart"])
    yield timed("agent-post-runtime: five profiles, reference", [*RUN, manifest], note="upstream has no such suite")
    if shutil.which("node"):
        node = ROOT / "tests" / "agent_post_runtime" / "node" / "manifest.json"
        yield timed("agent-post-runtime: five profiles, JavaScript", [*RUN, node])
