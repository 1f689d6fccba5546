import json

import pytest

from tests.engine.reports import PROTOCOLS, broken_report, report, result
from tests.support import serve_command
from wireproof import Baseline, UsageError
from wireproof.baseline import BaselineFile
from wireproof.cli import dispatch
from wireproof.registry import suite_for
from wireproof.report import Known
from wireproof.terms import Owner


def listing(*ids, status="fail"):
    return Baseline(protocol="cgp", known=[Known(id, status, "ticket 7") for id in ids])


def test_a_team_records_its_failures_then_hears_of_new_ones_and_of_mended_ones(tmp_path, capsys):
    path = tmp_path / "known.json"

    def run(mode, *arguments):
        selection = ["--only", "kinds-filter", "--only", "budget-*"]
        status = dispatch(
            ["run", "cgp", "--baseline", str(path), *selection, *arguments, "--", *serve_command("cgp", mode)]
        )
        return status, capsys.readouterr().out

    status, said = run("ignore-kinds", "--update-baseline")
    assert status == 0
    assert "known.json: 1 added, 0 dropped" in said
    path.write_text(path.read_text().replace('"reason": null', '"reason": "café ticket"'), encoding="utf-8")
    status, said = run("ignore-kinds")
    assert status == 0
    assert "FAIL kinds-filter" in said and "known: café ticket" in said and "NONCONFORMANT" in said

    status, said = run("ignore-max-tokens")
    assert status == 1
    assert "New: budget-honesty" in said and "Now passing: kinds-filter" in said


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_an_updated_baseline_passes_the_run_that_made_it(protocol, tmp_path):
    broken = broken_report(protocol)
    assert broken.exit_code == 1
    BaselineFile(tmp_path / "known.json", suite_for(protocol), update=True).settle(broken)
    excused = broken.with_baseline(tmp_path / "known.json")
    assert (excused.passed, excused.exit_code) == (True, 0)
    assert (excused.verdict, excused.failures) == (broken.verdict, broken.failures)


@pytest.mark.parametrize(
    ("run", "baseline", "exit_code"),
    [
        (report(result("a", "fail")), listing("a"), 0),
        (report(result("a", "fail"), result("b", "fail")), listing("a"), 1),
        (report(result("a", "pass")), listing("a"), 1),
        (report(result("b", "pass")), listing("a"), 0),
        (report(result("a", "not_tested")), listing("a"), 0),
        (report(result("a", "not_tested"), strict=True), listing("a"), 1),
        (report(result("a", "warn"), strict=True), listing("a", status="warn"), 0),
        (report(result("a", "fail")), listing("a", status="warn"), 1),
        (report(result("a", "error")), listing("a"), 3),
        (report(result("a", "not_tested"), reason="refused"), listing("a"), 2),
        (report(result("a", "fail"), result("b", "not_tested", core=True)), listing("a"), 1),
        (report(result("a", "fail"), result("b", "not_tested"), cut_short="the deadline"), listing("a"), 2),
    ],
)
def test_the_exit_code(run, baseline, exit_code):
    applied = baseline.applied(run)
    assert (applied.exit_code, applied.passed) == (exit_code, exit_code == 0)


def test_an_update_keeps_reasons_and_whatever_the_run_did_not_judge():
    run = report(
        result("still", "fail"),
        result("mended", "pass"),
        result("untested", "not_tested"),
        result("new", "fail"),
        result("weather", "fail", owner=Owner.NETWORK),
    )
    updated = listing("still", "mended", "untested", "unselected").updated(run)
    assert updated.known == [*listing("still", "untested", "unselected").known, Known("new")]


def test_a_run_that_reached_nothing_leaves_the_file_alone(tmp_path):
    path = tmp_path / "known.json"
    listing("kinds-filter").write(path)
    before = path.read_bytes()
    assert dispatch(["run", "cgp", "--baseline", str(path), "--update-baseline", "--", str(tmp_path / "absent")]) == 2
    assert path.read_bytes() == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_baseline_opens_as_windows_saves_it(tmp_path, encoding):
    path = tmp_path / "known.json"
    listing("a").write(path)
    path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    assert Baseline.read(path, "cgp") == listing("a")


@pytest.mark.parametrize(
    ("members", "complaint"),
    [
        ({"format": "wireproof-baseline/2"}, "upgrade Wireproof"),
        ({"format": "wireproof-report/1"}, "is not a wireproof baseline"),
        ({"protocol": "other"}, "a baseline for other, not for cgp"),
        ({"known": [{"id": "handshake", "reson": "x"}]}, "unknown key known.0.reson"),
        ({"known": [{"id": "kinds-filtre"}]}, "did you mean 'kinds-filter'"),
        ({"known": [{"id": "handshake"}, {"id": "handshake"}]}, "lists handshake twice"),
    ],
)
def test_a_faulty_baseline_is_refused_even_by_an_update(tmp_path, members, complaint):
    path = tmp_path / "known.json"
    path.write_text(json.dumps({"format": Baseline.format, "protocol": "cgp", **members}))
    with pytest.raises(UsageError, match=complaint):
        BaselineFile(path, suite_for("cgp"), update=True)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--update-baseline"], "needs --baseline FILE"),
        (["--baseline", "absent.json"], "cannot read absent.json"),
        (["--baseline", "k.json", "--update-baseline", "--report", "./k.json"], "write to another file"),
    ],
)
def test_misuse(tmp_path, monkeypatch, capsys, arguments, complaint):
    monkeypatch.chdir(tmp_path)
    assert dispatch(["run", "cgp", *arguments, "--", "provider"]) == 2
    assert complaint in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
