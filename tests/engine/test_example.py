"""`wireproof example`, and the examples under docs/."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from tests.engine.reports import PYTEST
from tests.support import ROOT, cli, serve_command
from wireproof import registry
from wireproof.cli import dispatch

EXAMPLES = ROOT / "docs" / "examples"
WITHOUT_WIREPROOF = """
import runpy, sys
sys.modules.update(dict.fromkeys(["wireproof", "wireproof_spec", "wireproof_providers"]))
runpy.run_module(sys.argv.pop(1), run_name="__main__")
"""


PROVIDERS = [  # each is a whole run in a pytest of its own
    pytest.param(name, marks=[] if name == "cgp" else [pytest.mark.interop]) for name in registry.protocols("providers")
]


@pytest.mark.parametrize("protocol", PROVIDERS)
def test_the_project_stands_alone_and_passes_its_own_test(protocol, tmp_path):
    assert dispatch(["example", protocol, str(tmp_path)]) == 0
    project = tomllib.loads((tmp_path / "pyproject.toml").read_text())["project"]
    assert not any("wireproof" in name for name in project["dependencies"])
    package = project["name"].replace("-", "_")
    assert not [path for path in (tmp_path / package).rglob("*.py") if re.search(r"\bwireproof_[sp]", path.read_text())]
    subprocess.run([sys.executable, "-c", WITHOUT_WIREPROOF, package, "--help"], cwd=tmp_path, check=True)

    done = subprocess.run([*PYTEST, "-q"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:]
    assert " passed" in done.stdout


@pytest.mark.parametrize("name", ["README.md", "tests"])
def test_nothing_is_written_beside_a_file_that_would_be_lost(tmp_path, capsys, name):
    (tmp_path / name).write_text("mine")
    assert dispatch(["example", "cgp", str(tmp_path)]) == 2
    assert f"{name} already exists" in capsys.readouterr().err
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "mine")]


@pytest.mark.parametrize(("mode", "status"), [pytest.param(None, 0, marks=pytest.mark.interop), ("ignore-kinds", 1)])
def test_the_workflow_s_steps_gate_and_explain(tmp_path, mode, status):
    [job] = yaml.safe_load((EXAMPLES / "conformance.yml").read_text())["jobs"].values()
    _, check, summarise = (step["run"] for step in job["steps"] if "run" in step)
    target = f"protocol = 'cgp'\nonly = 'kinds-filter'\ncommand = {serve_command('cgp', mode)}"
    (tmp_path / "wireproof.toml").write_text(f"[targets.provider]\n{target}")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    runner = {"cwd": tmp_path, "env": os.environ | {"PATH": path, "GITHUB_STEP_SUMMARY": "summary"}}
    assert [subprocess.run(["bash", "-ec", step], **runner).returncode for step in (check, summarise)] == [status, 0]
    assert ("FAIL `kinds-filter`" in (tmp_path / "summary").read_text()) == bool(status)
    assert len(list((tmp_path / job["steps"][-1]["with"]["path"]).iterdir())) == 3


def test_the_guide_shows_the_toy_protocol_as_it_is():
    guide = (ROOT / "docs" / "your-own-protocol.md").read_text()
    files = [EXAMPLES / "shout" / "pyproject.toml", *(EXAMPLES / "shout" / "shout_protocol").glob("[a-z]*.py")]
    assert [path.name for path in files if path.read_text() not in guide] == []


@pytest.mark.interop  # its build backend comes from a registry
def test_the_toy_protocol_is_installed_and_proved(tmp_path):
    install = [sys.executable, "-m", "uv", "pip", "install", "-q", "--python", sys.executable, "--target"]
    subprocess.run([*install, tmp_path / "site", EXAMPLES / "shout"], check=True)
    env = {"PYTHONPATH": str(tmp_path / "site")}
    proved = cli("prove", "shout", env=env)
    assert proved.stdout.startswith("shout: the proof holds: 2 checks, 2 broken modes"), proved
    assert cli("example", "shout", tmp_path / "copy", env=env).returncode == 0
    subprocess.run([*PYTEST, "-q"], cwd=tmp_path / "copy", env=os.environ | env, check=True)
