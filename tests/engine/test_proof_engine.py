"""The proof itself can fail: a wrong declaration or an unreached failure site is reported."""

from dataclasses import replace

import pytest

from wireproof import Owner, registry
from wireproof.proof.matrix import gaps
from wireproof.proof.trial import discrepancies, run_trial


@pytest.fixture(scope="module")
def trial():
    return run_trial("cgp", "ignore-kinds", "stdio")


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"fails": {}}, "kinds-filter is not declared"),
        ({"fails": {"kinds-filter": "Q2"}}, "kinds-filter should give fail with 'Q2'"),
        ({"fails": {}, "warns": {"kinds-filter": "Q1"}}, "kinds-filter should give warn"),
        ({"warns": {"truncation": "cut"}}, "truncation should give warn"),
        ({"warns": {"no-such-check": "x"}}, "no-such-check is declared, but was not run"),
        ({"owner": Owner.NETWORK}, "should blame network"),
    ],
)
def test_a_wrong_declaration_is_a_problem(trial, change, problem):
    mode = replace(registry.modes_for("cgp").mode("ignore-kinds"), **change)
    assert problem in "\n".join(discrepancies(mode, trial.report))


def test_what_no_trial_showed_is_a_gap(trial):
    without, found = gaps("cgp", []), gaps("cgp", [trial])
    assert "cgp: handshake passes no honest configuration" in found
    (reached,) = set(without) - set(found)
    assert "no mode reaches the finding at wireproof_suite/cgp/filters.py" in reached
