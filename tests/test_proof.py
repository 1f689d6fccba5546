"""Every check passes an honest provider, and fails each broken mode for the stated reason."""

from functools import cache

import pytest

from tests.support import require_provable
from wireproof import registry
from wireproof.proof.matrix import gaps
from wireproof.proof.trial import run_trial

PROTOCOLS = registry.protocols("modes")
trial_of = cache(run_trial)


@pytest.fixture(autouse=True)
def provable(protocol):
    require_provable(protocol)


def plan(protocol):
    modes = registry.modes_for(protocol).by_name
    return [(protocol, name, transport) for name, mode in modes.items() for transport in mode.transports]


def cases(rows):
    # A protocol's trials stay on one worker, so that the search for gaps can reuse them.
    return [pytest.param(*row, id="/".join(row), marks=pytest.mark.xdist_group(row[0])) for row in rows]


def sample(protocol):
    """The honest provider and the first broken mode that is otherwise served in process."""
    modes = registry.modes_for(protocol).by_name
    broken = next((name for name, mode in modes.items() if mode.fails and not mode.process), None)
    return [row for row in plan(protocol) if row[1] in ("honest", broken)]


@pytest.mark.parametrize(("protocol", "mode", "transport"), cases(row for one in PROTOCOLS for row in plan(one)))
def test_each_mode_trips_exactly_what_it_declares(protocol, mode, transport):
    assert trial_of(protocol, mode, transport).problems == []


@pytest.mark.parametrize("protocol", cases((one,) for one in PROTOCOLS))
def test_each_check_is_seen_to_pass_and_each_failure_site_is_reached(protocol):
    assert gaps(protocol, [trial_of(*row) for row in plan(protocol)]) == []


@pytest.mark.parametrize(("protocol", "mode", "transport"), [row for one in PROTOCOLS for row in sample(one)])
def test_a_mode_gives_the_same_findings_through_the_real_serve_command(protocol, mode, transport):
    assert run_trial(protocol, mode, transport, process=True).problems == []
