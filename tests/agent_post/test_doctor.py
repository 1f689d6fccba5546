"""The doctor reads, reports, and shows no secret."""

import json
import socket

import anyio
import pytest

from tests.agent_post.rig import Rig, serving_app
from tests.support import cli
from wireproof import UsageError
from wireproof_spec.agent_post.config import Credentials
from wireproof_suite.agent_post.doctor import main
from wireproof_suite.agent_post.doctor.transport import GetOnly


@pytest.fixture(autouse=True)
def unconfigured(monkeypatch, tmp_path):
    for name in ("AGENT_POST_URL", "AGENT_POST_API_KEY", "AGENT_POST_CONFIG", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.fixture
def rig(monkeypatch):
    rig = Rig()
    with serving_app(rig.app) as rig.url:
        monkeypatch.setenv("AGENT_POST_URL", rig.url)
        monkeypatch.setenv("AGENT_POST_API_KEY", rig.keys[0])
        yield rig


@pytest.fixture
def doctor(capsys):
    def diagnose(*arguments):
        code = main([*map(str, arguments), "--json"])
        text = capsys.readouterr().out
        assert "apk_" not in text
        return code, {item["id"]: item for item in json.loads(text)["items"]}

    return diagnose


def saved(path, data, mode=0o600):
    path.write_bytes(data)
    path.chmod(mode)
    return path


def test_it_makes_four_gets_and_changes_no_mail(rig, doctor):
    rig.post.send(rig.ids[1], rig.ids[0], "waiting")
    before = rig.rows("SELECT * FROM deliveries"), rig.rows("SELECT * FROM messages")

    code, items = doctor()

    assert code == 0
    assert rig.requests == ["GET /healthz", "GET /api/v1/me", "GET /api/v1/limits", "GET /api/v1/inbox"]
    assert (rig.rows("SELECT * FROM deliveries"), rig.rows("SELECT * FROM messages")) == before
    assert items["inbox"]["evidence"] == "1 unread, 1 claimable, 0 leased"


def test_the_transport_refuses_any_other_route(rig):
    async def stray():
        async with GetOnly(Credentials(rig.url, rig.keys[0]), 5) as server:
            await server.get("/api/v1/directory")

    with pytest.raises(PermissionError):
        anyio.run(stray)
    assert rig.requests == []


def test_an_identity_is_verified_only_against_all_that_is_expected(rig, doctor):
    partly = ("--expect-id", rig.ids[0], "--expect-host-id", rig.host)
    outcomes = [doctor(*extra) for extra in ((), partly, (*partly, "--expect-name", "ada"), ("--expect-name", "bea"))]

    assert [(code, items["identity"]["status"]) for code, items in outcomes] == [
        (0, "unverified"),
        (0, "unverified"),
        (0, "verified"),
        (1, "problem"),
    ]


def test_an_older_server_is_healthy_with_its_features_unsupported(rig, doctor):
    rig.post.features.clear()
    code, items = doctor()

    assert code == 0
    assert {item["status"] for id, item in items.items() if id.endswith("_v1")} == {"unsupported"}


@pytest.mark.parametrize(
    ("change", "said"), [({"enabled": False}, '401 "unauthorized"'), ({"ips": ["192.0.2.7"]}, '403 "source_ip_denied"')]
)
def test_a_refused_key_is_unhealthy(rig, doctor, change, said):
    rig.post.update_host(rig.host, **change)
    code, items = doctor()

    assert code == 1
    assert said in items["identity"]["evidence"]


@pytest.mark.parametrize(
    ("status", "template", "said"),
    [
        (200, "{}", "is missing"),
        (200, "<html>KEY</html>", "not with a JSON object"),
        (200, '{"id":"a","name":"b","host_id":"c","enabled":"KEY","last_access":null}', "[redacted]"),
        (401, '{"error":{"code":"\\u001b[2J bad key KEY"}}', "[redacted]"),
        (307, "", "no redirect"),
    ],
)
def test_a_bare_200_or_an_echo_of_the_key_is_unhealthy_and_redacted(doctor, monkeypatch, status, template, said):
    key, paths = "apk_" + "5" * 64, []

    async def app(scope, receive, send):
        if scope["type"] == "http":
            paths.append(scope["path"])
            await send({"type": "http.response.start", "status": status, "headers": [(b"location", b"/elsewhere")]})
            await send({"type": "http.response.body", "body": template.replace("KEY", key).encode()})

    monkeypatch.setenv("AGENT_POST_API_KEY", key)
    with serving_app(app) as url:
        code, items = doctor(url)

    assert code == 1
    assert said in items["identity"]["evidence"]
    assert "/elsewhere" not in paths


def test_a_refused_connection_is_unhealthy_and_no_configuration_is_exit_2():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        refused = cli("doctor", "agent-post", url, env={"AGENT_POST_API_KEY": "apk_secret"})
        keyless = cli("doctor", "agent-post", url)

    assert (refused.returncode, keyless.returncode) == (1, 2)
    assert "connection refused" in refused.stdout
    assert "apk_secret" not in refused.stdout + refused.stderr
    assert "set AGENT_POST_API_KEY" in keyless.stderr


@pytest.mark.parametrize(
    ("encoding", "mode", "code", "status"),
    [
        ("utf-8", 0o600, 0, "ok"),
        ("utf-8-sig", 0o400, 0, "ok"),
        ("utf-16", 0o600, 0, "ok"),
        ("utf-8", 0o644, 1, "problem"),
    ],
)
def test_a_config_files_mode_is_static_evidence(rig, doctor, monkeypatch, tmp_path, encoding, mode, code, status):
    monkeypatch.delenv("AGENT_POST_URL")
    monkeypatch.delenv("AGENT_POST_API_KEY")
    path = saved(tmp_path / "c.json", json.dumps({"url": rig.url, "api_key": rig.keys[1]}).encode(encoding), mode)

    got, items = doctor("--config", path)

    assert (got, items["permissions"]["status"]) == (code, status)
    assert items["permissions"]["evidence_kind"] == "static/config"
    assert '"bea"' in items["identity"]["evidence"]


def test_the_variables_override_the_file_at_its_usual_place(rig, doctor, tmp_path):
    (tmp_path / ".config/agent-post").mkdir(parents=True)
    saved(tmp_path / ".config/agent-post/config.json", json.dumps({"api_key": rig.keys[1]}).encode())

    _, items = doctor()

    assert '"ada"' in items["identity"]["evidence"]
    assert items["permissions"]["status"] == "ok"


@pytest.mark.parametrize(
    "text",
    [
        '{"url": "http://127.0.0.1:1", "api_key": "apk_secret"',
        '{"apk_secret": "x"}',
        '["apk_secret"]',
        '{"url": "http://user:apk_secret@127.0.0.1:1", "api_key": "k"}',
        '{"url": "apk_secret", "api_key": "http://127.0.0.1:1"}',
        '{"url": "http://127.0.0.1:1", "api_key": "apk_secret\\n"}',
    ],
)
def test_a_bad_config_is_a_usage_error_that_quotes_nothing(tmp_path, text):
    with pytest.raises(UsageError) as error:
        main(["--config", str(saved(tmp_path / "c.json", text.encode()))])

    assert "apk_secret" not in str(error.value)
