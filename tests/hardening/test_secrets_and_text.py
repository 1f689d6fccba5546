"""A provider that echoes our secrets, or talks to our terminal, reaches no output."""

import base64
import json
import shlex
import sys
from urllib.parse import quote
from xml.etree import ElementTree

import pytest

import wireproof
from tests.engine.toy import judged, scripted
from tests.support import cli
from wireproof import show
from wireproof.redaction import Secrets

SECRET = 'hunter2/+"é&x=9f8e7d6c'
FORMATS = ("json", "xml", "html", "md")

# Answers the handshake with its argument as a Python expression for the version, which the evidence then quotes.
ECHO = """
import base64, json, os, sys
from urllib.parse import quote
text = eval(os.environ["SAY"])
sys.stderr.buffer.write(text.encode(errors="replace") + b"\\n")
sys.stderr.flush()
for line in sys.stdin:
    ack = {"type": "handshake_ack", "protocol_version": text, "provider": {"name": text, "version": text}}
    print(json.dumps(ack), flush=True)
    if "shutdown" in line or "query" in line:
        break
"""


def outputs(tmp_path, expression, *options, arguments=()):
    script = tmp_path / "echo.py"
    script.write_text(ECHO.replace('os.environ["SAY"]', repr(expression)))
    files = [word for extension in FORMATS for word in ("--report", tmp_path / f"report.{extension}")]
    recording = tmp_path / "recording.json"
    done = cli("run", "cgp", *files, "--record", recording, *options, "--", sys.executable, script, *arguments)
    assert done.returncode == 1, done.stderr
    written = {extension: (tmp_path / f"report.{extension}").read_text() for extension in FORMATS}
    return written | {"terminal": done.stdout + done.stderr, "recording": recording.read_text()}


@pytest.mark.parametrize(
    ("options", "arguments", "source"),
    [
        (["--env", f"UPSTREAM={SECRET}"], [], "os.environ['UPSTREAM']"),
        ([], ["--api-key", SECRET], "sys.argv[2]"),
        ([], [f"--token={SECRET}"], "sys.argv[1][8:]"),
        ([], [f"postgres://app:{quote(SECRET, safe='')}@localhost/db"], "sys.argv[1][15:-13]"),
    ],
    ids=["variable", "argument", "joined argument", "url in an argument"],
)
def test_an_echoed_secret_appears_nowhere_plain_or_encoded(tmp_path, options, arguments, source):
    echoes = f"' '.join([s := {source}, quote(s), base64.b64encode(b'ab' + s.encode()).decode(), s.encode().hex()])"
    if "postgres" in "".join(arguments):
        echoes = source
    for name, text in outputs(tmp_path, echoes, *options, arguments=arguments).items():
        for trace in ("hunter2", "9f8e7d6c", base64.b64encode(b"ab" + SECRET.encode()).decode()[4:20], "68756e746572"):
            assert trace not in text, name


def test_header_and_url_secrets_stay_out_of_the_report_and_the_rerun_line(tmp_path):
    def echo(request):
        return 500, {}, json.dumps([request.path, request.headers]).encode()

    with scripted(echo) as server:
        url = f"{server.url}/?api_key=query-secret-1"
        recording = tmp_path / "recording.json"
        done = cli(
            "run", "cgp", url, "--json", "--record", recording, "--header", "Authorization: Bearer head-secret-2"
        )
    assert server.requests[0].headers["authorization"] == "Bearer head-secret-2"
    assert "-secret-" not in done.stdout + done.stderr + recording.read_text()
    assert "--header 'Authorization: ${AUTHORIZATION}'" in json.loads(done.stdout)["results"][0]["rerun"]


def test_a_secret_that_straddles_the_cut_of_a_long_value_is_not_half_shown():
    async def quote_it(run):
        run.secrets.add("issued-token-0123456789")
        return show("x" * 105 + "issued-token-0123456789")

    assert "issued" not in judged(quote_it).evidence


@pytest.mark.parametrize(
    "word", ["--port=8080", "server-everything-2026-beta1", "/srv/provider-0123456789abcdef0123/bin", "--no-auth"]
)
def test_ordinary_arguments_are_not_taken_for_secrets(word):
    secrets = Secrets()
    secrets.add_arguments(["provider", word, "--verbose"])
    assert secrets.redact(f"{word} --verbose") == f"{word} --verbose"


def test_a_providers_text_is_inert_in_every_output(tmp_path):
    text = "\x1b[2J\x07\x00\n::error::boo\r##[group]<script>alert(1)</script>]]>\ud800\u202e[a](javascript:x)|`$(id)`"
    written = outputs(tmp_path, ascii(text), arguments=["$(touch pwned); '"])
    for name, output in written.items():
        assert not set(output) & set("\x1b\x07\x00\r\u202e"), name
    for name in ("terminal", "md"):
        assert not any(line.lstrip().startswith("::") for line in written[name].splitlines()), name
    assert "##[" not in written["terminal"]
    assert "<script>alert" not in written["html"]
    ElementTree.fromstring(written["xml"].encode())
    assert shlex.split(json.loads(written["json"])["results"][0]["rerun"])[-1] == "$(touch pwned); '"


@pytest.mark.parametrize(
    "arguments",
    [
        ["--header", "X-Api-Key:Hunter2Hunter"],
        ["--header", "Authorization:Bearer Hunter2.Hunter"],
        ["--header=X-Api-Key: Hunter2Hunter"],
        ["--config", '{"port": 1, "apiKey": "Hunter2Hunter"}'],
        ["--dsn", "Server=db;Password=Hunter2Hunter"],
        ["--db-pass", "Hunter2Hunter"],
        ["--password", "it's Hunter2"],
        ["https://host.invalid/?api_key=Hunter2+a/b==&token=a%2fHunter2"],
    ],
    ids=" ".join,
)
def test_a_credential_in_a_command_stays_out_of_the_report(arguments):
    assert "Hunter2" not in wireproof.run("cgp", ["wireproof-no-such-command", *arguments]).to_json()


@pytest.mark.parametrize(
    ("secret", "echo"),
    [
        ("Hunter2+a&b'c", "Hunter2\\u002Ba\\u0026b\\u0027c"),
        ("Hunter2+a&b'c", "Hunter2&#43;a&amp;b&#x27;c"),
        ("Hunter2/a é", "Hunter2%2fa+%C3%a9"),
        ('Hunter2"a', 'Hunter2\\\\\\"a'),
        ("Hunter2Hunter\n", "Hunter2Hunter"),
        ("-----BEGIN KEY-----\nHunter2Hunter\n-----END KEY-----", "Hunter2Hunter"),
    ],
)
def test_a_secret_is_recognised_however_it_is_escaped_or_split(secret, echo):
    secrets = Secrets()
    secrets.add(secret)
    assert secrets.redact(f"<{echo}>") == "<[redacted]>"
