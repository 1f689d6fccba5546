"""Other people's programs: MCP clients on our adapter, and upstream's own binary where a variable names one."""

import os
import shlex
import subprocess

import pytest

import wireproof
from tests.agent_post.rig import SERVER_ENV, Rig, findings, serving_app
from tests.interop.peers import python_peer
from tests.support import free_port, serve_command

pytestmark = pytest.mark.interop

SDK_CLIENT = """
import asyncio, json, os, sys
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

async def main():
    server = StdioServerParameters(command=sys.argv[1], args=sys.argv[2:], env=dict(os.environ))
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        claimed = await session.call_tool("agent_post_claim", {})
        [message] = json.loads(claimed.content[0].text)["messages"]
        await session.call_tool("agent_post_reply", {"message_id": message["id"], "body": "heard: " + message["body"]})
        print(len((await session.list_tools()).tools))

asyncio.run(main())
"""


@pytest.fixture
def upstream():
    """No registry has it: build `agent-post` from its source, and put its path in this variable."""
    if not (command := os.environ.get("WIREPROOF_AGENT_POST")):
        pytest.skip("not run: set WIREPROOF_AGENT_POST to upstream's agent-post command")
    return shlex.split(command)


@pytest.mark.parametrize(("name", "sdk"), [("mcp-python-1", "mcp==1.30.0"), ("mcp-python-2", "mcp==2.4.1")])
def test_the_official_python_sdk_converses_through_our_adapter(name, sdk):
    python, rig = python_peer(name, sdk) / "python", Rig()
    channel_id = rig.post.send(rig.ids[1], rig.ids[0], "hello")["channel_id"]
    with serving_app(rig.app) as url:
        env = os.environ | {"AGENT_POST_URL": url, "AGENT_POST_API_KEY": rig.keys[0], "XDG_CONFIG_HOME": os.devnull}
        command = [python, "-c", SDK_CLIENT, *serve_command("agent-post")]
        tools = subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE, timeout=120).stdout

    assert int(tools) == 19
    assert [row["body"] for row in rig.post.history(channel_id)] == ["hello", "heard: hello"]


def test_upstreams_server_fails_nothing(upstream, tmp_path):
    address = f"127.0.0.1:{free_port()}"
    start = [*upstream, "serve", "--listen", address, "--data-dir", str(tmp_path)]

    report = wireproof.run("agent-post", wireproof.Url(f"http://{address}", start), allow="disposable", env=SERVER_ENV)

    assert findings(report) == {}
    assert report.verdict == "conformant"
