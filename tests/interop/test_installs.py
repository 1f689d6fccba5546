"""Installed outside the checkout, from a wheel or from git, Wireproof does its job."""

import json
import os
import subprocess
import sys

import pytest

from tests.support import ROOT
from wireproof import registry

pytestmark = pytest.mark.interop

UV = [sys.executable, "-m", "uv"]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_checks_and_proves(source, tmp_path):
    def run(*command):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        return subprocess.run(command, cwd=tmp_path, env=environment, check=True, stdout=subprocess.PIPE).stdout

    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(*UV, "build", "-q", "--out-dir", tmp_path / "dist", ROOT)  # through the sdist
        (requirement,) = (tmp_path / "dist").glob("*.whl")
    run(*UV, "venv", "-q", "--python", sys.executable, "venv")
    run(*UV, "pip", "install", "-q", "--python", "venv/bin/python", requirement)

    wireproof = tmp_path / "venv" / "bin" / "wireproof"
    assert json.loads(run(wireproof, "run", "mcp", "--json", "--", wireproof, "serve", "mcp"))["counts"]["fail"] == 0
    assert (
        json.loads(run(wireproof, "run", "cgp", "--json", "--", wireproof, "serve", "cgp"))["verdict"] == "conformant"
    )
    proof = json.loads(run(wireproof, "prove", "--mode", "honest", "--json"))
    assert proof["holds"]
    assert {one["protocol"] for one in proof["protocols"]} == set(registry.protocols()) - {"webmcp"}  # an extra
