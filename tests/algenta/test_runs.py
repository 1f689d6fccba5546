"""The command, upstream's files, and what a run may touch."""

import json
import shlex
import sys
from functools import cache

import anyio
import pytest

import wireproof
from tests.support import cli, serving
from wireproof.hosting import served
from wireproof.proof.trial import run_trial
from wireproof_misbehave.algenta.frameworks import through
from wireproof_providers.algenta import Engine
from wireproof_suite.algenta import listener, upstream

KEY = "de_test_7d0c93a1b5e84f26"
ENV = {"ALGENTA_API_KEY": KEY, "ALGENTA_BASE_URL": ""}
BLOCKED = {
    "execution_paused_for_approval": "needs_capability",
    "upstream_timeout_typed_retryable": "needs_infra",
    "replay_is_deterministic": "needs_infra",
}


@cache
def report_of(mode):
    return run_trial("algenta", mode, "http").report


def evidence_of(mode):
    return json.loads(upstream.render_evidence(report_of(mode)))


def totals(evidence):
    return evidence["passed"], evidence["failed"], evidence["blocked"]


def in_process(provider=Engine, environ=ENV, **choices):
    async def main():
        async with served(provider, {}, ENV) as url:
            return await wireproof.run_async("algenta", url, allow="write", environ=environ, **choices)

    return anyio.run(main)


def test_all_twelve_are_exercised_against_the_reference_engine():
    assert totals(evidence_of("honest")) == (12, 0, 0)
    assert report_of("honest").verdict == "conformant"


@pytest.mark.parametrize("mode", ["recorded-build", "plans-only"])
def test_upstreams_routes_give_upstreams_result(mode):
    expected = json.loads(upstream.render_expected(report_of(mode)))

    assert report_of(mode).exit_code == 0
    assert expected["totals"] == {"passed": 9, "failed": 0, "blocked": 3}
    assert {
        key: one["status"] for key, one in expected["expected_outcomes"].items() if one["outcome"] != "PASS"
    } == BLOCKED
    assert expected["named_error_codes"] == {
        "approval_rejected": "invalid_nonce",
        "duplicate_execution_prevented": "plan_not_approved",
        "execution_denied_by_policy": "plan_not_approved",
        "modified_plan_hash_rejected": "plan_hash_mismatch",
        "reused_challenge_rejected": "plan_not_approvable",
    }


def test_an_empty_export_passes_the_digest_and_not_the_content():
    scenario = evidence_of("recorded-build")["results"][10]

    assert (scenario["outcome"], scenario["detail"]) == ("PASS", "status=200 match=True rows=0")
    assert scenario["evidence"]["recomputed"] == "4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945"
    assert report_of("recorded-build")["audit-export-content"].status == "warn"


def test_the_legacy_build_gives_upstreams_recorded_failures():
    evidence = evidence_of("legacy-build")
    checks = ["receipt_version", "execution_id_distinct", "plan_hash_bound", "approval_state", "trace_adopted"]

    assert totals(evidence) == (2, 7, 3)
    assert {row["number"]: row["detail"] for row in evidence["results"] if row["outcome"] != "BLOCKED"} == {
        1: "lifecycle=proposed hash_len=64",
        2: "status=409 code=http_error",
        4: "approve=200 execute=200 lifecycle=executed",
        5: "status=403 code=http_error",
        6: "first=200 second=409 code=http_error",
        7: "first=200 replay=409 code=http_error",
        8: "status=403 code=http_error",
        10: f"status=200 failed={[*checks, 'idempotency_echoed', 'status_executed']}",
        11: "status=404 match=False rows=None",
    }
    assert evidence["results"][10]["evidence"]["recomputed"].startswith("37ec4665a8102d11")


def test_an_untested_run_never_looks_clean_and_replaces_no_expectations():
    assert totals(evidence_of("refuses-the-key"))[:2] == (0, 12)
    with pytest.raises(wireproof.UsageError, match="nothing was observed"):
        upstream.render_expected(report_of("refuses-the-key"))


def test_a_run_from_the_environment_writes_both_files_and_shows_the_key_nowhere(tmp_path):
    files = [tmp_path / name for name in ("evidence.json", "expected.json", "report.json", "report.html")]
    outputs = [
        "--upstream-evidence",
        files[0],
        "--expected-outcomes",
        files[1],
        "--report",
        files[2],
        "--report",
        files[3],
    ]
    with serving("algenta", "generic-codes", env=ENV) as url:
        env = ENV | {"ALGENTA_BASE_URL": url + "/"}
        done = cli("run", "algenta", "--allow", "write", "-v", "--engine-build", "0a1b2c", *outputs, env=env)
    evidence, expected = (json.loads(file.read_text()) for file in files[:2])

    assert done.returncode == 1
    assert "x-api-key: [redacted]" in done.stdout
    assert KEY not in done.stdout + done.stderr + "".join(file.read_text() for file in files)
    assert (evidence["engine"], totals(evidence)) == (url, (7, 5, 0))
    assert (expected["_provenance"]["engine_git_sha"], expected["_provenance"]["engine_version"]) == ("0a1b2c", "1.0.0")


@pytest.mark.parametrize(
    ("environ", "choices", "message"),
    [
        ({"ALGENTA_API_KEY": KEY}, {}, "there is no default"),
        ({"ALGENTA_BASE_URL": "http://127.0.0.1:1"}, {}, "set ALGENTA_API_KEY"),
        ({"ALGENTA_BASE_URL": "engine:8000", "ALGENTA_API_KEY": KEY}, {}, "ALGENTA_BASE_URL is not an http"),
        ({"ALGENTA_BASE_URL": "http://127.0.0.1:1", "ALGENTA_API_KEY": "clé\x07"}, {}, "printable ASCII"),
        (None, {"allow": "read"}, "pass --allow write"),
        (None, {"adapter": "langchian"}, "unknown framework 'langchian'; choose from langchain"),
        (None, {"adapter": "maf=/no/such/place"}, "is not a virtual environment"),
        (None, {"adapter": ["maf", "maf"]}, "maf is named twice"),
        (None, {"adapter_command": "./mine"}, "write NAME=COMMAND"),
        (None, {"webhook_url": "https://tunnel.test"}, "needs --webhook-listen"),
        (None, {"webhook_listen": "host:"}, "write PORT or HOST:PORT"),
    ],
)
def test_bad_usage_is_refused_before_anything_is_sent(environ, choices, message):
    environ = environ or {"ALGENTA_BASE_URL": "http://127.0.0.1:1", "ALGENTA_API_KEY": KEY}
    with pytest.raises(wireproof.UsageError, match=message):
        wireproof.run("algenta", environ=environ, **{"allow": "write", **choices})


class Counting(Engine):
    handled = []  # noqa: RUF012

    async def perform(self, operation, call):
        self.handled.append(operation.handler)
        return await super().perform(operation, call)


def test_a_remote_engine_is_never_handed_a_loopback_webhook(monkeypatch):
    monkeypatch.setattr(listener, "is_loopback", lambda url: url.endswith(":1"))  # all but the listener is "remote"
    Counting.handled.clear()
    result = in_process(Counting, only="upstream-timeout-*")["upstream-timeout-typed-retryable"]

    assert (result.status, "pass --webhook-listen" in result.evidence) == ("not_tested", True)
    assert not {"execute_decision", "log_decision"} & set(Counting.handled)


def test_a_framework_that_is_not_installed_stops_the_run_before_it_writes():
    Counting.handled.clear()
    report = in_process(Counting, adapter="langchain")

    assert (report.exit_code, Counting.handled) == (2, [])
    assert "No module named 'langchain_algenta'" in report.reason
    assert "pip install langchain-algenta" in report.reason


def test_the_matrix_validates_only_a_framework_that_passed_all_it_can_reach():
    commands = [through(name)[-1].replace("sample", name, 1) for name in ("Consumer", "SwallowsDenial")]
    report = in_process(only="framework-*", adapter_command=commands)
    rows = report.details["frameworks"]

    assert {name: row["validated"] for name, row in rows.items()} == {"Consumer": True, "SwallowsDenial": False}
    assert [rows["SwallowsDenial"]["scenarios"][column] for column in "125"] == ["pass", "fail", "not_applicable"]
    assert report.notes[1].endswith("validated integration")
    assert (report.verdict, report.exit_code, report["framework-denial"].owner) == ("incomplete", 1, "consumer")


@pytest.mark.parametrize(
    ("then", "said"),
    [
        ("sys.exit('out of memory')", 'ended, saying "out of memory"'),
        ("print('Loading...')", "which is not an answer"),
        ("print('{\"outcome\": 7}')", "gave the outcome 7"),
    ],
)
def test_an_adapter_that_breaks_blames_nobody_and_validates_nothing(then, said):
    script = f"import sys; input(); print('{{\"packages\": {{}}}}', flush=True); input(); {then}"
    command = f"mine={shlex.join([sys.executable, '-c', script])}"
    report = in_process(only="framework-recommendation", adapter_command=command)
    result = report["framework-recommendation"]

    assert (result.status, result.owner, said in result.evidence) == ("not_tested", "harness", True)
    assert report.details["frameworks"]["mine"]["validated"] is False
