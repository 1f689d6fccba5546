"""`wireproof fleet`, through the real command."""

import json
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import anyio
import pytest

from tests.support import WIREPROOF, cli, descendants, has_ended, serve_command, until
from wireproof import Url, load_report
from wireproof.cli import fleet as fleet_command
from wireproof.fleet.jobs import check
from wireproof.fleet.reading import read_jobs
from wireproof.registry import suite_for
from wireproof_providers.cgp import DocumentProvider

QUICK = ["--protocol", "cgp", "--only", "handshake", "--timeout", "120"]
TOKEN = "tok-2718281828459045"


class Registry(ThreadingHTTPServer):
    """A CGP provider at every path. It counts each one's handshakes, and holds those under /held until released."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.provider = DocumentProvider()
        self.greeted = []
        self.credentials = set()
        self.release = threading.Event()

    def url(self, path):
        return f"http://127.0.0.1:{self.server_port}/{path}"

    def held(self):
        return {path for path in self.greeted if path.startswith("/held")}

    def handle_error(self, request, address):
        """A killed worker hangs up."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.credentials.add(self.headers["Authorization"])
        if b"handshake" in body:
            self.server.greeted.append(self.path)
        if self.path.startswith("/held"):
            self.server.release.wait()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(anyio.run(self.server.provider.respond, body))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def registry(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Registry() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.release.set()
        server.shutdown()


def listing(tmp_path, lines):
    (tmp_path / "urls.txt").write_text("\n".join(lines))
    return "urls.txt"


@contextmanager
def started(*command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def verdicts(text):
    return {row["name"]: row["verdict"] for row in json.loads(text)["targets"]}


def jobs_of(path, *arguments):
    return read_jobs(path, fleet_command._parser().parse_args([str(path), *arguments]))


def test_one_bad_target_never_stops_the_rest(tmp_path):
    commands = {
        "good": serve_command("cgp"),
        "broken": serve_command("cgp", "ignore-kinds"),
        "excused": serve_command("cgp", "ignore-kinds"),
        "absent": ["./absent"],
        "kills-its-worker": ["sh", "-c", "kill -9 $PPID"],
    }
    tables = [f"targets.{name}.command = {command}" for name, command in commands.items()]
    tables += ["targets.excused.baseline = 'known.json'", "targets.misspelt.protocol = 'cpg'"]
    tables += ["defaults = {protocol = 'cgp', only = 'kinds-filter'}"]
    (tmp_path / "fleet.toml").write_text("\n".join(tables))
    known = {"format": "wireproof-baseline/1", "protocol": "cgp", "known": [{"id": "kinds-filter"}]}
    (tmp_path / "known.json").write_text(json.dumps(known))

    done = cli("fleet", "fleet.toml", "--out", "out", cwd=tmp_path)
    assert done.returncode == 1, done.stderr
    assert "6 providers: 2 nonconformant, 3 untested, 1 conformant" in done.stdout
    assert "2  cgp kinds-filter: A query" in done.stdout and "worker process died" in done.stdout
    rows = json.loads((tmp_path / "out" / "summary.json").read_text())["targets"]
    assert {row["name"]: row["exit_code"] for row in rows if row["exit_code"] < 2} == {
        "good": 0,
        "broken": 1,
        "excused": 0,
    }
    broken = load_report(tmp_path / "out" / next(row["report"] for row in rows if row["name"] == "broken"))
    assert broken.failures[0].rerun == "wireproof run cgp --only kinds-filter --target broken --config-file fleet.toml"
    page = (tmp_path / "out" / "summary.html").read_text()
    for row in rows:
        assert load_report(tmp_path / "out" / row["report"]).verdict == row["verdict"]
        link = row["report"].replace(".json", ".html")
        assert f'href="{link}"' in page and (tmp_path / "out" / link).exists()


def test_a_host_is_given_only_so_many_runs_at_once(registry, tmp_path):
    other = registry.url("elsewhere").replace("127.0.0.1", "localhost")
    urls = listing(tmp_path, [*(registry.url(f"held/{n}") for n in range(5)), other])
    with started(*WIREPROOF, "fleet", urls, *QUICK, "--per-host", "2", "--json") as fleet:
        until(lambda: len(registry.held()) >= 2 and list(tmp_path.glob("*/reports/localhost*.json")))
        assert len(registry.held()) == 2  # though the last line of the list, on another host, is already done
        registry.release.set()
        assert list(verdicts(fleet.communicate()[0]).values()) == ["conformant"] * 6


@pytest.mark.parametrize("ending", [signal.SIGINT, pytest.param(signal.SIGKILL, marks=pytest.mark.interop)])
def test_an_interrupted_run_resumes_and_a_finished_one_does_not(registry, tmp_path, ending):
    arguments = ["fleet", listing(tmp_path, map(registry.url, ["early", "held", "late"])), *QUICK, "--jobs=1", "--json"]
    with started(*WIREPROOF, *arguments) as fleet:
        until(registry.held)
        workers = descendants(fleet.pid)
        fleet.send_signal(ending)
        assert fleet.wait() in (130, -signal.SIGKILL)
    until(lambda: all(map(has_ended, workers)))
    registry.release.set()

    registry.greeted.clear()
    resumed = cli(*arguments)
    assert list(verdicts(resumed.stdout).values()) == ["conformant"] * 3
    assert set(registry.greeted) == {"/held", "/late"}
    assert cli(*arguments).returncode == 0
    assert "/early" in registry.greeted


def test_a_list_as_people_keep_it(tmp_path):
    lines = ["# providers", "", f"http://127.0.0.1:1/a?key={TOKEN}  # ours", "cgp\thttp://127.0.0.1:1/b#c", TOKEN]
    (tmp_path / "urls.txt").write_text("\n".join([*lines, lines[3]]), encoding="utf-16", newline="\r\n")
    jobs = jobs_of(tmp_path / "urls.txt", "--protocol", "cgp")
    assert [job.name for job in jobs] == ["http://127.0.0.1:1/a?key=[redacted]", "http://127.0.0.1:1/b#c", "line 5"]
    assert jobs[0].settings.target == Url(f"http://127.0.0.1:1/a?key={TOKEN}")
    assert [bool(job.problem) for job in jobs] == [False, False, True]


def test_a_client_s_configuration_is_read_and_no_tool_is_called_unless_asked(tmp_path):
    command, *arguments = serve_command("mcp")
    path = tmp_path / "mcp.json"
    path.write_text(json.dumps({"mcpServers": {"notes": {"command": command, "args": arguments}}}))
    [quiet], [calling] = jobs_of(path), jobs_of(path, "--call-tools")
    assert (quiet.name, quiet.protocol) == ("notes", "mcp")
    assert quiet.settings.options["no_calls"] and not calling.settings.options.get("no_calls")
    report = check(quiet)
    assert report.passed and any("--no-calls" in result.evidence for result in report.having("not_tested"))


def test_a_protocol_s_own_credentials_go_only_to_a_target_that_asks(tmp_path, monkeypatch):
    monkeypatch.setattr("wireproof.fleet.jobs.suite_for", lambda name: replace(suite_for(name), variables=("KEY",)))
    monkeypatch.setenv("KEY", TOKEN)
    (tmp_path / "f.toml").write_text("""targets.a.command = ["sh", "-c", "echo $KEY > seen"]""")
    for arguments, seen in (([], ""), (["--env", "KEY"], TOKEN)):
        [job] = jobs_of(tmp_path / "f.toml", *QUICK, *arguments)
        report = check(job)
        assert (tmp_path / "seen").read_text().strip() == seen
        assert any("only to a target that asks" in note for note in report.notes) == (not seen)


@pytest.mark.parametrize(
    ("line", "is_refused"),
    [
        ("headers.Authorization = 'Bearer ${KEY}'", False),
        ("env.LOG_LEVEL = 'everything'", False),
        (f"headers.Authorization = 'Bearer {TOKEN}'", True),
        ("env.API_KEY = 'hunter22'", True),
        (f"start = 'server --token {TOKEN}'", True),
    ],
)
def test_no_secret_is_sent_to_a_scheduler(tmp_path, line, is_refused):
    (tmp_path / "f.toml").write_text(f"[targets.a]\nprotocol = 'cgp'\nurl = 'http://127.0.0.1:1/'\n{line}")
    [job] = jobs_of(tmp_path / "f.toml", "--scheduler", "tcp://127.0.0.1:1")
    assert (bool(job.problem), job.settings.environ) == (is_refused, {})


def test_nor_is_one_that_the_command_line_replaces(tmp_path):
    (tmp_path / "f.toml").write_text("[targets.a]\nprotocol = 'cgp'\ncommand = 'x'\nenv.API_KEY = 'hunter22'")
    [job] = jobs_of(tmp_path / "f.toml", "--scheduler", "tcp://127.0.0.1:1", "--env", "API_KEY")
    assert job.problem and b"hunter22" not in pickle.dumps(job)


@pytest.mark.interop
def test_on_dask_with_a_worker_killed_every_target_is_reported_once(registry, tmp_path):
    dask = [sys.executable, "-m", "dask"]
    private = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "s.json",
    ]
    quiet = {"stderr": subprocess.DEVNULL}
    paths = [*(f"early/{n}" for n in range(4)), *(f"held/{n}" for n in range(6))]
    with ExitStack() as stack:
        stack.enter_context(started(*dask, "scheduler", "--port", "0", *private, **quiet))
        worker = [*dask, "worker", "--nthreads", "1", "--no-nanny", *private]
        workers = [stack.enter_context(started(*worker, env=os.environ | {"KEY": TOKEN}, **quiet)) for _ in range(2)]
        until(lambda: (tmp_path / "s.json").exists() and (tmp_path / "s.json").read_text().endswith("}"))
        address = json.loads((tmp_path / "s.json").read_text())["address"]
        arguments = [*QUICK, "--scheduler", address, "--jobs=4", "--header", "Authorization: Bearer ${KEY}", "--json"]
        fleet = stack.enter_context(
            started(*WIREPROOF, "fleet", listing(tmp_path, map(registry.url, paths)), *arguments)
        )

        until(lambda: len(registry.held()) == 2)  # each worker is now in the middle of a run
        workers[0].kill()
        registry.release.set()
        output = fleet.communicate(timeout=200)[0]

    assert fleet.returncode == 0
    assert [row["name"] for row in json.loads(output)["targets"]] == list(map(registry.url, paths))
    assert len(list(tmp_path.glob("*/reports/*.json"))) == len(paths)
    assert len(set(Counter(registry.greeted).values())) == 2  # the killed worker's target was checked again
    assert registry.credentials == {f"Bearer {TOKEN}"}  # which only the workers had
