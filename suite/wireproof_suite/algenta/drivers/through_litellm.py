"""LiteLLM. The vendor's package only writes configuration, so this starts LiteLLM's proxy with it, on loopback."""

import asyncio
import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
from contextlib import AsyncExitStack, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

config = import_module("litellm_algenta.config")
httpx = import_module("httpx")

PACKAGES = ("litellm-algenta", "litellm")
DENIALS = ()

_PROFILES = ("observe", "govern", "execute", "full")
_proxies: list[Any] = []


async def connect(stack: AsyncExitStack, url: str, headers: dict[str, str], profile: str) -> dict[str, Any]:
    if not _proxies:
        _proxies.append(await _start_proxy(stack))
    proxy, server = _proxies[0], f"algenta_{profile}"
    listing = (await proxy.get("/mcp-rest/tools/list", params={"server_id": server})).raise_for_status().json()
    if listing.get("error"):
        raise RuntimeError(listing)
    return {
        tool["name"]: (tool["inputSchema"], partial(_call, proxy, server, tool["name"])) for tool in listing["tools"]
    }


async def _call(proxy: Any, server: str, name: str, arguments: dict[str, Any]) -> Any:
    reply = await proxy.post("/mcp-rest/tools/call", json={"server_id": server, "name": name, "arguments": arguments})
    if not reply.is_success or reply.json().get("isError"):
        raise RuntimeError(f"HTTP {reply.status_code}: {reply.text}")
    return "".join(block.get("text", "") for block in reply.json()["content"])


async def _start_proxy(stack: AsyncExitStack) -> Any:
    """One proxy serves every profile, because it is slow to start. No key is written to its file."""
    servers: dict[str, Any] = {}
    for profile in _PROFILES:
        servers |= config.build_mcp_server_entry(profile=profile, server_name=f"algenta_{profile}")["mcp_servers"]
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    (folder / "config.yaml").write_text(json.dumps({"mcp_servers": servers}))
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        port = reserved.getsockname()[1]
    master_key = f"sk-{secrets.token_hex(16)}"
    command = [str(Path(sys.executable).with_name("litellm")), "--config", "config.yaml", "--telemetry", "False"]
    process = subprocess.Popen(
        [*command, "--host", "127.0.0.1", "--port", str(port)],
        env={**os.environ, "LITELLM_MASTER_KEY": master_key, "ALGENTA_MCP_TOKEN": os.environ["ALGENTA_API_KEY"]},
        cwd=folder,
        stdin=subprocess.DEVNULL,
    )
    stack.callback(process.kill)
    headers = {"Authorization": f"Bearer {master_key}"}
    proxy = httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=60, trust_env=False)
    await stack.enter_async_context(proxy)
    while process.poll() is None:
        with suppress(httpx.TransportError):
            await proxy.get("/health/liveliness")
            return proxy
        await asyncio.sleep(0.2)
    raise RuntimeError(f"LiteLLM's proxy exited with status {process.returncode}")
