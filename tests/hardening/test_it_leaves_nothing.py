"""No process and no partial report outlives a run, however it ends."""

import json
import signal
import subprocess

import pytest

from tests.hardening.support import hostile, protocols_on, run_command
from tests.support import has_ended, until


@pytest.mark.parametrize("protocol", protocols_on("stdio"))
@pytest.mark.parametrize("ending", ["timeout", "closed stdout", signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_children_that_ignore_sigterm_or_leave_the_group_are_ended(protocol, ending, tmp_path):
    pids, report = tmp_path / "pids", tmp_path / "out" / "report.json"
    is_signal = isinstance(ending, signal.Signals)
    with hostile("stdio", "children", pids) as target:
        command = run_command(protocol, "--report", report, "--start-timeout", 100 if is_signal else 3, *target)
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
            until(pids.exists)
            if is_signal:
                run.send_signal(ending)
            elif ending == "closed stdout":
                run.stdout.close()
            said = run.stderr.read()
            run.wait(60)

    until(lambda: all(map(has_ended, json.loads(pids.read_text()))))
    assert "Traceback" not in said
    if is_signal:
        assert (run.returncode, report.exists()) == (130, False)
    else:
        assert run.returncode != 0
        assert [json.loads(path.read_text())["verdict"] for path in report.parent.iterdir()] == ["nonconformant"]
