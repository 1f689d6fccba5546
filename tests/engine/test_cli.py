"""The command line as scripts and people meet it."""

import json
import os
import pty
import shlex
import socket
import subprocess
import sys

import pytest

from tests.engine.toy import scripted
from tests.support import WIREPROOF, cli, free_port, serve_command, serving
from wireproof.cli import dispatch


@pytest.fixture
def call(capsys):
    """The command in this process, which is much cheaper than `cli`."""

    def called(*arguments):
        return subprocess.CompletedProcess(arguments, dispatch(list(arguments)), *capsys.readouterr())

    return called


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rnu", "did you mean 'run'?"),
        ("run cpg -- true", "did you mean 'cgp'?"),
        ("run cgp", "cgp needs a target"),
        ("run cgp -- wireproof-no-such-command", "no such command: wireproof-no-such-command"),
        ("run cgp localhost:8000", "not an http:// or https:// URL"),
        ("run cgp --only handshak -- true", "did you mean 'handshake'?"),
        ("run cgp --timout 1 -- true", "did you mean '--timeout'?"),
        ("run cgp --timeout soon -- true", "invalid float value"),
        ("run cgp --header token -- true", "--header takes 'Name: value'"),
        ("run cgp --replay missing.json", "cannot read missing.json"),
        ("serve cgp --misbehave bad-scor", "did you mean 'bad-score'?"),
        ("serve cgp --http eighty", "--http takes PORT"),
        ("serve cgp --folder /no/such/folder", "no such folder"),
        ("serve cgp --http 0 --misbehave stdout-banner", "on stdio only"),
        ("explain cgp budget", "did you mean 'budget-honesty'?"),
        ("prove cpg", "did you mean 'cgp'?"),
        ("run cgp python provider.py", "a program to start goes after --"),
        ("run cgp npx -y provider", "unknown option '-y'; a program to start goes after --"),
        ("run --json -- true", "name the protocol first"),
        ("run cgp --report out.txt -- true", "choose from .html, .json, .md, .xml"),
        ("run cgp --baseline missing.json -- true", "--update-baseline writes one"),
        ("render report.json report.html", "with --report"),
        ("fleet cgp urls.txt", "with --protocol"),
    ],
)
def test_bad_input_gives_one_line_and_exit_2(call, arguments, message):
    done = call(*arguments.split())
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert message in done.stderr


def test_a_closed_port_and_a_web_page_are_untested(call):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        refused = call("run", "cgp", f"http://127.0.0.1:{reserved.getsockname()[1]}")
    with scripted(lambda request: (200, {"content-type": "text/html"}, b"<html>Welcome</html>")) as server:
        page = call("run", "cgp", server.url)
    for done, message in [(refused, "connection refused"), (page, "answered HTTP 200 with text/html")]:
        assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
        assert message in done.stderr


def test_a_program_that_dies_is_nonconformant_and_its_last_words_are_shown(call):
    done = call("run", "cgp", "--", sys.executable, "-c", "raise SystemExit('cannot open the ' + 'index')")
    assert done.returncode == 1
    assert "exited with status 1" in done.stdout
    assert "stderr   cannot open the index" in done.stdout


def test_a_failure_shows_its_rule_and_exchange_and_a_line_that_reproduces_it(call):
    with serving("cgp", "ignore-kinds") as url:
        done = cli("run", "cgp", url)
        rows = dict(line.split(None, 1) for line in done.stdout.splitlines() if line.startswith("  "))
        again = json.loads(call(*shlex.split(rows["rerun"])[1:], "--json").stdout)
    assert done.stdout.splitlines()[2].startswith("FAIL kinds-filter (provider): Q1")
    assert {"rule", "expected", "observed", "sent", "received", "fix", "spec"} <= rows.keys()
    assert "\x1b" not in done.stdout
    assert [(result["id"], result["status"]) for result in again["results"]] == [("kinds-filter", "fail")]


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_progress_and_colour_unless_no_color(no_color):
    ours, theirs = pty.openpty()
    command = [*WIREPROOF, "run", "cgp", "--only", "handshake", "--", *serve_command("cgp")]
    subprocess.run(command, stdout=theirs, stderr=theirs, env={**os.environ, "NO_COLOR": no_color, "TERM": "xterm"})
    os.write(theirs, b"\0")
    shown = b""
    while not shown.endswith(b"\0"):
        shown += os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    assert b"1/2 handshake" in shown
    assert (b"\x1b[1;32mCONFORMANT" in shown) == (not no_color)


@pytest.mark.parametrize(
    ("options", "passed"),
    [([], "None None"), (["--env", "A=1", "--env", "B"], "1 ours"), (["--inherit-env"], "None ours")],
)
def test_a_started_provider_gets_only_the_environment_that_hosts_pass(call, monkeypatch, options, passed):
    monkeypatch.setenv("B", "ours")
    script = "import os; raise SystemExit(f\"{os.getenv('A')} {os.getenv('B')} {'PATH' in os.environ}\")"
    done = call("run", "--json", *options, "cgp", "--", sys.executable, "-c", script)  # options may come first
    assert json.loads(done.stdout)["results"][0]["stderr"] == [f"{passed} True"]


def test_list_and_explain_describe_checks_and_modes(call):
    listing = json.loads(call("list", "cgp", "--json").stdout)
    mode = next(mode for mode in listing["modes"] if mode["name"] == "ignore-shutdown")
    assert (listing["checks"][0]["id"], listing["checks"][0]["level"]) == ("handshake", "must")
    assert (list(mode["trips"]), mode["transports"], mode["needs"]) == (["shutdown-clean"], ["stdio"], [])
    explanation = call("explain", "cgp", "shutdown-clean").stdout
    assert all(word in explanation for word in ("rule ", "probe ", "fix ", "SPEC.md", "ignore-shutdown"))
    assert "trips shutdown-clean: " in call("explain", "cgp", "ignore-shutdown").stdout


def test_some_modes_are_not_called_the_proof(call):
    done = call("prove", "cgp", "--mode", "bad-version")
    assert done.returncode == 0
    assert "not the whole proof" in done.stdout and "the proof holds" not in done.stdout


def test_help_imports_none_of_the_stack():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *WIREPROOF[1:], "--help"], capture_output=True, text=True
    )
    assert "validate" in done.stdout
    assert not any(name in done.stderr for name in ("anyio", "httpx", "pydantic", "argparse"))


DIES_WHEN_ASKED = """
import os, socket, sys
listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
while not listener.accept()[0].recv(1):
    pass
os._exit(7)
"""


def test_a_started_server_that_dies_is_the_providers_fault_and_not_the_networks():
    port = free_port()
    start = shlex.join([sys.executable, "-c", DIES_WHEN_ASKED, str(port)])
    done = cli("run", "cgp", "--start", start, f"http://127.0.0.1:{port}")
    assert (done.returncode, "exited with status 7" in done.stdout) == (1, True)


def test_an_unusable_proxy_is_one_line():
    done = cli("run", "cgp", "http://provider.invalid", env={"ALL_PROXY": "gopher://127.0.0.1:1", "NO_PROXY": ""})
    assert (done.returncode, "proxy or CA settings" in done.stderr) == (2, True)


def test_output_that_cannot_be_written_is_one_line(tmp_path):
    (loop := tmp_path / "loop.json").symlink_to(loop)
    assert "Too many levels of symbolic links" in cli("run", "cgp", "--report", loop, "--", "true").stderr
    with open("/dev/full", "w") as full:
        done = subprocess.run([*WIREPROOF, "list", "cgp"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "wireproof: cannot write the output: No space left on device\n")
