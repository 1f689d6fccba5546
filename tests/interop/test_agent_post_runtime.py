"""Runtimes in two other languages, one behind flock and timeout; and the proof, repeated on a busy machine."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

import wireproof
from tests.support import ROOT
from wireproof.proof.matrix import prove
from wireproof_misbehave.agent_post_runtime import MODES

pytestmark = pytest.mark.interop

NODE = ROOT / "tests" / "agent_post_runtime" / "node"
PERL = NODE.with_name("perl")
needs_perl = pytest.mark.skipif(
    subprocess.call("perl -MHTTP::Tiny -MJSON::PP -e 1", shell=True, stderr=subprocess.DEVNULL) != 0,
    reason="not run: needs perl with its core modules",
)
needs_node = pytest.mark.skipif(
    not all(map(shutil.which, ["node", "flock", "timeout"])), reason="not run: needs node, flock and timeout"
)


@pytest.mark.parametrize(
    "source",
    [pytest.param(NODE / "agent.mjs", marks=needs_node), pytest.param(PERL / "agent.pl", marks=needs_perl)],
    ids=["javascript", "perl"],
)
def test_a_short_runtime_keeps_all_five_profiles(source):
    report = wireproof.run("agent-post-runtime", source.with_name("manifest.json"))
    assert len(source.read_text().splitlines()) <= 60
    assert {one.id: one.status for one in report.results if one.status != "pass"} == {
        "read-actual-context": "not_tested",
        "lifecycle-scheduled-peer": "not_tested",
    }


@needs_node
@pytest.mark.parametrize(
    ("check", "right", "wrong"),
    [
        ("read-before-ack", "code !== 0) continue;", "code !== 0);"),
        ("read-ack-result", 'status === "read" || status === "already_read"', "status"),
        ("ingest-store-before-ack", 'receipt: "none" });\n  save();', 'receipt: "none" });'),
        ("work-once-per-message", "if (!find(message.id)) state", "state"),
        ("outbox-restart", 'send.state = "unknown"; save();', 'send.state = "unknown";'),
        ("outbox-recorded-state", "one.sender_id === env.AGENT_POST_AGENT_ID && ", ""),
        ("lifecycle-no-overlap", r"flock -n -E 75 \"$AGENT_POST_STATE_DIR/lock\" ", ""),
        ("lifecycle-children", 'kill(-pid, "SIGKILL")', 'kill(-pid, "SIGTERM")'),
    ],
)
def test_one_slip_in_it_is_caught(tmp_path, check, right, wrong):
    sources = {path.name: path.read_text() for path in NODE.iterdir()}
    assert sum(text.count(right) for text in sources.values()) == 1
    for name, text in sources.items():
        (tmp_path / name).write_text(text.replace(right, wrong))
    report = wireproof.run("agent-post-runtime", tmp_path / "manifest.json", only=check, timeout=2)
    assert [one.id for one in report.failures] == [check]


@pytest.mark.nightly
@pytest.mark.parametrize("name", MODES.by_name)
def test_a_mode_trips_no_other_check(tmp_path, name):
    """For speed, the proof runs each mode against its own check alone."""
    mode = MODES.mode(name)
    (path := tmp_path / "manifest.json").write_text(json.dumps(mode.provider({}).manifest()))
    report = wireproof.run("agent-post-runtime", path, allow="write")
    assert {one.id for one in report.having("fail", "warn", "error")} == mode.trips.keys()


@pytest.mark.nightly
def test_the_proof_holds_time_after_time_with_every_core_busy():
    """PROOF_ROUNDS sets how many times."""
    with ExitStack() as stack:
        for _ in range(os.process_cpu_count() or 1):
            spinner = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(spinner.kill)
        for round in range(int(os.environ.get("PROOF_ROUNDS", "20"))):
            assert prove("agent-post-runtime").problems == [], f"round {round + 1}"
