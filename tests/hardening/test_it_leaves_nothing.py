"""No process and no partial report outlives a run, however it ends."""

import json
import os
import shutil
import signal
import subprocess

import pytest

from tests.hardening.support import hostile, protocols_on, run_command
from tests.support import has_ended, until
from wireproof.wire import family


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


def test_a_signal_reaches_a_descendant_in_another_group_and_no_bystander():
    script = "set -m; sleep 600 & echo $!; wait"
    with (
        subprocess.Popen(["sleep", "600"]) as bystander,
        subprocess.Popen(["bash", "-c", script], stdout=subprocess.PIPE, start_new_session=True) as leader,
    ):
        try:
            child = int(leader.stdout.readline())
            assert os.getpgid(child) != leader.pid
            assert family.signal_family(leader.pid, signal.SIGKILL) == {child}
            assert leader.stdout.read() == b""  # the pipe closes only when the child has gone too
            assert bystander.poll() is None
        finally:
            bystander.kill()


@pytest.mark.skipif(not shutil.which("ps"), reason="not run: needs ps")
def test_ps_names_the_same_parent_and_group_as_the_system():
    places = {int(pid): (int(parent), int(group)) for pid, _, parent, group in family.from_ps()}
    assert places[os.getpid()] == (os.getppid(), os.getpgrp())


def test_a_child_born_after_sigterm_is_ended(tmp_path):
    script = "trap 'env -i setsid sleep 120 & echo $! > child' TERM; touch ready; while :; do sleep 0.01; done"
    with subprocess.Popen(run_command("cgp", "--", "sh", "-c", script), cwd=tmp_path, stderr=subprocess.DEVNULL) as run:
        until((tmp_path / "ready").exists)
        run.terminate()
    until(lambda: has_ended(int((tmp_path / "child").read_text())))
