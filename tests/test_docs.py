"""The manual tells the truth: its tables match the registry, its commands run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests import reference
from tests.support import ROOT, cli, require_provable
from wireproof import registry

PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def named(page):
    return str(page.relative_to(ROOT))


def test_generated_tables_are_current():
    stale = [
        named(path) for path, text in reference.generated().items() if not path.exists() or path.read_text() != text
    ]
    assert stale == [], "run: python -m tests.reference"


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=named)
def test_shell_blocks_run(page, tmp_path):
    if page.stem in registry.protocols():
        require_provable(page.stem)
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for number, block in enumerate(blocks(page, "sh")):
        (folder := tmp_path / str(number)).mkdir()
        with (tmp_path / "output").open("w+") as output:  # a pipe would wait for a server that is still closing
            done = subprocess.run(
                ["bash", "-ec", block], cwd=folder, env=environment, stdout=output, stderr=output, timeout=240
            )
        assert done.returncode == 0, block + (tmp_path / "output").read_text()


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"(?<!\\)\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readmes_failure_is_real(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    command, *shown = next(one for one in blocks(ROOT / "README.md", "console") if "\nFAIL " in one).splitlines()
    printed = cli(*command.split()[2:]).stdout
    for line in shown:
        assert re.search(".*".join(map(re.escape, line.split("…"))), printed), line


def test_ci_runs_the_readmes_test_line():
    (line,) = re.findall(r"^\$ (.*pytest.*)$", (ROOT / "README.md").read_text(), re.MULTILINE)
    assert line in (ROOT / ".ci" / "run").read_text()
