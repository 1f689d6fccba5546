"""A stdio server with 5,000 tools, for the benchmark."""

from dataclasses import replace

import anyio

from wireproof.hosting import StandardInput, StandardOutput
from wireproof_providers.mcp.harbour import HarbourServer

server = HarbourServer()
server.page_size = 5000
server.own_tools = [replace(server.own_tools[0], name=f"high_water_{number}") for number in range(5000)]
anyio.run(server.serve_stdio, StandardInput(), StandardOutput())
