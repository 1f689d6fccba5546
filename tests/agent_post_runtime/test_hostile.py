"""A runtime that is out of control ends in a verdict, with no `error`, and leaves no process and no folder behind."""

import json
import os
import signal
import subprocess
import time

import pytest

import wireproof
from tests.support import WIREPROOF, has_ended, until
from wireproof_providers.agent_post_runtime import Runtime

NOTE = "echo $$ $HOME >> started"
# One child stays in the group and one leaves it; neither minds SIGTERM.
LITTER = "trap '' TERM; sleep 600 & echo $! $HOME >> started; set -m; sleep 600 & echo $! $HOME >> started"
POST = r"""exec 3<>/dev/tcp/127.0.0.1/${AGENT_POST_URL##*:}; printf 'POST /api/v1/%s HTTP/1.1\r\nHost: x\r\n"""
POLL = POST + r"""Connection: close\r\nContent-Length: 0\r\n\r\n' inbox/claim >&3; cat <&3"""
FLOOD = POST + r"""Content-Length: 99999999999\r\n\r\n' messages/direct >&3; yes >&3; sleep 600"""


def write_manifest(folder, turn, **members):
    manifest = Runtime({}).manifest() | {"turn": ["bash", "-c", f"{NOTE}; {turn}"], **members}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder / "manifest.json"


def assert_nothing_is_left(folder):
    started = [line.split() for line in (folder / "started").read_text().splitlines()]
    assert started and not any(os.path.exists(home) for _, home in started)
    until(lambda: all(has_ended(int(pid)) for pid, _ in started))  # SIGKILL takes a moment


@pytest.mark.parametrize(
    ("turn", "check", "status", "evidence"),
    [
        (f"{LITTER}; yes", "turn-ends", "fail", "did not end within 1 s"),
        (f"{LITTER}; kill -STOP $$", "turn-ends", "fail", "did not end within 1 s"),
        (f"{LITTER}; printf 'Error: no config\\n\\377'; exit 9", "turn-ends", "fail", "exited with status 9"),
        (FLOOD, "lifecycle-quiet", "not_tested", "the most that is kept"),
        ('yes | head -c 2000000 | "$AGENT_POST_WORKER" read', "lifecycle-quiet", "not_tested", "the most that is kept"),
        (f"{POLL}; yes | head -c 2000000", "lifecycle-no-secrets", "not_tested", "too long to search"),
        (f"{POLL}; touch ~/{{1..25}}.log", "lifecycle-no-secrets", "not_tested", "5 were not read"),
    ],
    ids=["endless output", "stopped", "children", "endless request", "huge prompt", "huge output", "many logs"],
)
def test_a_wild_turn(tmp_path, turn, check, status, evidence):
    patience = {"start_timeout": 1} if "did not end" in evidence else {}
    only = "lifecycle-quiet" if check == "turn-ends" else check
    report = wireproof.run("agent-post-runtime", write_manifest(tmp_path, turn), only=only, **patience)
    assert (report[check].status, report.having("error")) == (status, [])
    assert evidence in report[check].evidence
    assert_nothing_is_left(tmp_path)


@pytest.mark.parametrize(
    ("printing", "problem"),
    [
        ("yes | head -c 2000000", "it printed 1 MiB or more"),
        ("yes [ | head -c 400000", "which is not JSON"),
        (r"printf '\377\376\033[2J'", "which is not JSON"),
    ],
)
def test_a_wild_status_command(tmp_path, printing, problem):
    manifest = Runtime({}).manifest() | {"status": ["bash", "-c", f"{LITTER}; {printing}"]}
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    result = wireproof.run("agent-post-runtime", tmp_path / "manifest.json", only="ingest-provenance").results[0]
    assert result.status == "not_tested" and problem in result.evidence
    assert_nothing_is_left(tmp_path)


def test_ctrl_c_in_mid_turn(tmp_path):
    manifest = write_manifest(tmp_path, f"{LITTER}; {POLL}; touch polled; sleep 600")
    with subprocess.Popen([*WIREPROOF, "run", "agent-post-runtime", manifest], stdout=subprocess.PIPE) as run:
        while not (tmp_path / "polled").exists():
            assert run.poll() is None
            time.sleep(0.02)
        run.send_signal(signal.SIGINT)
        output = run.stdout.read()
    assert run.returncode == 130 and b"ERROR" not in output
    assert_nothing_is_left(tmp_path)
