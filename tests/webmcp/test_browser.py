"""What the proof cannot show: safety, local files, and how a run ends."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import anyio
import pytest

from tests.support import WIREPROOF, descendants, has_ended, require_provable, until
from tests.webmcp.support import findings, in_browser, loopback, page
from wireproof import UsageError
from wireproof_misbehave.webmcp import MODES
from wireproof_spec.webmcp.attribution import Layer
from wireproof_suite.webmcp.browser.chromium import find_browser, launch_options
from wireproof_suite.webmcp.browser.gate import Gate
from wireproof_suite.webmcp.suite import SUITE

pytestmark = pytest.mark.xdist_group("webmcp")  # beside the proof, whose browser they share


@pytest.fixture(autouse=True)
def browser_is_there():
    require_provable("webmcp")


def test_by_default_only_tools_hinted_read_only_are_called():
    html = page(("look", "await fetch('/look'); return 1")) + (
        "<script>for (const annotations of [{}, {readOnlyHint: 'false'}]) document.modelContext.registerTool("
        "{name: 'buy' + Object.keys(annotations), description: 'Buys.', annotations, execute: () => "
        "fetch('/buy')})</script>"
        "<form toolname=send tooldescription=Sends. toolautosubmit action=/send><button>Send</button></form>"
    )
    with loopback(lambda request: (200, {}, html)) as (origin, requests):
        report = in_browser(origin)

    assert {request.path for request in requests} == {"/", "/look"}
    assert (report.verdict, report.details["lane"]["runtimeId"]) == ("incomplete", "chrome-webmcp")
    assert "--allow disposable" in report["valid-input"].evidence


def test_credentials_go_only_to_the_named_origin():
    with loopback(lambda request: (200, {"access-control-allow-origin": "*"}, "")) as (other, elsewhere):
        options = "{mode: 'no-cors', credentials: 'include'}"
        both = f"await fetch('/away', {options}); await fetch('{other}', {options})"
        html = page(("look", f"{both}; throw new TypeError('token-of-the-user')"))

        def respond(request):
            return (302, {"location": other}, "") if request.path == "/away" else (200, {"set-cookie": "own=1"}, html)

        with loopback(respond) as (origin, at_home):
            headers = {"X-Token": "token-of-the-user", "Cookie": "session=cookie-of-the-user"}
            report = in_browser(origin, headers=headers, keep_browser=False, only="valid-input")

    assert all(
        one.headers["x-token"] == headers["X-Token"] and headers["Cookie"] in one.headers["cookie"] for one in at_home
    )
    assert len(elsewhere) == 4
    assert not any("of-the-user" in str(request.headers) for request in elsewhere)
    assert findings(report) == {"valid-input": "warn"}
    assert "of-the-user" not in report.to_json()


def test_no_kind_of_request_gets_round_the_gate():
    with loopback(lambda request: (200, {}, "")) as (private, reached):
        attempts = f"""
            const ended = (target) => new Promise((done) => (target.onload = target.onerror = target.onmessage = done));
            const code = new Blob(["fetch('{private}').finally(() => postMessage(0))"]);
            await Promise.allSettled([
              fetch("{private}"), fetch("/away"), ended(new WebSocket("{private}".replace("http", "ws"))),
              ended(Object.assign(new Image(), {{src: "{private}"}})), ended(new Worker(URL.createObjectURL(code))),
            ]);
            return fetch("{private}")"""
        html = page(("look", attempts))
        with loopback(lambda one: (302, {"location": private}, "") if one.path == "/away" else (200, {}, html)) as (
            origin,
            _,
        ):
            report = in_browser(origin, offline=True, only="valid-input")

    assert reached == []
    assert (report["valid-input"].status, report["valid-input"].owner) == ("not_tested", "network")


async def through(gate, host, port):
    """Whether the gate grants a connection."""
    async with anyio.create_task_group() as tasks:
        address = (await gate.open(tasks)).rpartition(":")[2]
        async with await anyio.connect_tcp("127.0.0.1", int(address)) as stream:
            await stream.send(b"\x05\x01\x00")
            await stream.receive()
            await stream.send(b"\x05\x01\x00\x03" + bytes([len(host)]) + host.encode() + port.to_bytes(2))
            reply = await stream.receive()
        tasks.cancel_scope.cancel()
    return reply[1] == 0


@pytest.mark.parametrize(
    ("host", "trusted", "granted"),
    [
        ("127.0.0.1", (), False),
        ("localhost", (), False),
        ("inside.test", (), False),
        ("localhost", ["localhost"], True),
    ],
)
def test_a_remote_page_is_kept_from_private_addresses(host, trusted, granted):
    async def resolver(name):
        return ["127.0.0.1"]

    gate = Gate("https://shop.test/", trusted, public=True, loopback=False)
    gate.resolver = resolver
    with loopback(lambda request: (200, {}, "")) as (origin, _):
        assert anyio.run(through, gate, host, int(origin.rpartition(":")[2])) == granted


def test_the_users_proxy_is_used_for_a_remote_page(monkeypatch):
    with loopback(lambda request: (200, {}, "")) as (proxy, requests):
        monkeypatch.setenv("https_proxy", proxy)
        monkeypatch.setenv("no_proxy", "localhost")

        assert anyio.run(through, Gate("https://shop.test/", (), public=False, loopback=False), "shop.test", 443)
    assert [(request.command, request.path) for request in requests] == [("CONNECT", "shop.test:443")]


def test_a_local_page_reads_its_folder_but_no_hidden_or_outside_file(tmp_path):
    (folder := tmp_path / "my shop").mkdir()
    for path in (folder / "stock.txt", folder / ".env", tmp_path / "outside.txt"):
        path.write_text("text")
    (folder / "link.txt").symlink_to(tmp_path / "outside.txt")
    names = ["stock.txt", ".env", "link.txt", "..%2foutside.txt", (tmp_path / "outside.txt").as_uri()]
    body = f"throw new Error(await Promise.all({names}.map((name) => fetch(name).then((got) => got.status, () => 0))))"
    (folder / "café #1.html").write_bytes(page(("look", body)).encode("utf-16"))

    assert (
        "200,404,404,404,0"
        in in_browser(folder / "café #1.html", call="look", only="valid-input")["valid-input"].evidence
    )


@pytest.mark.parametrize(
    ("status", "reason"), [(404, "HTTP 404"), (401, "pass --header"), (None, "connection refused")]
)
def test_a_page_that_is_not_there_is_untested(status, reason):
    with loopback(lambda request: (status, {}, "<p>No.")) as (origin, _):
        report = status and in_browser(origin, skip="stable-surface")
    report = report or in_browser(origin, skip="stable-surface")

    assert (report.exit_code, findings(report)) == (2, {})
    assert reason in report.reason


@pytest.mark.parametrize(
    "html",
    [
        "<script>analytics.start()</script><script>",
        "<script>addEventListener('DOMContentLoaded', () => { menu.open(); });",
        "<script>async function greet() { menu.open(); } greet();",
        "<script>if (window.user) document.modelContext.registerTool({}); menu.open();</script><script>",
        "<script src=menu.js></script><script>",
    ],
)
def test_an_error_that_is_not_about_tools_fails_nothing(tmp_path, html):
    (tmp_path / "index.html").write_text(html + "if (window.user) document.modelContext.registerTool({})</script>")
    report = in_browser(tmp_path, skip="stable-surface")

    assert (report.verdict, findings(report)) == ("untested", {})
    assert re.search("is not defined at /index.html:1|menu.js. answered HTTP 404", report["tools-discovered"].evidence)


@pytest.mark.parametrize(
    ("html", "choices", "said"),
    [
        (page(("spin", "for (;;);")), {"call_timeout": 0.5}, "no result within 0.5 s"),
        (
            page(
                ("big", "return 'x'.repeat(1e8)"),
                ("deep", "let all = []; for (let n = 0; n < 280; n++) all = [all]; return all"),
                ("deep_text", "return '['.repeat(1e5) + ']'.repeat(1e5)"),
            ),
            {},
            "larger than Wireproof's limit of 32 MiB",
        ),
        (
            "<script>for (let n = 0; n < 1e6; n++) document.modelContext.registerTool({}).catch(() => {})</script>",
            {},
            "more than Wireproof's limit of 10,000 tools",
        ),
    ],
    ids=["endless loop", "huge and deep results", "endless tools"],
)
def test_a_hostile_page_ends_and_any_limit_is_named(tmp_path, html, choices, said):
    (tmp_path / "index.html").write_text(html)
    report = in_browser(tmp_path, skip="stable-surface", **choices)

    assert not report.having("error")
    assert any(said in result.evidence for result in report.results)


def test_a_tool_that_only_ever_throws_is_not_said_to_work(tmp_path):
    (tmp_path / "index.html").write_text(page(("price", "throw new Error('not implemented')")))

    assert in_browser(tmp_path, skip="stable-surface")["valid-input"].status == "not_tested"


def test_a_page_that_is_no_secure_context_fails_for_that_alone():
    with loopback(lambda request: (200, {}, page(("look", "return 1")))) as (origin, _):
        # The same server, under a spelling that the browser does not take for loopback.
        report = in_browser(origin.replace("127.0.0.1", "[::ffff:7f00:1]"), skip="stable-surface")

    assert findings(report) == {"api-available": "fail"}
    assert "not a secure context" in report["api-available"].evidence


def test_every_kind_of_form_control_gets_a_value_that_it_takes(tmp_path):
    kinds = ["text", "email", "url", "number", "date", "time", "datetime-local", "color", "month", "week", "checkbox"]
    controls = "".join(f"<label>A<input name=c{at} type={kind} required></label>" for at, kind in enumerate(kinds))
    (tmp_path / "index.html").write_text(
        "<form toolname=send tooldescription=Sends. onsubmit='event.preventDefault(); "
        "event.respondWith(Promise.resolve(1))'>"
        f"{controls}<label>C<input name=length type=date min=2099-06-01 required></label>"
        "<label>B<select name=s required><option "
        "value=''><option>a</select></label><button>Go</button></form>"
    )

    assert in_browser(tmp_path, allow="disposable", skip="stable-surface").verdict == "conformant"


@pytest.mark.parametrize("browser", ["/no/such/chrome", "false"])
def test_without_a_browser_the_run_says_how_to_get_one(tmp_path, browser):
    (tmp_path / "index.html").touch()
    report = in_browser(tmp_path, browser=browser, keep_browser=False)

    assert report.exit_code == 2
    assert "apt install chromium" in report.reason


def test_without_the_extra_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "playwright", None)
    with pytest.raises(UsageError, match=r"pip install '.\[webmcp\]'"):
        find_browser(None, os.environ)


@pytest.mark.parametrize(("user", "sandboxed"), [(0, False), (1000, True)])
def test_the_sandbox_is_on_except_for_root(monkeypatch, user, sandboxed):
    monkeypatch.setattr(os, "geteuid", lambda: user)

    assert launch_options("chromium", (), 1)["chromium_sandbox"] is sandboxed


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_one_browser_is_launched_and_none_is_left_behind(ending):
    called = threading.Event()

    def respond(request):
        if request.path == "/called":
            called.set()
        return 200, {}, page(("spin", "await fetch('/called'); await new Promise(() => {})"))

    with loopback(respond) as (origin, _):
        command = [*WIREPROOF, "run", "webmcp", origin, "--wait", "0", "--call-timeout", "200"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True) as run:
            assert called.wait(120)
            started = descendants(run.pid)
            browsers = set(descendants(run.pid, named="--remote-debugging-pipe"))
            assert len(browsers - set(descendants(run.pid, named="--type="))) == 1
            (os.killpg if ending is signal.SIGINT else os.kill)(run.pid, ending)  # a terminal signals the whole group
    until(lambda: all(map(has_ended, started)))


@pytest.mark.parametrize("when", ["load", "call"])
def test_a_crash_of_the_browser_is_never_the_pages_fault(when):
    def respond(request):
        if request.path == "/now":
            for pid in descendants(run.pid, named="--type=renderer"):
                with suppress(ProcessLookupError):  # one renderer's death may end another
                    os.kill(pid, signal.SIGKILL)
        during_load = "<script>setTimeout(() => fetch('/now'), 300)</script>" if when == "load" else ""
        return 200, {}, page(("look", "await fetch('/now'); await new Promise(() => {})")) + during_load

    with loopback(respond) as (origin, _):
        wait = "30" if when == "load" else "0"
        command = [*WIREPROOF, "run", "webmcp", origin, "--json", "--wait", wait, "--skip", "stable-surface"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
            report = json.load(run.stdout)

    assert report["verdict"] == {"load": "untested", "call": "incomplete"}[when]
    assert {result["status"] for result in report["results"]} <= {"pass", "not_tested", "not_applicable"}
    assert "browser" in {result["owner"] for result in report["results"]}


def test_each_of_the_nine_layers_has_a_mode_that_fails_it_alone_with_its_owner():
    alone = [
        (SUITE.checks[id].group, mode.owner)
        for mode in MODES.by_name.values()
        for id in mode.fails
        if len(mode.trips) == 1
    ]

    assert set(alone) == {(layer, layer.owner) for layer in Layer}
