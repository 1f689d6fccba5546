"""A small server on the official Python SDK, 1.x or 2.x. With the argument `http` it listens on a loopback port."""

import socket
import sys

try:
    from mcp.server.mcpserver import MCPServer
except ImportError:
    from mcp.server.fastmcp import FastMCP as MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("kiln", log_level="CRITICAL")


@server.tool(annotations=ToolAnnotations(readOnlyHint=True))
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@server.tool()
def save(text: str = "") -> str:
    """Write a file."""
    with open("saved.txt", "w") as file:
        file.write(text)
    return "saved"


@server.resource("kiln://temperature")
def temperature() -> str:
    return "1200"


@server.prompt()
def glaze(colour: str) -> str:
    return f"Suggest a {colour} glaze."


if sys.argv[1:] == ["http"]:
    import uvicorn

    listener = socket.socket(proto=socket.IPPROTO_TCP)
    listener.bind(("127.0.0.1", 0))
    listener.listen(128)
    print(f"listening on http://127.0.0.1:{listener.getsockname()[1]}/mcp", file=sys.stderr, flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="critical")).run([listener])
else:
    server.run()
