"""The outside MCP programs that the tests and the benchmark share."""

from contextlib import contextmanager
from pathlib import Path

from tests.interop.peers import node_peer, python_peer
from tests.support import listening

SCRIPTS = Path(__file__).parent / "mcp_peers"
_NODE_PACKAGES = (
    "@modelcontextprotocol/conformance@0.1.16",
    "@modelcontextprotocol/server-everything@2026.8.31",
    "@modelcontextprotocol/server-memory@2026.8.31",
    "@modelcontextprotocol/sdk@1.32.3",
    "@modelcontextprotocol/server@2.6.0",
    "@modelcontextprotocol/client@2.6.0",
    "@modelcontextprotocol/node",
    "zod@4",
)
_PYTHON_SDKS = {1: "mcp==1.30.0", 2: "mcp==2.4.1"}


def modules():
    return node_peer("mcp-node", *_NODE_PACKAGES) / "node_modules"


def node(*arguments):
    """A Node command whose scripts find the installed packages."""
    return ["env", f"NODE_PATH={modules()}", "node", *map(str, arguments)]


def official(name):
    return modules() / "@modelcontextprotocol" / name / "dist" / "index.js"


def python(sdk, script):
    return [str(python_peer(f"mcp-python-{sdk}", _PYTHON_SDKS[sdk]) / "python"), str(SCRIPTS / script)]


def conformance(url, *arguments):
    return node(official("conformance"), "server", "--url", url, *arguments)


@contextmanager
def everything(transport="streamableHttp", path="/mcp"):
    """server-everything, on loopback. One of its tools downloads, so never give it --allow disposable."""
    with listening(node("--require", SCRIPTS / "loopback.cjs", official("server-everything"), transport)) as origin:
        yield origin + path
