"""`wireproof serve`."""

import os
import sys
from typing import Any
lazy import traceback

import anyio

from wireproof.cli.parser import Parser, split_protocol
from wireproof.cli.signals import run_until_signalled
from wireproof.errors import UsageError
from wireproof.hosting import HttpServer, StandardInput, StandardOutput, build_provider, served, transports_of
from wireproof.registry import modes_for, provider_for


def main(arguments: list[str]) -> int:
    protocol, rest = split_protocol("serve", arguments)
    parser = Parser(f"wireproof serve {protocol or 'PROTOCOL'}", "Run a reference provider, on stdio unless --http.")
    parser.add_argument("--http", metavar="[HOST:]PORT", help="listen here; HOST is 127.0.0.1, and port 0 picks one")
    parser.add_argument("--misbehave", metavar="MODE", help="a mode or honest variant from `wireproof list PROTOCOL`")
    provider: type[Any] = provider_for(protocol) if protocol else object
    if hasattr(provider, "add_arguments"):
        provider.add_arguments(parser)
    options = vars(parser.parse_args(rest))
    assert protocol
    transports = transports_of(provider)
    if options["misbehave"]:
        mode = modes_for(protocol).mode(options["misbehave"])
        provider, transports = mode.provider, mode.transports
        options = vars(parser.parse_args([*mode.serve, *rest]))
    address, name = options.pop("http"), options.pop("misbehave") or protocol
    options = {key: value for key, value in options.items() if value is not None}

    if ("stdio" if address is None else "http") not in transports:
        advice = "pass --http PORT" if address is None else "leave out --http"
        raise UsageError(f"{name} is served on {' and '.join(transports)} only: {advice}")
    if address is None:
        instance = build_provider(provider, options, os.environ)
        return anyio.run(_serve_stdio, instance)

    async def serve_http() -> None:
        async with served(provider, options, os.environ, HttpServer(*_host_and_port(address), quiet=False)) as url:
            print(f"listening on {url}", file=sys.stderr, flush=True)
            await anyio.sleep_forever()

    try:
        run_until_signalled(serve_http)
    except KeyboardInterrupt:
        return 0
    return 1


async def _serve_stdio(provider: Any) -> int:
    try:
        return await provider.serve_stdio(StandardInput(), StandardOutput()) or 0
    except Exception:  # the provider's crash, not Wireproof's
        traceback.print_exc()
        return 1


def _host_and_port(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not (port.isascii() and port.isdigit()):
        raise UsageError(f"--http takes PORT or HOST:PORT, not {address!r}")
    return host.strip("[]") or "127.0.0.1", int(port)
