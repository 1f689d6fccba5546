import json

import pytest

from tests.engine.reports import report, result, saved
from wireproof.cli import dispatch
from wireproof.diff import compare
from wireproof.terms import Owner


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("pass", "fail", "regressed"),
        ("pass", "warn", "regressed"),
        ("warn", "fail", "regressed"),
        ("not_tested", "fail", "regressed"),
        (None, "fail", "regressed"),
        ("fail", "pass", "fixed"),
        ("fail", "warn", "fixed"),
        ("pass", "not_tested", "newly_untested"),
        ("fail", "not_tested", "newly_untested"),
        ("fail", "not_applicable", "newly_untested"),
        ("pass", "error", "newly_untested"),
        ("pass", None, "newly_untested"),
        ("not_tested", "pass", "other"),
        ("fail", "fail", None),
        ("not_tested", "not_tested", None),
    ],
)
def test_each_change_is_of_one_kind(old, new, kind):
    diff = compare(*(report(*([result("a", status)] if status else [])) for status in (old, new)))
    assert [name for name, changes in vars(diff).items() if changes] == ([kind] if kind else [])
    assert diff.passed == (kind not in ("regressed", "newly_untested"))


def test_a_network_failure_is_lost_coverage_and_not_the_provider_s_regression():
    diff = compare(report(result("a", "pass")), report(result("a", "fail", owner=Owner.NETWORK)))
    assert (len(diff.newly_untested), diff.regressed) == (1, [])


def test_the_command(tmp_path, capsys):
    good = saved(tmp_path / "good.json", report(result("a", "pass")))
    bad = saved(tmp_path / "bad.json", report(result("a", "fail")))
    assert dispatch(["diff", good, bad]) == 1
    assert capsys.readouterr().out == "REGRESSED a (pass -> fail): what a saw\n1 regressed, 0 newly untested, 0 fixed\n"
    assert dispatch(["diff", bad, good, "--json"]) == 0
    assert [change["id"] for change in json.loads(capsys.readouterr().out)["fixed"]] == ["a"]
    assert dispatch(["diff", good, saved(tmp_path / "other.json", report(protocol="other"))]) == 2
    assert "different protocols" in capsys.readouterr().err
