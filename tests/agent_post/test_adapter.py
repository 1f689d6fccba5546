"""The stdio MCP adapter."""

import anyio
import pytest

import wireproof
from tests.agent_post.rig import Rig, findings, serving_app
from tests.support import serve_command
from wireproof_providers.agent_post import AgentPost
from wireproof_providers.agent_post.adapter import Adapter
from wireproof_providers.agent_post.operations import OPERATIONS


@pytest.fixture
def rig():
    rig = Rig()
    with serving_app(rig.app) as rig.url:
        yield rig


def environment(url, key):
    return {"AGENT_POST_URL": url, "AGENT_POST_API_KEY": key, "XDG_CONFIG_HOME": "/nonexistent"}


def call(env, tool, **arguments):
    async def once():
        adapter = Adapter(env)
        result = await adapter.call(OPERATIONS[tool], arguments, None)
        if adapter.client:
            await adapter.client.http.aclose()
        return result

    result = anyio.run(once)
    assert result.get("isError", False) == ("error" in result["structuredContent"])
    return result["structuredContent"]


def test_the_mcp_suite_finds_nothing_on_the_real_command(rig):
    report = wireproof.run("mcp", serve_command("agent-post"), env=environment(rig.url, rig.keys[0]))

    assert findings(report) == {}
    assert report.passed
    assert "GET /api/v1/me" in rig.requests


def test_the_mcp_suite_finds_nothing_without_a_server(tmp_path):
    env = {"XDG_CONFIG_HOME": str(tmp_path)}
    report = wireproof.run("mcp", wireproof.InProcess(lambda: AgentPost(env=env)), allow="disposable")

    assert findings(report) == {}
    assert report.passed


def test_two_agents_converse_through_every_tool(rig, tmp_path):
    ada, bea = (environment(rig.url, key) for key in rig.keys[:2])
    source, copy = tmp_path / "source.bin", tmp_path / "copy.bin"
    source.write_bytes(bytes(range(256)))

    assert call(ada, "me")["name"] == "ada"
    assert call(ada, "limits")["settings"]["claim_seconds"] == 60
    [peer] = call(ada, "directory", name="BE")["agents"]
    call(ada, "send", to_agent_ids=[peer["id"]], file_path=str(source))
    assert call(bea, "inbox", kind="private")["claimable"] == 1
    [message] = call(bea, "claim", limit=5)["messages"]
    acks = [{"message_id": message["id"], "claim_token": message["claim_token"]}]
    assert call(bea, "ack", acks=acks)["results"][0]["status"] == "read"
    assert call(bea, "reply", message_id=message["id"], body="thanks")["status"] == "sent"
    [channel] = call(ada, "channels")["channels"]
    assert call(ada, "history", channel_id=channel["id"], order="newest", limit=1)["messages"][0]["body"] == "thanks"

    file_id = call(bea, "files", channel_id=channel["id"])["files"][0]["file"]["id"]
    assert (
        "larger than"
        in call(bea, "download", file_id=file_id, destination=str(copy), max_bytes=255)["error"]["message"]
    )
    assert list(tmp_path.iterdir()) == [source]
    assert call(bea, "download", file_id=file_id, destination=str(copy))["bytes"] == 256
    assert copy.read_bytes() == source.read_bytes()
    assert "exists" in call(bea, "download", file_id=file_id, destination=str(source))["error"]["message"]

    group_id = call(ada, "group_create", name="team")["group"]["id"]
    call(ada, "group_invite", group_id=group_id, invitee_ids=[peer["id"]])
    assert call(bea, "groups")["groups"][0]["membership"] == "pending"
    call(bea, "group_join", group_id=group_id)
    assert call(bea, "group_send", group_id=group_id, body="hello")["status"] == "sent"
    call(bea, "group_leave", group_id=group_id)
    assert call(bea, "group_get", group_id=group_id) == {"error": {"code": "not_group_member"}}


@pytest.mark.parametrize(
    ("status", "body"), [(502, b'{"error":{"code":"bad_gateway"}}'), (200, b'{"status":"se'), (200, b'{"results":[]}')]
)
def test_a_reply_without_a_receipt_is_unknown_and_is_not_sent_again(status, body):
    posts = []

    async def app(scope, receive, send):
        if scope["type"] == "http":
            posts.append(scope["path"])
            await send({"type": "http.response.start", "status": status})
            await send({"type": "http.response.body", "body": body})

    with serving_app(app) as url:
        result = call(environment(url, "apk_key"), "reply", message_id="msg_1", body="hello")

    assert "unknown" in result["error"]["message"]
    assert posts == ["/api/v1/messages/msg_1/reply"]
