"""A recording is judged again to the same results."""

import json
from contextlib import nullcontext

import pytest

from tests.support import cli, serve_command, serving
from wireproof.registry import suite_for


def results(*arguments):
    report = json.loads(cli("run", "mcp", "--json", *arguments).stdout)
    checks = suite_for("mcp").checks
    return {one["id"]: one["status"] for one in report["results"] if checks[one["id"]].replayable}


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_replay_gives_the_recorded_runs_results(transport, tmp_path):
    recording, mode = tmp_path / "run.json", "wrong-structured"
    with serving("mcp", mode) if transport == "http" else nullcontext() as url:
        target = [url] if url else ["--", *serve_command("mcp", mode)]
        live = results("--record", recording, "--record-output", *target)
    assert live["tools-structured-matches"] == "fail"
    assert results("--replay", recording) == live


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_recording_without_tool_output_loses_only_the_checks_of_that_output(transport, tmp_path):
    with serving("mcp") if transport == "http" else nullcontext() as url:
        live = results("--record", tmp_path / "run.json", *([url] if url else ["--", *serve_command("mcp")]))
    replayed = results("--replay", tmp_path / "run.json")
    assert {status for id, status in replayed.items() if status != live[id]} <= {"not_tested", "not_applicable"}
    assert (replayed["tools-result-shape"], replayed["rpc-one-response"]) == ("not_tested", "pass")
