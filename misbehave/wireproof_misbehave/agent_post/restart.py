"""Faults that only a restart shows, and the stage on which Wireproof starts the server itself."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import Any

from wireproof import Settings, Url, misbehaviour, variant
from wireproof.proof.modes import Mode
from wireproof_providers.agent_post import AgentPost
lazy from wireproof.proof.stage import serve_command, serving


def _started(mode: str) -> tuple[str, str]:
    """`run` must start such a server itself, at the URL's port. The stage picks a free one."""
    return "--start", f"wireproof serve agent-post --misbehave {mode} --http 18480"


@asynccontextmanager
async def stage(mode: Mode, transport: str, settings: Settings) -> AsyncIterator[Settings]:
    if "--start" not in mode.needs:
        async with serving("agent-post", mode, transport, settings) as served:
            yield served
        return
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    with TemporaryDirectory() as folder:
        command = serve_command("agent-post", mode, "--http", str(port), "--data-dir", folder)
        # Until it is restarted such a server is the honest one, which other trials cover.
        yield replace(settings, target=Url(f"http://127.0.0.1:{port}", start=command), only=["restart-*"])


@variant("restarted", needs=_started("restarted"), process=True)
class Restarted(AgentPost):
    """The honest server, killed and started again."""


@misbehaviour(
    "forget-on-restart",
    trips={"restart-keeps-messages": 'after a kill and a restart, the history holds the messages [], expected ["read"'},
    needs=_started("forget-on-restart"),
    process=True,
)
class ForgetOnRestart(AgentPost):
    """Keeps its accounts, and loses its messages."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.sql("DELETE FROM messages")


@misbehaviour(
    "forget-leases",
    trips={"restart-keeps-state": '"claimable": 2, "leased": 0, "ACK": ["claim_replaced"]}, expected'},
    needs=_started("forget-leases"),
    process=True,
)
class ForgetLeases(AgentPost):
    """Keeps its leases only in memory."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.sql("UPDATE deliveries SET token = NULL, deadline = 0")
