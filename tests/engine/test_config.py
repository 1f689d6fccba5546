"""Named targets, and the ways of reaching a provider that CI needs."""

import json
import shlex
import socket
import ssl
import sys
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import anyio
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

import wireproof
from tests.support import cli, free_port, serve_command
from wireproof.cli import dispatch
from wireproof.config import named_target
from wireproof.registry import suite_for
from wireproof.wire.origins import proxy_for
from wireproof_providers.cgp import DocumentProvider

SERVE = json.dumps(serve_command("cgp"))
TOKEN = "tok-3141592653589793"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(capsys, *arguments):
    status = dispatch(["run", *arguments, "--json"])
    said = capsys.readouterr()
    return status, json.loads(said.out) if said.out else said.err


@contextmanager
def answering(tls=None):
    """A server that answers as the CGP provider whatever the path, so it is a proxy too. It notes what it is sent."""
    provider, heard = DocumentProvider(), []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            heard.append((self.path, self.headers["Authorization"]))
            reply = anyio.run(provider.respond, self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.server_port, heard
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "prefix", "encoding"),
    [
        ("wireproof.toml", "", "utf-8"),
        ("wireproof.toml", "", "utf-16"),
        ("pyproject.toml", "tool.wireproof.", "utf-8-sig"),
    ],
)
def test_a_named_target(tmp_path, capsys, name, prefix, encoding):
    text = f"""
        [{prefix}defaults]
        protocol = "cgp"
        start-timeout = 30
        [{prefix}targets.docs]
        command = {SERVE}
        only = "handshake"
        options.query = "tides"
    """
    (tmp_path / name).write_text(text, encoding=encoding, newline="\r\n")
    status, report = run(capsys, "--target", "docs", "--timeout", "7")
    assert status == 0
    assert report["run"]["command"] == "wireproof run cgp --only handshake --target docs --timeout 7"
    settings = named_target("docs").settings(suite_for("cgp"))
    assert (settings.start_timeout, settings.options) == (30, {"query": ["tides"]})


def test_a_secret_is_read_by_name_and_reaches_only_the_provider(tmp_path, capsys, monkeypatch):
    with answering() as (port, heard):
        (tmp_path / "wireproof.toml").write_text(f"""
            [targets.live]
            protocol = "cgp"
            url = "http://127.0.0.1:{port}/"
            headers.Authorization = "Bearer ${{LIVE_TOKEN}}"
            only = ["handshake"]
        """)
        assert "LIVE_TOKEN is not set" in run(capsys, "--target", "live")[1]
        monkeypatch.setenv("LIVE_TOKEN", TOKEN)
        status, report = run(capsys, "cgp", "--target", "live")
    assert status == 0
    assert set(heard) == {("/", f"Bearer {TOKEN}")}
    assert TOKEN not in json.dumps(report)


def test_the_rerun_line_brings_back_a_target_s_folder_and_variables(tmp_path, capsys):
    (tmp_path / "service").mkdir()
    (tmp_path / "service" / "serve.sh").write_text(f"exec {shlex.join(serve_command('cgp'))} --misbehave $FAULT")
    target = 'protocol="cgp"\ncommand="sh serve.sh"\nenv.FAULT="ignore-kinds"\nallow="disposable"'
    (tmp_path / "service" / "ci.toml").write_text(f"[targets.a]\n{target}")
    _, report = run(capsys, "--config-file=service/ci.toml", "--target=a", "--only=kinds-*", "--allow=read")
    line = report["results"][0]["rerun"]
    assert line == "wireproof run cgp --only kinds-filter --target a --config-file service/ci.toml --allow read"
    assert run(capsys, *shlex.split(line)[2:])[1]["results"][0]["evidence"] == report["results"][0]["evidence"]


def test_the_rerun_line_brings_back_a_command_s_folder(tmp_path, capsys):
    (tmp_path / "service").mkdir()
    (tmp_path / "service" / "serve.sh").write_text("echo from the service >&2")
    report = wireproof.run("cgp", wireproof.Command(["sh", "serve.sh"], cwd="service"), only="handshake")
    dispatch(shlex.split(report["handshake"].rerun)[1:])
    assert "stderr   from the service" in capsys.readouterr().out


def test_commands_and_baselines_are_relative_to_the_file(tmp_path, capsys):
    home = tmp_path / "service"
    home.mkdir()
    (home / "serve.sh").write_text(f"exec {shlex.join(serve_command('cgp', 'ignore-kinds'))}")
    (home / "ci.toml").write_text('[targets.a]\nprotocol="cgp"\ncommand="sh serve.sh"\nbaseline="known.json"')
    chosen = ["--config-file", "service/ci.toml", "--target", "a", "--only", "kinds-filter"]
    assert run(capsys, *chosen, "--update-baseline")[0] == 0
    assert "kinds-filter" in (home / "known.json").read_text()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[targets.a]\ntimout = 3", "in targets.a, unknown key 'timout'; did you mean 'timeout'?"),
        ("[target.a]", "unknown key 'target'; did you mean 'targets'?"),
        ("[targets.a]\n[targets.b]\nheder = {}", "in targets.b, unknown key 'heder'"),
        ("[targets.a]\nprotocol='cgp'\noptions.qery = 'x'", "unknown cgp option 'qery'"),
        ("[targets.a]\ntimeout = 'soon'", "targets.a.timeout: Input should be a valid number"),
        ("[targets.a]\nheaders = 'Bearer x'", "targets.a.headers must be a table"),
        ("[targets.a]\nprotocol='cgp'\nurl='http://127.0.0.1/'\ncommand='x'", "only one of url, command and path"),
        ("[targets.a]\nprotocol='cgp'\nurl='http://127.0.0.1/${KEY}'", "a url cannot read a variable"),
        ("[targets.a]\ncommand='x'", "needs protocol"),
        ("[targets.ab]", "unknown target 'a'"),
        ("format = 'wireproof-config/2'", "upgrade Wireproof"),
        ("[targets", "is not TOML"),
    ],
)
def test_a_mistake_is_named_in_one_line(tmp_path, capsys, text, complaint):
    (tmp_path / "wireproof.toml").write_text(text)
    status, said = run(capsys, "--target", "a")
    assert (status, said.count("\n")) == (2, 1)
    assert complaint in said


def test_start_launches_waits_and_stops(capsys):
    port = free_port()
    start = shlex.join(serve_command("cgp", None, "--http", port))
    status, report = run(capsys, "cgp", "--only", "handshake", "--start", start, f"http://127.0.0.1:{port}/")
    assert (status, report["verdict"]) == (0, "conformant")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))


def test_a_start_command_that_dies_says_why(capsys):
    start = shlex.join([sys.executable, "-c", "raise SystemExit('no database')"])
    status, report = run(capsys, "cgp", "--start", start, f"http://127.0.0.1:{free_port()}/")
    assert status == 2
    assert "no database" in report["reason"]


def test_an_application_and_a_provider_object_are_targets():
    for target in (wireproof.App(DocumentProvider().http_app()), wireproof.InProcess(DocumentProvider)):
        report = wireproof.run("cgp", target, only="kinds-filter")
        assert (report["kinds-filter"].status, report["kinds-filter"].evidence_kind) == ("pass", "fixture")


@pytest.mark.parametrize(
    ("url", "proxy"),
    [
        ("http://provider.invalid/a", "http://plain.invalid:1"),
        ("https://provider.invalid/a", "http://any.invalid:2"),
        ("https://api.inside.invalid/a", None),
        ("https://ported.invalid:8443/a", None),
        ("https://ported.invalid/a", "http://any.invalid:2"),
        ("http://localhost:1/a", None),
        ("http://[::1]:1/a", None),
    ],
)
def test_the_proxy_is_the_one_that_the_environment_names(monkeypatch, url, proxy):
    named = {"http_proxy": "plain.invalid:1", "all_proxy": "http://any.invalid:2"}
    monkeypatch.setattr("os.environ", named | {"no_proxy": ".inside.invalid, ported.invalid:8443"})
    assert proxy_for(url) == proxy


def test_a_proxy_carries_the_run():
    with answering() as (port, heard):
        proxied = {"http_proxy": f"http://127.0.0.1:{port}", "no_proxy": "", "NO_PROXY": ""}
        done = cli("run", "cgp", "--only", "handshake", "http://provider.invalid/cgp", env=proxied)
    assert done.returncode == 0, done.stderr
    assert {path for path, _ in heard} == {"http://provider.invalid/cgp"}


def test_a_private_ca_is_trusted_only_when_named(tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    certificate = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False)
    pem = serialization.Encoding.PEM
    (tmp_path / "ca.pem").write_bytes(certificate.sign(key, hashes.SHA256()).public_bytes(pem))
    plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    (tmp_path / "key.pem").write_bytes(key.private_bytes(pem, *plain))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("ca.pem", "key.pem")

    with answering(tls) as (port, _):
        arguments = ["run", "cgp", "--only", "handshake", f"https://localhost:{port}/"]
        refused, trusted = cli(*arguments), cli(*arguments, env={"SSL_CERT_FILE": "ca.pem"})
    assert (refused.returncode, trusted.returncode) == (2, 0)
    assert "certificate" in refused.stderr
