"""Pointing the real command at hostile providers, for every protocol that can meet them."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support import WIREPROOF, listening
from wireproof import registry

HOSTILE = [sys.executable, str(Path(__file__).with_name("hostile.py"))]
# WebMCP is reached through a browser, and agent-post-runtime reverses the roles; their own tests cover them.
ON_THE_WIRE = [name for name in registry.protocols() if name not in ("webmcp", "agent-post-runtime")]
TARGETS = [
    (name, transport) for name in ON_THE_WIRE for transport in registry.modes_for(name).mode("honest").transports
]


def protocols_on(transport):
    return [name for name in ON_THE_WIRE if transport in registry.suite_for(name).transports]


@contextmanager
def hostile(transport, trick, *arguments):
    """The `run` arguments that name the provider."""
    command = [*HOSTILE, transport, trick, *map(str, arguments)]
    if transport == "stdio":
        yield ["--", *command]
    else:
        with listening(command) as url:
            yield [url]


def run_command(protocol, *arguments):
    allow = registry.suite_for(protocol).allow
    return [*WIREPROOF, "run", protocol, "--allow", allow, *map(str, arguments)]


def environment(protocol):
    return {**os.environ, **registry.modes_for(protocol).env}


def measured_run(protocol, *arguments):
    """The JSON report, the exit code, and the peak memory in megabytes."""
    with tempfile.TemporaryFile() as output:
        # The kernel counts a forked parent's memory towards its child's peak, so a small process goes between.
        command = [sys.executable, "-c", _MEASURE, *run_command(protocol, "--json", *arguments)]
        done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, env=environment(protocol), timeout=200)
        output.seek(0)
        assert b"Traceback" not in done.stderr, done.stderr.decode()
        return json.load(output), done.returncode, int(done.stderr.split()[-1]) / 1024


_MEASURE = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(usage.ru_maxrss, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""
