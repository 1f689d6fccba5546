"""Bringing up one mode, so that a run can be pointed at it."""

import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

import anyio
from anyio.streams.buffered import BufferedByteReceiveStream

from wireproof.cli.run_options import parse_settings
from wireproof.hosting import build_provider, provider_options, served
from wireproof.proof.modes import HONEST, Mode
from wireproof.registry import modes_for, suite_for
from wireproof.settings import Settings
from wireproof.targets import Command, InProcess, Url

_READY = b"listening on "


def serve_command(protocol: str, mode: Mode, *arguments: str) -> list[str]:
    """The real `wireproof serve` for a mode."""
    choice = [] if mode.name == HONEST else ["--misbehave", mode.name]
    return [sys.executable, "-m", "wireproof", "serve", protocol, *choice, *mode.serve, *arguments]


@asynccontextmanager
async def staged(protocol: str, mode: Mode, transport: str, *, process: bool = False) -> AsyncIterator[Settings]:
    """The settings with which the proof checks a mode, while it is being served."""
    modes = modes_for(protocol)
    settings = parse_settings(suite_for(protocol), ["--allow", "disposable", *mode.needs])
    settings = replace(settings, environ={**os.environ, **modes.env}, seed=1)
    mode = replace(mode, process=mode.process or process)
    stage = modes.stage(mode, transport, settings) if modes.stage else serving(protocol, mode, transport, settings)
    async with stage as settings:
        yield settings


@asynccontextmanager
async def serving(protocol: str, mode: Mode, transport: str, settings: Settings) -> AsyncIterator[Settings]:
    """The default stage: in this process, or through `wireproof serve` for a mode that needs a process."""
    options = provider_options(mode.provider, mode.serve)
    if transport == "stdio" and mode.process:
        yield replace(settings, target=Command(serve_command(protocol, mode)))
    elif transport == "stdio":
        yield replace(settings, target=InProcess(lambda: build_provider(mode.provider, options, settings.environ)))
    elif mode.process:
        async with _listening(serve_command(protocol, mode, "--http", "0"), settings) as url:
            yield replace(settings, target=Url(url))
    else:
        async with served(mode.provider, options, settings.environ) as url:
            yield replace(settings, target=Url(url, fixture=True))


@asynccontextmanager
async def _listening(command: list[str], settings: Settings) -> AsyncIterator[str]:
    async def drain() -> None:
        async for _ in lines:
            pass

    async with await anyio.open_process(command, env=settings.environ, stdout=None) as server:
        assert server.stderr
        lines = BufferedByteReceiveStream(server.stderr)
        try:
            with anyio.fail_after(settings.start_timeout):
                await lines.receive_until(_READY, 1 << 16)
                url = await lines.receive_until(b"\n", 1 << 16)
            async with anyio.create_task_group() as group:
                group.start_soon(drain)
                yield url.decode()
                group.cancel_scope.cancel()
        finally:
            if server.returncode is None:
                server.kill()
