"""Our suite on upstream's providers, and upstream's suite on ours."""

import json
import re
import subprocess
from pathlib import Path

import pytest

import wireproof
from tests.interop.peers import cargo_peer, python_peer
from tests.support import listening, serve_command, serving
from wireproof import registry

pytestmark = pytest.mark.interop


@pytest.fixture(scope="module")
def upstream():
    return cargo_peer("contextgraph-conformance", "2.0.0", "dev")


def findings(report):
    """Every case, since a provider that already breaks a rule can break it in a further way."""
    return {
        (result.id, finding.status, finding.evidence)
        for result in report.having("fail", "warn", "error")
        for finding in result.cases or [result]
        if finding.status in ("fail", "warn", "error")
    }


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_python_sdk_breaks_only_the_rules_that_the_docs_list(transport):
    python = python_peer("contextgraph-sdk", "contextgraph-sdk==0.1.0") / "python"
    command = [python, Path(__file__).with_name("cgp_sdk_provider.py")]
    if transport == "stdio":
        report = wireproof.run("cgp", command)
    else:
        with listening([*command, "http"]) as url:
            report = wireproof.run("cgp", url)
    assert {result.id: result.status for result in report.having("fail", "warn", "error")} == {
        "malformed-input-tolerance": "fail",
        "unknown-type": "fail",
    }
    assert "did not survive" in report["malformed-input-tolerance"].evidence


@pytest.mark.nightly  # compiling the peer takes minutes
def test_upstreams_example_fails_only_for_ignoring_budgets_and_each_of_its_modes_adds_a_finding(upstream):
    example = upstream / "contextgraph-example-docs"
    honest = wireproof.run("cgp", [example])
    assert [result.id for result in honest.failures] == ["budget-honesty"]
    assert honest["budget-honesty"].evidence == "B1: frames cost 41 tokens, max_tokens is 40"

    modes = re.findall(r"- ([a-z-]+):", subprocess.run([example, "--help"], capture_output=True, text=True).stdout)
    assert len(modes) == 26
    for mode in modes:
        added = {id for id, _, _ in findings(wireproof.run("cgp", [example, "--misbehave", mode])) - findings(honest)}
        assert registry.modes_for("cgp").mode(mode).trips.keys() <= added, mode


@pytest.mark.nightly
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_upstreams_suite_passes_our_honest_provider(upstream, transport):
    with serving("cgp") as url:
        target = ["stdio", "--json", "--", *serve_command("cgp")] if transport == "stdio" else ["http", url, "--json"]
        done = subprocess.run([upstream / "contextgraph-inspect", *target], capture_output=True, text=True, timeout=120)
    statuses = [check["status"] for check in json.loads(done.stdout[done.stdout.index("\n{") :])["checks"]]
    assert (done.returncode, statuses.count("pass")) == (0, 14 if transport == "stdio" else 10)
