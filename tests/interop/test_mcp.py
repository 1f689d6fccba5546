"""Official clients and the official suite against our server, and our checks against other people's servers."""

import json
import re
import subprocess
from contextlib import nullcontext

import pytest

from tests.interop.mcp_programs import SCRIPTS, conformance, everything, node, official, python
from tests.interop.peers import node_peer
from tests.support import cli, listening, serve_command, serving

pytestmark = pytest.mark.interop

MODERN, LEGACY = "2026-07-28", "2025-11-25"
SDK_SERVERS = {
    "python-1": lambda: python(1, "server.py"),
    "python-2": lambda: python(2, "server.py"),
    "typescript-2": lambda: node(SCRIPTS / "server.cjs"),
}


@pytest.fixture(scope="module")
def url():
    with serving("mcp") as url:
        yield url


def checked(target, *options, cwd):
    done = cli("run", "mcp", "--json", *options, *([target] if isinstance(target, str) else ["--", *target]), cwd=cwd)
    report = json.loads(done.stdout)
    report["failed"] = {result["id"] for result in report["results"] if result["status"] in ("fail", "error")}
    report["passed"] = {result["id"] for result in report["results"] if result["status"] == "pass"}
    return report


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize(("mode", "version"), [("auto", MODERN), ("legacy", LEGACY)])
@pytest.mark.parametrize("language", ["python", "typescript"])
def test_an_official_client_uses_our_server(language, mode, version, transport, url):
    client = python(2, "client.py") if language == "python" else node(SCRIPTS / "client.cjs")
    target = [url] if transport == "http" else serve_command("mcp")
    printed = subprocess.run([*client, mode, *target], stdout=subprocess.PIPE, check=True, timeout=120).stdout
    expected = {"tool": "high_water", "metres": 2.9, "resource": "Harbour opened.", "prompt": "user"}
    assert json.loads(printed) == {"version": version, **expected}


def test_the_official_suite_passes_our_server_on_every_active_scenario(url, tmp_path):
    done = subprocess.run(conformance(url), capture_output=True, text=True, cwd=tmp_path, timeout=200)
    assert done.returncode == 0, done.stdout[-3000:]
    assert len(re.findall(r"^✓ .*, 0 failed", done.stdout, re.MULTILINE)) == 30


@pytest.mark.nightly
@pytest.mark.parametrize("revision", [LEGACY, MODERN])
def test_the_official_suites_next_version_passes_our_server(revision, url, tmp_path):
    folder = node_peer("mcp-conformance-alpha", "@modelcontextprotocol/conformance@0.2.0-alpha.12")
    suite = node(folder / "node_modules/.bin/conformance", "server", "--url", url, "--requirements", revision)
    done = subprocess.run(suite, capture_output=True, text=True, cwd=tmp_path, timeout=200)
    assert done.returncode == 0, done.stdout[-3000:]


@pytest.mark.parametrize(
    ("sdk", "transport", "revisions", "failures"),
    [
        ("python-1", "stdio", [LEGACY], set()),
        ("python-1", "http", [LEGACY], set()),
        ("python-2", "stdio", [MODERN, LEGACY], set()),
        ("python-2", "http", [MODERN, LEGACY], set()),
        # Once a process has served one modern request, it serves any version.
        ("typescript-2", "stdio", [MODERN, LEGACY], {"modern-unsupported-version"}),
        ("typescript-2", "http", [MODERN, LEGACY], set()),
    ],
)
def test_a_small_server_on_an_official_sdk(sdk, transport, revisions, failures, tmp_path, monkeypatch):
    command = SDK_SERVERS[sdk]()
    monkeypatch.chdir(tmp_path)  # where the Python server's one writing tool would leave its file
    with listening([*command, "http"]) if transport == "http" else nullcontext(command) as target:
        report = checked(target, cwd=tmp_path)
    assert (report["run"]["revisions"], report["failed"]) == (revisions, failures)
    assert report["passed"] >= {"tools-structured-matches", "tools-validates-input", "resources-read-shape"}
    assert list(tmp_path.iterdir()) == []


def test_server_everything_on_stdio_keeps_its_environment_to_itself(tmp_path):
    report = checked(node(official("server-everything")), cwd=tmp_path)
    assert report["failed"] == set() and report["passed"] >= {"tools-result-shape", "progress-valid"}
    assert "WIREPROOF_RUN" not in json.dumps(report["results"])  # its read-only get-env returns this variable
    assert list(tmp_path.iterdir()) == []


def test_server_everything_on_http(tmp_path):
    with everything() as url:
        assert checked(url, cwd=tmp_path)["failed"] == {"http-origin", "http-session-terminated"}


def test_server_everything_on_the_old_transport(tmp_path):
    with everything("sse", "/sse") as url:
        report = checked(url, cwd=tmp_path)
    assert report["verdict"] == "untested" and "HTTP+SSE" in report["reason"]


def test_server_memory_keeps_its_store(tmp_path):
    store = tmp_path / "memory.jsonl"
    store.write_text('{"type":"entity","name":"kiln","entityType":"oven","observations":[]}')
    before = (store.read_bytes(), store.stat().st_mtime_ns)
    report = checked(node(official("server-memory")), "--env", f"MEMORY_FILE_PATH={store}", cwd=tmp_path)
    assert report["verdict"] == "conformant" and "tools-structured-matches" in report["passed"]
    assert (store.read_bytes(), store.stat().st_mtime_ns) == before and list(tmp_path.iterdir()) == [store]
