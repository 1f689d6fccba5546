"""The plugin, through real pytest processes."""

import json
import subprocess
import sys

import httpx
import pytest
from junitparser import JUnitXml

import wireproof
from tests.engine.reports import PYTEST, broken_mode
from wireproof.registry import suite_for

HEAD = """
import pytest
from wireproof import App, InProcess
from wireproof.registry import modes_for
from wireproof.testing import conformance

def provider(mode="honest"):
    return modes_for("cgp").mode(mode).provider
"""


@pytest.fixture
def outcomes(tmp_path):
    def run(body, *arguments, cwd=tmp_path):
        (tmp_path / "test_it.py").write_text(HEAD + body)
        command = [*PYTEST, f"--junitxml={tmp_path / 'out.xml'}", f"--basetemp={tmp_path / 'tmp'}", *arguments]
        done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
        [suite] = JUnitXml.fromfile(str(tmp_path / "out.xml"))
        kinds = {case.name: case.result[0].type or "failed" if case.result else "passed" for case in suite}
        return done, kinds

    return run


def test_each_check_is_an_item_and_xdist_s_workers_share_one_run(outcomes, tmp_path):
    body = """
@pytest.fixture
def app():
    with open("runs", "a") as runs:
        runs.write("x")
    return App(provider("ignore-kinds")().http_app())

test_it = conformance("cgp", fixture="app")
"""
    done, kinds = outcomes(body, "-n", "2")
    assert set(kinds) == {f"test_it[{id}]" for id in suite_for("cgp").checks}
    assert [name for name, kind in kinds.items() if kind == "failed"] == ["test_it[kinds-filter]"]
    assert "Q1: asked for the kinds" in done.stdout and "rerun" in done.stdout
    assert (tmp_path / "runs").read_text() == "x"


def test_k_selects_what_is_sent_as_well_as_what_is_reported(outcomes, tmp_path):
    body = """
class Watched(provider()):
    async def query(self, query):
        open("queried", "w").close()
        return await super().query(query)

test_it = conformance("cgp", InProcess(Watched))
"""
    assert outcomes(body, "-k", "[handshake]")[1] == {"test_it[handshake]": "passed"}
    assert not (tmp_path / "queried").exists()


def test_a_baseline_is_written_then_xfails_then_goes_stale(outcomes, tmp_path):
    body = """
test_broken = conformance("cgp", InProcess(provider("ignore-kinds")), only="kinds-filter", baseline="known.json")
test_mended = conformance("cgp", InProcess(provider()), only="kinds-filter", baseline="known.json")
"""
    assert outcomes(body, "-k", "broken", "--wireproof-update-baseline")[0].returncode == 0
    done, kinds = outcomes(body)
    assert kinds == {"test_broken[kinds-filter]": "pytest.xfail", "test_mended[kinds-filter]": "failed"}
    assert "kinds-filter now passes" in done.stdout


def test_nothing_is_green_that_the_command_would_fail(outcomes, tmp_path):
    (tmp_path / "wireproof.toml").write_text('[targets.gone]\nprotocol="cgp"\ncommand="./absent"\nonly="handshake"')
    body = """
test_unreachable = conformance(named="gone")
hanging = InProcess(provider("hang-on-handshake"))
test_prerequisite = conformance("cgp", hanging, only="kinds-filter", timeout=0.2, start_timeout=0.2)
test_warning = conformance("cgp", InProcess(provider("hide-truncation")), only="truncation")
test_strict = conformance("cgp", InProcess(provider("hide-truncation")), only="truncation", strict=True)
"""
    (tmp_path / "elsewhere").mkdir()  # the target is named beside the test, wherever pytest starts
    done, kinds = outcomes(body, "../test_it.py", cwd=tmp_path / "elsewhere")
    assert list(kinds.values()) == ["failed", "failed", "passed", "failed"]
    assert "no such command" in done.stdout and "FAIL handshake" in done.stdout and "WireproofWarning" in done.stdout


def test_the_fixture_serves_a_mode_to_a_blocking_client(wireproof_provider):
    hello = {"type": "handshake", "protocol_version": "contextgraph/1.0"}
    honest, broken = wireproof_provider("cgp"), wireproof_provider("cgp", "bad-version")
    versions = [httpx.post(one.url, json=hello, trust_env=False).json()["protocol_version"] for one in (honest, broken)]
    assert versions[0] == "contextgraph/1.0" != versions[1]

    command = wireproof_provider("cgp", "bad-version", "stdio").command
    reply = subprocess.run(command, input=json.dumps(hello) + "\n", capture_output=True, text=True).stdout
    assert json.loads(reply)["protocol_version"] == versions[1]


def test_what_the_fixture_serves_trips_what_it_says(wireproof_provider):
    served = wireproof_provider("cgp", broken_mode("cgp").name)
    assert {one.id for one in wireproof.run("cgp", served.target).failures} == set(served.trips)


def test_a_project_that_does_not_use_the_plugin_loads_nothing_for_it():
    script = (
        "import sys, pytest; had = {*sys.modules}; import wireproof.pytest_plugin; print(*sorted({*sys.modules} - had))"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert loaded.split() == ["wireproof", "wireproof.pytest_plugin"]
