"""What the reference engine does beyond what the checks ask."""

import anyio
import httpx
import pytest

from tests.support import cli, serving
from wireproof_providers.algenta import Engine, webhooks
from wireproof_providers.algenta.service import Refusal
from wireproof_suite.algenta.plans import case_for

KEY = "de_test_3f8a61c04be97d52"
ENV = {"ALGENTA_API_KEY": KEY}


def client(url):
    return httpx.Client(base_url=url, headers={"x-api-key": KEY}, trust_env=False)


def ask(method, path, engine=None, **options):
    async def main():
        transport = httpx.ASGITransport((engine or Engine(ENV)).http_app())
        async with httpx.AsyncClient(transport=transport, headers={"x-api-key": KEY}) as http:
            return await http.request(method, f"http://engine{path}", **options)

    return anyio.run(main)


def test_a_database_file_survives_being_killed(tmp_path):
    database = tmp_path / "engine.db"
    with serving("algenta", None, "--database", database, env=ENV) as url, client(url) as http:
        case = http.post("/v1/decision-cases", json=case_for("restart")).json()
        analysis = http.post(f"/v1/decision-cases/{case['case_id']}/analysis-runs").json()
        plan = http.post(f"/v1/analysis-runs/{analysis['run_id']}/action-plans").json()
        http.post(f"/v1/decision-plans/{plan['plan_id']}/approve", json=plan).raise_for_status()
    again = Engine(ENV, database=str(database))
    executions = [ask("POST", f"/v1/decision-plans/{plan['plan_id']}/execute", again).status_code for _ in range(2)]
    actions = [row["action"] for row in ask("GET", "/v1/audit-logs/export.json", again).json()]

    assert executions == [200, 409]
    assert actions == ["case.created", "analysis_run.created", "plan.created", "plan.approved", "plan.executed"]
    assert plan["actions"] == [{"account_id": "A1", "hours": 31}, {"account_id": "A5", "hours": 8}]
    assert not any(secret.encode() in database.read_bytes() for secret in (KEY, plan["nonce"]))


def test_a_file_that_is_no_database_is_refused_and_kept(tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("not a database, but somebody's work\n" * 10)
    with pytest.raises(ValueError, match=r"cannot use .* as the database"):
        Engine(ENV, database=str(notes))
    assert notes.read_text() == "not a database, but somebody's work\n" * 10


def test_it_does_not_serve_without_a_key():
    done = cli("serve", "algenta", "--http", "0", env={"ALGENTA_API_KEY": " "})

    assert (done.returncode, done.stderr.count("\n"), "set ALGENTA_API_KEY" in done.stderr) == (2, 1, True)


@pytest.mark.parametrize(
    "url",
    [
        "http://hooks.test/",
        "http://192.0.2.1/",
        "http://127.0.0.1.hooks.test/",
        "http://127.0.0.1@hooks.test/",
        "file:///x",
        "",
        "http://127.0.0.1:99999/",
    ],
)
def test_a_webhook_beyond_loopback_is_refused(url):
    with pytest.raises(Refusal, match="loopback"):
        webhooks.permitted_url(url, ())


@pytest.mark.parametrize("url", ["http://127.0.0.1:9/a", "http://[::1]/", "http://localhost/", "https://HOOKS.test/"])
def test_loopback_and_the_operators_hosts_are_permitted(url):
    assert webhooks.permitted_url(url, ["hooks.test"]) == httpx.URL(url)


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/decision-cases", b"{"),
        ("/v1/decision-cases", b"[]"),
        ("/v1/decision-cases", b'{"pack_id": "other", "title": "", "pack_input": {}}'),
        ("/v1/decisions", b'{"chosen_action": "x", "risk_p5": NaN}'),
        ("/v1/simulate", b'{"scenario": {"variables": {"x": {"low": 2, "high": 1}}}}'),
        ("/v1/agent/runs", b'{"task": "hi"}'),
    ],
)
def test_bad_input_is_a_validation_error(path, body):
    answer = ask("POST", path, content=body)

    assert (answer.status_code, answer.json()["error"]["code"]) == (422, "validation_error")


def test_a_policy_change_touches_only_what_it_names():
    engine = Engine(ENV)
    ask("PATCH", "/v1/execution/policy", engine, json={"min_confidence": 0.9})
    policy = ask("PATCH", "/v1/execution/policy", engine, json={"risk_floor": None}).json()

    assert (policy["min_confidence"], policy["risk_floor"], policy["allow_reexecution"]) == (0.9, None, False)
