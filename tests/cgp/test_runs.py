"""What a user sees beyond the proof: goals, their own folder, provenance roots, upstream's report."""

import json
from functools import partial

import pytest

import wireproof
from tests.support import cli, serve_command, serving
from wireproof import App, InProcess
from wireproof_misbehave.cgp.variants import NeedsAGoal
from wireproof_providers.cgp import DocumentProvider
from wireproof_providers.cgp.provider import BUNDLED
from wireproof_suite.cgp.upstream import CHECKS

PROVENANCE = "provenance-fixture-consistency"


def test_a_provider_with_nothing_to_say_is_untested_until_given_a_goal():
    silent = wireproof.run("cgp", InProcess(NeedsAGoal))
    assert (silent.verdict, silent.exit_code, "--query" in silent.reason) == ("untested", 2, True)
    assert wireproof.run("cgp", InProcess(NeedsAGoal), query=["zebras", "harbour dues"]).passed


def test_an_asgi_application_is_a_target():
    report = wireproof.run("cgp", App(DocumentProvider().http_app()))
    assert (report.verdict, report["handshake"].evidence_kind) == ("conformant", "fixture")


def test_a_folder_as_people_keep_it_is_served_conformantly(tmp_path):
    (tmp_path / "notes é.md").write_bytes(
        "\ufeff# Café\r\n\r\nOne. [x](../up.md)\r\n# \r\n# Last\r\nno line feed".encode()
    )
    (tmp_path / "long.py").write_text("print(1)\n" * 130)
    (tmp_path / "dated.txt").write_text("---\nvalid_to: 2020-01-01\nvalid_from: 2019-02-30\n---\nOld news\n")
    (tmp_path / "empty.txt").write_text("")
    (tmp_path / "photo.png").write_bytes(b"\x89PNG\0\xff")
    (tmp_path / ".env").write_text("HIDDEN=1")
    provider = partial(DocumentProvider, tmp_path)
    assert wireproof.run("cgp", InProcess(provider), strict=True).having("fail", "warn", "not_tested") == []
    assert {passage.id.partition("#")[0] for passage in provider().passages()} == {"notes é.md", "long.py", "dated.txt"}


def test_files_cited_by_a_url_are_read_only_under_a_named_root(tmp_path):
    for document in BUNDLED.iterdir():
        (tmp_path / document.name).symlink_to(document)
    with serving("cgp", "stale-digest") as url:
        status = {
            name: wireproof.run("cgp", url, only=PROVENANCE, provenance_root=roots)[PROVENANCE].status
            for name, roots in {
                "none": [],
                "other": [tmp_path],
                "escape": [f"{BUNDLED}={tmp_path}"],
                "own": [BUNDLED],
            }.items()
        }
    assert status == {"none": "not_tested", "other": "not_tested", "escape": "not_tested", "own": "fail"}


@pytest.mark.parametrize(
    ("mode", "exit_code", "failed"), [("ignore-as-of", 1, "as-of-temporal"), ("always-empty", 2, "frame-validity")]
)
def test_upstreams_report_shape(mode, exit_code, failed):
    done = cli("run", "cgp", "--upstream-report", "-", "--", *serve_command("cgp", mode))
    report = json.loads(done.stdout)
    assert (done.returncode, list(report)) == (exit_code, ["target", "checks"])
    assert tuple(check["name"] for check in report["checks"][:14]) == CHECKS
    assert [check["name"] for check in report["checks"] if check["status"] == "fail"] == [failed]
