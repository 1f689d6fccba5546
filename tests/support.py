"""What tests in every folder share."""

import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from wireproof import registry

ROOT = Path(__file__).parent.parent
WIREPROOF = [sys.executable, "-m", "wireproof"]


def not_run(why):
    """In CI, everything must run."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"not run: {why}")


def require_provable(protocol):
    if lack := registry.modes_for(protocol).lacks():
        not_run(lack)


def upstream_data(*parts):
    """A path among the upstream schemas and vectors, which are kept outside the project."""
    path = Path(os.environ.get("WIREPROOF_DATA", ROOT.parent / "shared" / "data"), *parts)
    if not path.exists():
        not_run(f"{path} is missing; set WIREPROOF_DATA to the folder of upstream data")
    return path


def cli(*arguments, env=None, **options):
    """Run the real command; `env` is added to this process's environment."""
    command = [*WIREPROOF, *map(str, arguments)]
    environment = {**os.environ, **(env or {})}
    return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=240, **options)


def until(condition):
    """The deadline only ends a test that has failed. It is shorter than the life of a hostile provider's children."""
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def has_ended(pid):
    """An orphan that nobody reaps has ended too."""
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def descendants(pid, *, named=""):
    """The ids of those that still run and whose command holds `named`. Any of them may end while we look."""
    found = []
    for process in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if named in " ".join(process.cmdline()):
                found.append(process.pid)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def serve_command(protocol, mode=None, *arguments):
    return [*WIREPROOF, "serve", protocol, *(["--misbehave", mode] if mode else []), *map(str, arguments)]


@contextmanager
def listening(command, env=None):
    """Start a server that prints `listening on URL` to stderr, and yield the URL."""
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **streams, text=True, env={**os.environ, **(env or {})}) as server:
        try:
            said = ""
            while "listening on " not in (line := server.stderr.readline()):
                assert line, f"the server ended: {said}"
                said += line
            threading.Thread(target=server.stderr.read, daemon=True).start()
            yield line.split()[-1]
        finally:
            server.kill()


def serving(protocol, mode=None, *arguments, env=None):
    """A reference provider on a loopback port, through the real command."""
    return listening(serve_command(protocol, mode, "--http", "0", *arguments), env)
