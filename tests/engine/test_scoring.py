"""`prove --suite`."""

import json
import shlex

import pytest

from tests.engine.reports import PROTOCOLS, broken_mode
from tests.support import WIREPROOF
from wireproof.cli import dispatch
from wireproof.registry import modes_for

MODES = modes_for("cgp").by_name.values()
VARIANT = next(one.name for one in MODES if one.is_honest and one.name != "honest" and "http" in one.transports)


def score(capsys, suite, *arguments):
    status = dispatch(["prove", "cgp", "--suite", suite, "--json", *arguments])
    return status, json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(("transport", "target"), [("http", "{target}"), ("stdio", "-- {target}")])
def test_a_partial_suite_is_told_what_it_misses(capsys, transport, target):
    suite = f"{shlex.join(WIREPROOF)} run cgp --only kinds-filter {target}"
    modes = ["--mode=ignore-kinds", "--mode=ignore-max-tokens", "--mode=hide-truncation"]
    status, marks = score(capsys, suite, *modes)
    assert status == 1
    assert (marks["caught"], marks["missed"]) == (["ignore-kinds"], ["ignore-max-tokens"])
    assert marks["unscored"] == ["hide-truncation"]
    assert {attempt["transport"] for attempt in marks["attempts"]} == {transport}


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_suite_that_passes_everything_misses_a_mode_of_each_protocol(capsys, protocol):
    mode = broken_mode(protocol).name
    assert dispatch(["prove", protocol, "--suite", "true {target} {needs}", "--mode", mode]) == 1
    assert f"MISSED {mode} on " in capsys.readouterr().out


def test_a_suite_that_fails_the_honest_provider_catches_nothing(capsys):
    status, marks = score(capsys, "false {target}")
    assert (status, marks["caught"], set(marks["wrongly_failed"])) == (1, [], {"honest"})


def test_a_false_failure_is_reported_in_every_format(capsys, tmp_path):
    suite = "sh -c 'case \"$*\" in *misbehave*) echo unusual; exit 1;; esac' sh {target}"
    files = [tmp_path / "score.html", tmp_path / "score.md"]
    arguments = ["--transport=stdio", f"--mode={VARIANT}", *(f"--report={path}" for path in files)]
    assert dispatch(["prove", "cgp", "--suite", suite, *arguments]) == 1
    said = capsys.readouterr().out
    assert f"WRONGLY FAILED {VARIANT}" in said and "unusual" in said
    assert all(VARIANT in path.read_text() for path in files)


@pytest.mark.parametrize("ending", ["sleep 60", "kill -9 $$"])
def test_hanging_or_dying_is_not_catching(capsys, ending):
    suite = f"sh -c 'case \"$*\" in *misbehave*) {ending};; esac' sh {{target}}"
    _, marks = score(capsys, suite, "--transport=stdio", "--mode=ignore-kinds", "--suite-timeout=1")
    assert marks["missed"] == ["ignore-kinds"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["cgp", "--suite", "true"], "needs {target}"),
        (["cgp", "--suite", "./absent {target}"], "no such command"),
        (["--suite", "true {target}"], "name it"),
        (["cgp", "--suite", "true {target}", "--report", "score.xml"], "report extension"),
    ],
)
def test_misuse(capsys, arguments, complaint):
    assert dispatch(["prove", *arguments]) == 2
    assert complaint in capsys.readouterr().err
