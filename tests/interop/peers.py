"""Other people's programs, installed by name from their registries into a folder that git ignores."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT

PEERS = Path(os.environ.get("WIREPROOF_PEERS", ROOT / ".peers"))


def _installed(name, wanted, *commands):
    PEERS.mkdir(parents=True, exist_ok=True)
    with (PEERS / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # two test workers may want the same peer
        return _install_once(name, wanted, commands)


def _install_once(name, wanted, commands):
    folder = PEERS / name
    stamp = folder / "installed.txt"
    if not stamp.exists() or stamp.read_text() != repr(wanted):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for command in commands:
            if not shutil.which(command[0]):
                pytest.skip(f"not run: installing {name} needs {command[0]}")
            subprocess.run([str(word) for word in command], check=True, cwd=folder, stdout=sys.__stderr__)
        stamp.write_text(repr(wanted))
    return folder


def python_peer(name, *requirements, python=sys.executable):
    """The `bin` folder of a virtual environment that holds the requirements."""
    folder = PEERS / name
    install = [sys.executable, "-m", "uv", "pip", "install", "-q", "--python", folder / "bin" / "python", *requirements]
    return _installed(name, requirements, [python, "-m", "venv", "--without-pip", folder], install) / "bin"


def node_peer(name, *packages):
    """A folder whose `node_modules` holds the packages."""
    return _installed(name, packages, ["npm", "install", "--silent", "--no-audit", "--prefix", PEERS / name, *packages])


def cargo_peer(crate, version, profile):
    """The `bin` folder of an installed crate. `dev` builds far sooner; only a `release` build may be timed."""
    name, choices = f"{crate}-{profile}", ["--profile", profile, "--config", "profile.dev.debug=false"]
    install = ["cargo", "install", "-q", crate, "--version", version, *choices, "--root", PEERS / name]
    return _installed(name, version, install) / "bin"
