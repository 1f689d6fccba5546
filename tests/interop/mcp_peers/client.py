"""Uses a server through the official Python client, and prints what it got. Arguments: MODE (URL | COMMAND...)."""

import json
import sys

import anyio
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

mode, first, *rest = sys.argv[1:]


async def main():
    target = first if first.startswith("http") else stdio_client(StdioServerParameters(command=first, args=rest))
    async with Client(target, mode=mode) as client:
        got = {
            "version": client.protocol_version,
            "tool": (await client.list_tools()).tools[0].name,
            "metres": (await client.call_tool("high_water", {"berth": "marina"})).structured_content["metres"],
            "resource": (await client.read_resource("harbour://logbook")).contents[0].text,
            "prompt": (await client.get_prompt("advise", {"berth": "marina"})).messages[0].role,
        }
    print(json.dumps(got))


anyio.run(main)
