"""No process and no partial report outlives a run, however it ends."""

import json
import signal
import subprocess
import time

import psutil
import pytest

from tests.hardening.support import hostile, protocols_on, run_command


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return True
        time.sleep(0.01)
    return False


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("protocol", protocols_on("stdio"))
@pytest.mark.parametrize("ending", ["timeout", "closed stdout", signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_children_that_ignore_sigterm_or_leave_the_group_are_ended(protocol, ending, tmp_path):
    pids, report = tmp_path / "pids", tmp_path / "out" / "report.json"
    is_signal = isinstance(ending, signal.Signals)
    with hostile("stdio", "children", pids) as target:
        command = run_command(protocol, "--report", report, "--start-timeout", 100 if is_signal else 3, *target)
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
            assert wait_until(pids.exists)
            if is_signal:
                run.send_signal(ending)
            elif ending == "closed stdout":
                run.stdout.close()
            said = run.stderr.read()
            run.wait(60)

    assert wait_until(lambda: all(map(is_gone, json.loads(pids.read_text()))))
    assert "Traceback" not in said
    if is_signal:
        assert (run.returncode, report.exists()) == (130, False)
    else:
        assert run.returncode != 0
        assert [json.loads(path.read_text())["verdict"] for path in report.parent.iterdir()] == ["nonconformant"]
