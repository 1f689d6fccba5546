"""Serving a provider object, on this process's stdio or on a socket.

A provider knows nothing of the engine. It has one or both of

    async def serve_stdio(self, stdin: ByteReceiveStream, stdout: ByteSendStream) -> int | None   # exit status
    def http_app(self) -> ASGIApp

and may have `path`, the URL path to give `run`, and a class method `add_arguments(parser)`, whose options
reach its constructor as keywords. A constructor that names `env`, `clock` or `origin` is also given the
environment, a function that tells the time, or the `http://HOST:PORT` at which it is served; one that names
`is_port_fixed` learns whether it could be found there again after a restart.
"""

import asyncio
import inspect
import os
import socket
import sys
from argparse import ArgumentParser
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any
lazy import logging

import anyio
from anyio.abc import ByteReceiveStream, ByteSendStream
lazy import uvicorn

from wireproof import clock
from wireproof.errors import UsageError
from wireproof.outcomes import Untestable
lazy from wireproof.cli.parser import Parser

_OFFERED = {"env", "clock", "origin", "is_port_fixed"}


def transports_of(provider: type[Any]) -> tuple[str, ...]:
    return tuple(name for name, method in (("stdio", "serve_stdio"), ("http", "http_app")) if hasattr(provider, method))


def provider_options(provider: type[Any], arguments: Sequence[str], prog: str = "wireproof serve") -> dict[str, Any]:
    """The constructor keywords that a provider's own command-line options spell."""
    if not hasattr(provider, "add_arguments") and not arguments:
        return {}
    parser: ArgumentParser = Parser(prog=prog)
    getattr(provider, "add_arguments", lambda parser: None)(parser)
    return {name: value for name, value in vars(parser.parse_args(arguments)).items() if value is not None}


def offered_keywords(provider: type[Any]) -> set[str]:
    """Which of the host's offerings a provider's constructors ask for."""
    constructors = [vars(base)["__init__"] for base in provider.__mro__[:-1] if "__init__" in vars(base)]
    return {name for one in constructors for name in inspect.signature(one).parameters} & _OFFERED


def build_provider(
    provider: type[Any], options: Mapping[str, Any], env: Mapping[str, str], server: HttpServer | None = None
) -> Any:
    """A provider refuses its options by raising ValueError or OSError."""
    named = offered_keywords(provider)
    offered = {"env": env, "clock": clock.now} | (
        {"origin": server.origin, "is_port_fixed": server.is_port_fixed} if server else {}
    )
    try:
        return provider(**{name: value for name, value in offered.items() if name in named} | dict(options))
    except (ValueError, OSError) as error:
        raise UsageError(str(error)) from None


class StandardInput(ByteReceiveStream):
    async def receive(self, max_bytes: int = 65536) -> bytes:
        try:
            await anyio.wait_readable(0)
        except PermissionError:  # a plain file cannot be polled, and never blocks
            await anyio.lowlevel.checkpoint()
        if data := os.read(0, max_bytes):
            return data
        raise anyio.EndOfStream

    async def aclose(self) -> None:
        sys.stdin.close()


class StandardOutput(ByteSendStream):
    async def send(self, item: bytes) -> None:
        sys.stdout.buffer.write(item)
        sys.stdout.buffer.flush()
        await anyio.lowlevel.checkpoint()

    async def aclose(self) -> None:
        sys.stdout.close()


class HttpServer:
    """uvicorn on a socket that is bound first, so that the application can be told its own origin."""

    def __init__(self, host: str = "127.0.0.1", port: int = 0, *, quiet: bool = True) -> None:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        # asyncio turns off Nagle's algorithm only on sockets that name TCP.
        self._socket = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            self._socket.bind((host, port))
        except (OSError, OverflowError) as error:
            self._socket.close()
            raise UsageError(f"cannot listen on {host}:{port}: {getattr(error, 'strerror', error)}") from None
        self._quiet = quiet
        self.is_port_fixed = port != 0
        self._server: Any = None
        self.origin = f"http://{f'[{host}]' if ':' in host else host}:{self._socket.getsockname()[1]}"

    async def start(self, app: Any) -> None:
        logging.getLogger("uvicorn.error").setLevel(logging.CRITICAL if self._quiet else logging.WARNING)
        config = uvicorn.Config(
            app,
            interface="asgi3",
            http="h11",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,  # or any client could choose its own address
            timeout_keep_alive=120,
        )
        config.load()
        # `serve` would take over the process's signals, and poll for its end.
        server = uvicorn.Server(config)
        server.lifespan = config.lifespan_class(config)
        try:
            await server.startup([self._socket])
        except SystemExit:
            raise Untestable("the application failed in its start-up") from None
        self._server = server

    async def stop(self) -> None:
        server, self._server = self._server, None
        if server is None:
            self._socket.close()
            return
        with anyio.CancelScope(shield=True):
            for listener in server.servers:
                listener.close()
            for connection in list(server.server_state.connections):
                connection.transport.abort()
            for task in (tasks := list(server.server_state.tasks)):
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await server.lifespan.shutdown()


@asynccontextmanager
async def served(
    provider: type[Any], options: Mapping[str, Any], env: Mapping[str, str], server: HttpServer | None = None
) -> AsyncIterator[str]:
    """Serve a provider class over HTTP, and yield the URL to give `run`."""
    server = server or HttpServer()
    try:
        instance = build_provider(provider, options, env, server)
        await server.start(instance.http_app())
        yield server.origin + getattr(instance, "path", "")
    finally:
        await server.stop()
