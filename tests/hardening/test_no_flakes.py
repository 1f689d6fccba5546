"""The honest providers give the same statuses every time. `FLAKE_ROUNDS=50` is the long run."""

import os

import pytest

from wireproof import registry
from wireproof.proof.trial import run_trial

ROUNDS = int(os.environ.get("FLAKE_ROUNDS", "0"))
TARGETS = [(name, one) for name in registry.protocols() for one in registry.modes_for(name).mode("honest").transports]


@pytest.mark.skipif(not ROUNDS, reason="not run: set FLAKE_ROUNDS, and keep every core busy")
@pytest.mark.parametrize(("protocol", "transport"), TARGETS)
def test_statuses_are_identical_from_run_to_run(protocol, transport):
    trials = [run_trial(protocol, "honest", transport, process=True) for _ in range(ROUNDS)]
    assert [problem for trial in trials for problem in trial.problems] == []
    assert len({tuple((result.id, result.status) for result in trial.report.results) for trial in trials}) == 1
