"""What a run reports and leaves behind, beyond the findings that the proof covers."""

import json
import os
import shlex
import signal
import subprocess
import time

import pytest

import wireproof
from tests.support import WIREPROOF, has_ended, serve_command
from wireproof_misbehave.agent_post_runtime import MODES
from wireproof_providers.agent_post_runtime import Runtime


def manifest_of(mode="honest", **changes):
    members = MODES.mode(mode).provider({}).manifest() | changes
    return {name: value for name, value in members.items() if value is not None}


@pytest.fixture
def check(tmp_path):
    def run(manifest, **choices):
        (path := tmp_path / "manifest.json").write_text(json.dumps(manifest))
        return wireproof.run("agent-post-runtime", path, **choices)

    return run


def printing(text):
    return ["printf", "%s", text]


def test_only_claimed_profiles_apply_and_each_missing_hook_is_named(check):
    report = check({"turn": Runtime({}).command(), "profiles": ["durable-work"]})
    assert {one.status for one in report.results if one.group not in (None, "durable-work")} == {"not_applicable"}
    assert {one.status for one in report.results if one.group == "durable-work"} == {"not_tested"}
    assert '"worker": true' in report["work-survives-crash"].evidence
    assert '"approve"' in report["work-approval"].evidence
    assert report.verdict == "untested"


def test_without_a_transcript_or_a_scheduler_the_stronger_evidence_is_not_claimed(check):
    report = check(manifest_of(), only=["read-actual-context", "lifecycle-scheduled-peer", "read-before-ack"])
    assert [one.status for one in report.results] == ["pass", "not_tested", "not_tested"]
    assert {one.evidence_kind for one in report.results} == {"subprocess/protocol"}


@pytest.mark.parametrize(("model", "kind"), [(None, "fixture"), ("some-model", "actual-context")])
def test_a_transcript_is_actual_context_only_if_it_names_a_model(check, model, kind):
    manifest = manifest_of("scripted-model")
    naming = f"""{shlex.join(manifest["transcript"])} | sed 's/^{{/{{"model": {json.dumps(model)}, /'"""
    result = check(manifest | {"transcript": ["sh", "-c", naming]}, only="read-actual-context").results[0]
    assert (result.status, result.evidence_kind) == ("pass", kind)


@pytest.mark.parametrize(("name", "kind"), [({}, "fixture"), ({"name": "some-cron"}, "scheduled-peer")])
def test_a_scheduler_is_scheduled_peer_only_if_it_has_a_name_and_is_always_stopped(check, tmp_path, name, kind):
    manifest = manifest_of("scripted-scheduler")
    manifest["scheduler"] |= name | {"stop": ["touch", "stopped"]}
    result = check(manifest, only="lifecycle-scheduled-peer", allow="write").results[0]
    assert (result.status, result.evidence_kind) == ("pass", kind)
    assert (tmp_path / "stopped").exists()


def test_no_schedule_is_installed_without_permission(check, tmp_path):
    manifest = manifest_of(scheduler={"start": ["touch", "started"], "period_seconds": 1})
    assert check(manifest, only="lifecycle-scheduled-peer").results[0].evidence == "needs --allow write"
    assert not (tmp_path / "started").exists()


def test_a_failure_shows_its_timeline(check):
    trace = check(manifest_of("repost-on-restart"), only="outbox-restart").results[0].trace
    lost, kill, repeat = trace[-3:]
    assert lost.request.startswith("turn 1: POST messages/") and lost.reply.startswith("nothing, in place of: 200")
    assert kill.failure.startswith("turn 1 got SIGKILL")
    assert repeat.request.startswith("turn 2: POST messages/") and '"duplicate"' in repeat.reply


def test_a_leaked_key_and_the_claim_tokens_reach_no_report(check):
    text = check(manifest_of("log-secrets"), only="lifecycle-no-secrets").to_json()
    text += check(manifest_of("log-tokens"), only="lifecycle-no-secrets").to_json()
    assert text.count("[redacted]") >= 2
    assert "apk_" not in text and '"claim_token\\": \\"claim_' not in text


@pytest.mark.parametrize(
    ("status", "problem"),
    [
        (["false"], "exited with status 1"),
        (printing("all well"), "which is not JSON"),
        (printing('{"messages": [{"id": 7}]}'), "/messages/0/id is 7"),
        (printing("{}"), "no receipt even for an ACK that succeeded"),
    ],
)
def test_a_broken_status_command_passes_nothing(check, status, problem):
    result = check(manifest_of(status=status), only="read-ack-result").results[0]
    assert result.status == "not_tested" and problem in result.evidence


def test_a_runtime_that_always_hangs_is_launched_only_once_a_slot(check, tmp_path):
    manifest = manifest_of(turn=["sh", "-c", "echo >> launches; sleep 600"])
    report = check(manifest, start_timeout=1, parallel=2)
    assert [one.id for one in report.failures] == ["turn-ends"]
    assert not report.having("error", "pass")
    assert len((tmp_path / "launches").read_text()) <= 2


def test_the_users_own_account_never_reaches_the_runtime(check, tmp_path):
    environ = {**os.environ, "AGENT_POST_CONFIG": "/mine", "XDG_STATE_HOME": "/mine", "AGENT_POST_API_KEY": "/mine"}
    check(manifest_of(turn=["sh", "-c", "env > seen"]), only="lifecycle-quiet", inherit_env=True, environ=environ)
    seen = (tmp_path / "seen").read_text()
    assert "AGENT_POST_URL=http://127.0.0.1:" in seen and "=/mine" not in seen


def test_an_interrupted_run_stops_the_schedule_and_leaves_nothing(tmp_path):
    start = ["sh", "-c", "trap '' TERM; echo $$ $HOME > new; mv new started; sleep 600"]
    manifest = manifest_of(scheduler={"start": start, "stop": ["touch", "stopped"], "period_seconds": 600})
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    arguments = ["agent-post-runtime", "manifest.json", "--allow", "write", "--only", "lifecycle-scheduled-peer"]
    with subprocess.Popen([*WIREPROOF, "run", *arguments], cwd=tmp_path) as run:
        while not (tmp_path / "started").exists():
            assert run.poll() is None
            time.sleep(0.02)
        run.send_signal(signal.SIGINT)
    pid, home = (tmp_path / "started").read_text().split()
    assert run.returncode == 130 and (tmp_path / "stopped").exists()
    assert has_ended(int(pid)) and not os.path.exists(home)


def test_serve_runs_one_turn(check):
    report = check(manifest_of(turn=serve_command("agent-post-runtime")), only="lifecycle-takes-message")
    assert report["lifecycle-takes-message"].status == "pass"
