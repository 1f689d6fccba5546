"""A stdio server with as many tools as its argument says, no two with the same schema, for the benchmark."""

import sys
from dataclasses import replace

import anyio

from wireproof.hosting import StandardInput, StandardOutput
from wireproof_providers.mcp.harbour import HarbourServer

server = HarbourServer()
server.page_size = size = int(sys.argv[1])
model = server.own_tools[0]
server.own_tools = [
    replace(model, name=f"high_water_{number}", input_schema=model.input_schema | {"title": f"Harbour {number}"})
    for number in range(size)
]
anyio.run(server.serve_stdio, StandardInput(), StandardOutput())
