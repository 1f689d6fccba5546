"""Taking a server from a client's configuration."""

import json

import pytest

from tests.support import cli, serve_command
from wireproof import Command, Settings, Url, UsageError
from wireproof_suite.mcp.client_config import prepare, targets

VS_CODE = """{
  // Comments, and "trailing commas", as VS Code allows
  "inputs": [{"id": "api-key", "type": "promptString"}, {"id": "region", "default": "eu"},],
  "servers": {
    /* local */
    "notes": {
      "command": "node",
      "args": ["${workspaceFolder}/main.js", "// no comment,]", "é"],
      "env": {"KEY": "${env:NOTES_KEY}", "PORT": 80, "UNSET": null},
      "envFile": ".env",
    },
    "web": {"url": "https://${input:region}.host.invalid/mcp", "headers": {"X-Key": "${input:api-key}"}},
    "off": {"command": "x", "disabled": true},
  },
}
"""


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("NOTES_KEY", "first-secret")
    monkeypatch.setenv("API_KEY", "second-secret")
    (tmp_path / ".vscode").mkdir()
    (tmp_path / ".env").write_text('# local\nexport MODE="a b"\nEMPTY=\n')
    (path := tmp_path / ".vscode" / "mcp.json").write_text(VS_CODE)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_vs_code_file_however_it_is_saved(path, tmp_path, encoding):
    path.write_text(VS_CODE, encoding=encoding, newline="\r\n")
    found = targets(path)
    assert list(found) == ["notes", "web"]
    assert found["notes"].target == Command(["node", f"{tmp_path}/main.js", "// no comment,]", "é"], str(tmp_path))
    assert found["notes"].expanded_env() == {"MODE": "a b", "EMPTY": "", "KEY": "first-secret", "PORT": "80"}
    assert found["web"].target == Url("https://eu.host.invalid/mcp")
    assert found["web"].expanded_headers() == {"X-Key": "second-secret"}


def test_a_missing_variable_spoils_only_its_own_server(path, monkeypatch):
    monkeypatch.delenv("API_KEY")
    found = targets(path)
    assert found["notes"].target
    with pytest.raises(UsageError, match=r"'web': \$\{input:api-key\} needs the environment variable API_KEY"):
        prepare(found["web"])


def test_the_command_line_wins_and_the_usual_place_is_found(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert prepare(Settings(headers={"x-key": "mine"}, options={"server": "web"})).headers == {"x-key": "mine"}


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ('{\n/* a */ "servers": }', "a", "not JSON.*line 2 column 20"),
        ("[]", "a", "has no server"),
        ('{"mcpServers": {"a": {}}}', "a", "neither"),
        ('{"mcpServers": {"a": {"command": "x", "args": "y"}}}', "a", "list of strings"),
        ('{"mcpServers": {"a": {"command": "x", "env": ["y"]}}}', "a", "names to strings"),
        ('{"mcpServers": {"a": {"command": "${command:pick.it}"}}}', "a", "cannot fill in"),
        ('{"mcpServers": {"notes": {}, "b": {}}}', "note", "did you mean 'notes'"),
        ('{"mcpServers": {"a": {}, "b": {}}}', None, "choose with --server from a, b"),
    ],
)
def test_a_bad_file_gets_one_clear_line(path, text, name, message):
    path.write_text(text)
    with pytest.raises(UsageError, match=message):
        prepare(Settings(options={"client_config": str(path), "server": name}))


def test_a_run_takes_the_server_with_its_env_and_shows_no_secret(path):
    script = 'echo "$NOTES_TOKEN"; exec "$@"'
    entry = {"command": "sh", "args": ["-c", script, "sh", *serve_command("mcp")], "env": {"NOTES_TOKEN": "tide-4711"}}
    path.write_text(json.dumps({"mcpServers": {"harbour": entry}}))
    done = cli("run", "mcp", "--json", "--client-config", path)
    (failure,) = [result for result in json.loads(done.stdout)["results"] if result["status"] == "fail"]
    assert 'stdout has the line "[redacted]"' in failure["evidence"]
    assert "tide-4711" not in done.stdout + done.stderr
