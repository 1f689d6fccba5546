"""The reference server, where the suite does not reach."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Barrier

import httpx
import pytest

from tests.agent_post.rig import SERVER_ENV, Rig, serving_app
from tests.support import cli, serve_command
from wireproof_misbehave.agent_post import MODES
from wireproof_providers.agent_post import AgentPost


@contextmanager
def server_on(folder):
    command = serve_command("agent-post", None, "--http", "0", "--data-dir", folder)
    with subprocess.Popen(command, env=os.environ | SERVER_ENV, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stderr.readline().split()[-1]
        finally:
            process.kill()


def client(url, key):
    return httpx.Client(
        base_url=url + "/api/v1/", headers={"authorization": f"Bearer {key}"}, trust_env=False, timeout=60
    )


@pytest.fixture
def stocked(tmp_path):
    """A data folder with two agents."""
    post = AgentPost(data_dir=tmp_path)
    post.change_settings(message_count=10_000, page_size=1000)
    host = post.create_host("host", ["127.0.0.1"])["id"]
    sender, reader = (post.create_agent(name, host) for name in ("sender", "reader"))
    post.close()
    return sender, reader


def test_fifty_claimers_never_get_one_message_twice(tmp_path, stocked):
    sender, reader = stocked
    post = AgentPost(data_dir=tmp_path)
    with post.transaction():
        sent = [post.send(sender["agent"]["id"], reader["agent"]["id"], str(n))["message_id"] for n in range(200)]
    post.close()
    start = Barrier(50)

    def drain(_):
        start.wait()
        got = []
        while messages := agent.post("inbox/claim", json={"limit": 2}).json()["messages"]:
            got += [message["id"] for message in messages]
        return got

    with server_on(tmp_path) as (_, url), client(url, reader["api_key"]) as agent, ThreadPoolExecutor(50) as pool:
        claimed = [id for got in pool.map(drain, range(50)) for id in got]

    assert sorted(claimed) == sorted(sent)


def test_a_kill_in_the_midst_of_sends_loses_none_that_was_answered(tmp_path, stocked):
    sender, reader = stocked
    answered = []

    def send(worker):
        with suppress(httpx.TransportError):
            for number in range(200):
                request = {"to_agent_ids": [reader["agent"]["id"]], "body": f"{worker} {number}"}
                answered.append(agent.post("messages/direct", json=request).json()["results"][0])
                if len(answered) > 60:
                    process.kill()

    with server_on(tmp_path) as (process, url), client(url, sender["api_key"]) as agent, ThreadPoolExecutor(4) as pool:
        list(pool.map(send, range(4)))
    with server_on(tmp_path) as (_, url), client(url, reader["api_key"]) as agent:
        history = agent.get(f"channels/{answered[0]['channel_id']}/messages").json()["messages"]

    assert 60 < len(answered) < 800
    assert {result["message_id"] for result in answered} <= {message["id"] for message in history}


def test_two_servers_cannot_share_a_folder(tmp_path):
    first = AgentPost(data_dir=tmp_path)
    first.close()
    second = AgentPost(data_dir=tmp_path)
    with pytest.raises(OSError, match="another server holds it"):
        AgentPost(data_dir=tmp_path)
    second.close()


def test_serving_needs_an_admin_password(tmp_path):
    refused = cli("serve", "agent-post", "--http", "0", env={"AGENT_POST_ADMIN_PASSWORD": ""}, cwd=tmp_path)

    assert refused.returncode == 2
    assert "set AGENT_POST_ADMIN_PASSWORD" in refused.stderr
    assert list(tmp_path.iterdir()) == []


def test_state_is_on_disk_by_default(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {"admin_password": "x" * 12, "origin": "http://127.0.0.1:8080", "is_port_fixed": True}
    post = AgentPost(**options)
    host = post.create_host("host", ["::ffff:127.0.0.1"])
    post.close()

    assert MODES.mode("older-server").provider(**options).sql("SELECT * FROM hosts") == []
    assert AgentPost(**options).host(host["id"])["ips"] == ["127.0.0.1"]


def test_a_server_on_a_picked_port_leaves_nothing_behind(tmp_path):
    command, env = serve_command("agent-post", None, "--http", "0"), SERVER_ENV | {"AGENT_POST_DATA_DIR": ""}
    with subprocess.Popen(command, env=os.environ | env, cwd=tmp_path, stderr=subprocess.PIPE) as process:
        said = process.stderr.readline()
        process.kill()

    assert b"listening" in said
    assert list(tmp_path.iterdir()) == []


@pytest.fixture(scope="module")
def served():
    rig = Rig()
    with serving_app(rig.app) as url, client(url, rig.keys[0]) as agent:
        yield rig, agent


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (b"", "invalid_json"),
        (b"[]", "invalid_json"),
        (b'{"limit":NaN}', "invalid_json"),
        (b'{"limit":1.0}', "invalid_json"),
        (b'{"limit":true}', "invalid_json"),
        (b'{"unknown":null}', "invalid_json"),
        (b"[" * 100_000, "invalid_json"),
        (b'{"order":"\\u12"}', "invalid_unicode"),
        (b'{"order":"\\\\u12"}', "invalid_claim"),
        (b'{"limit":99999999999999999999999}', "invalid_claim"),
        (b" " * (13 * 2**20 + 1), "request_too_large"),
    ],
    ids=lambda value: str(value[:30]),
)
def test_bad_bodies_get_their_codes(served, body, code):
    response = served[1].post("inbox/claim", content=body)

    assert (response.status_code, response.json()["error"]["code"]) == (400, code)


def test_a_refused_request_changes_nothing(served):
    rig, agent = served
    response = agent.post("groups", json={"name": "team", "invitee_ids": [rig.ids[1], "nobody"]})

    assert response.json() == {"error": {"code": "invalid_target"}}
    assert agent.get("groups").json()["groups"] == []


def test_a_streamed_file_of_several_chunks_comes_back_whole(served):
    rig, agent = served
    content = os.urandom(2 * 2**20 + 1)
    metadata = {"metadata": f'{{"to_agent_ids":["{rig.ids[1]}"]}}'}
    whole = agent.build_request("POST", "messages/direct", data=metadata, files={"file": ("../é.bin", content)})
    sent = agent.post(
        "messages/direct", content=iter([whole.read()]), headers={"content-type": whole.headers["content-type"]}
    )
    file = agent.get(f"channels/{sent.json()['results'][0]['channel_id']}/files").json()["files"][0]["file"]

    assert file["filename"] == "é.bin"
    assert agent.get(f"files/{file['id']}/content").content == content
