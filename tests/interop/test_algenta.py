"""The vendor's SDK and MCP server against the reference engine, and the seven frameworks through their adapters."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import pytest

from tests.interop.peers import node_peer, python_peer
from tests.support import ROOT, cli, free_port, serving

pytestmark = pytest.mark.interop

KEY = "de_test_interop_41c9e07d5b2a"
ENV = {"ALGENTA_API_KEY": KEY}
VENDOR = "1.0.41"
FRAMEWORKS = {
    "langchain": ["langchain-algenta==0.2.1"],
    "maf": ["maf-algenta==0.1.4", "agent-framework-core==1.19.0"],
    "pydantic-ai": ["pydantic-ai-algenta==0.1.4"],
    "haystack": ["haystack-algenta==0.1.4"],
    "llamaindex": ["llamaindex-algenta==0.2.5"],
    "litellm": ["litellm-algenta==0.1.4", "litellm[proxy]==1.108.22"],
    "ai-sdk": ["ai@7.1.21", "@ai-sdk/mcp@2.0.108", "zod"],
}
LIGHT = ("langchain", "pydantic-ai")
PYTHONS = {"maf": "python3.14", "litellm": "python3.14"}  # their pins of msgspec and fastuuid have no wheel for 3.15
SHORTFALLS = {
    "litellm": {"overrides": "fail", "typed": "not_applicable"},  # its gateway cannot edit a schema
    "ai-sdk": {"profiles": "not_tested", "overrides": "not_tested", "typed": "not_applicable"},  # no package on npm
}


def peer(name, *requirements):
    return python_peer(f"algenta-{name}", *requirements, python=PYTHONS.get(name, sys.executable))


def vendor():
    return peer("vendor", f"algenta-mcp=={VENDOR}", f"algenta-sdk=={VENDOR}")


def vendor_env(url, folder):
    """Without these, both packages call the vendor's cloud and keep files in the home folder."""
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "ALGENTA_BASE_URL": url,
        "ALGENTA_DEPLOYMENT_MODE": "self_hosted",
        "ALGENTA_RUNTIME_DIR": str(folder),
        "ALGENTA_DEVICE_ID": "wireproof-test-device",
    }


def adapter(name):
    if name == "ai-sdk":
        return f"{name}={node_peer('algenta-ai-sdk', *FRAMEWORKS[name])}"
    return f"{name}={peer(name, *FRAMEWORKS[name]).parent}"


def run(url, *arguments):
    done = cli("run", "algenta", "--allow", "write", "--json", "--start-timeout", 180, url, *arguments, env=ENV)
    assert KEY not in done.stdout + done.stderr
    report = json.loads(done.stdout)
    return report, {result["id"]: result for result in report["results"]}


@pytest.fixture(scope="module")
def engine():
    with serving("algenta", env=ENV) as url:
        yield url


@contextmanager
def vendor_mcp(engine, folder):
    port = free_port()
    command = [vendor() / "algenta-mcp", "--mode", "http", "--port", str(port)]
    env = vendor_env(engine, folder) | {"ALGENTA_MCP_HOST": "127.0.0.1"}
    with subprocess.Popen(command, env=env, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with socket.socket() as knock:
                    if knock.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            assert server.returncode is None
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            server.kill()


@pytest.fixture(scope="module")
def bridge(engine, tmp_path_factory):
    with vendor_mcp(engine, tmp_path_factory.mktemp("bridge")) as url:
        yield url


def test_the_vendors_sdk_works_against_the_reference_engine(engine, tmp_path):
    script = ROOT / "tests" / "algenta" / "sdk_tour.py"
    done = subprocess.run(
        [vendor() / "python", "-P", script], env=vendor_env(engine, tmp_path) | ENV, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {
        "delivery": ["delivered", 1],
        "duplicate": [409, "execution_blocked_idempotency"],
        "doubtful": [409, "execution_blocked_confidence"],
        "overridden": True,
        "policy": 0.6,
        "repeatable": True,
        "plan": "proceed",
        "run": ["requires_approval", "completed", "5", "matched"],
        "second approval": [409, "agent_run_invalid_state"],
        "paused run": ["paused", "requires_approval", "cancelled"],
        "events": [6, 7, 2],
        "listed": True,
        "audit": "agent_run.cancelled",
        "wrong key": "AuthenticationError",
        "contract": "/v1/query",
    }


def test_the_vendors_mcp_server_works_in_front_of_the_reference_engine(engine, bridge):
    def call(name, **arguments):
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        headers = {"authorization": f"Bearer {KEY}", "accept": "application/json, text/event-stream"}
        reply = httpx.post(bridge, json=message, headers=headers, trust_env=False, follow_redirects=True, timeout=30)
        return json.loads(reply.json()["result"]["content"][0]["text"])

    span = {"low": 1, "high": 9}
    actions = [{"name": "spend", "variables": {"cost": span}}, {"name": "earn", "variables": {"revenue": span}}]
    decision = call("log_decision", chosen_action="wait", confidence=0.1)["decision_id"]
    waiting = call("create_agent_run", task="add 20 and 22", approval_mode="manual")

    assert call("get_contract")["mcp_endpoint"] == "/mcp"
    assert call("query_data", dataset_id="decisions", aggregation="count")["result"] >= 1
    assert call("simulate", variables=[{"name": "revenue", **span}])["probability_of_loss"] == 0
    assert call("recommend", actions=actions)["recommended_action"] == "earn"
    denial = call("execute_decision", decision_id=decision, webhook_url=f"{engine}/unused")
    assert denial["error"]["code"] == "execution_blocked_confidence"
    assert call("approve_agent_run", run_id=waiting["run_id"])["result"] == "42"


def test_the_mcp_checks_judge_the_vendors_server(engine, bridge):
    _, results = run(engine, "--only", "mcp-*", "--mcp-url", bridge)

    assert {id: result["status"] for id, result in results.items()} == {
        "mcp-key-required": "pass",
        "mcp-denial-is-an-error": "pass",
        "mcp-cannot-approve-plans": "pass",
    }


def frameworks():
    return [pytest.param(name, marks=() if name in LIGHT else pytest.mark.nightly) for name in FRAMEWORKS]


def expected_row(name, typed):
    passed = dict.fromkeys(("1", "2", "3", "4", "6", "9", "10", "profiles", "overrides"), "pass")
    out_of_reach = dict.fromkeys(("5", "7", "8", "11", "12"), "not_applicable")
    return passed | out_of_reach | {"typed": typed} | SHORTFALLS.get(name, {})


def row_of(name, url, *arguments):
    report, results = run(url, "--only", "framework-*", "--adapter", adapter(name), *arguments)
    assert not report["reason"]
    row = report["details"]["frameworks"][name]
    print(*report["notes"], row["packages"], sep="\n")
    return row, {id: f"{one['status']}: {one['evidence']}" for id, one in results.items() if one["status"] != "pass"}


@pytest.mark.parametrize("name", frameworks())
def test_a_framework_against_the_reference_engine(name, engine):
    row, imperfect = row_of(name, engine)
    typed = {"pydantic-ai": "warn", "haystack": "warn"}

    assert row["scenarios"] == expected_row(name, typed=typed.get(name, "pass")), imperfect
    assert row["validated"] is (name not in SHORTFALLS)


@pytest.mark.nightly
@pytest.mark.parametrize("name", FRAMEWORKS)
def test_a_framework_through_the_vendors_mcp_server(name, engine, bridge):
    row, imperfect = row_of(name, engine, "--mcp-url", bridge)

    assert row["scenarios"] == expected_row(name, typed="warn"), imperfect
