"""The whole engine, and how it is set up."""

import os
import time
from argparse import ArgumentParser
from collections.abc import Callable, Mapping, Sequence

from starlette.applications import Starlette
from starlette.types import ASGIApp

from wireproof_providers.algenta.agent_runs import AgentRuns
from wireproof_providers.algenta.api import Api
from wireproof_providers.algenta.audit import AuditLog
from wireproof_providers.algenta.plans import Plans
from wireproof_providers.algenta.service import Caller
from wireproof_providers.algenta.simulations import Simulations
from wireproof_providers.algenta.store import Store
from wireproof_providers.algenta.tools import EngineTools

_CALLERS = {
    "ALGENTA_API_KEY": Caller("main", "owner"),
    "ALGENTA_VIEWER_API_KEY": Caller("main", "viewer"),
    "ALGENTA_OTHER_ORG_API_KEY": Caller("other", "owner"),
}


class Engine(Plans, AgentRuns, Simulations, AuditLog, Api):
    """Keeps every rule: plans, decisions, agent runs, simulation and an audit log, over HTTP and MCP."""

    tools = EngineTools

    def __init__(
        self,
        env: Mapping[str, str] = os.environ,
        clock: Callable[[], float] = time.time,
        database: str = ":memory:",
        webhook_host: Sequence[str] = (),
    ) -> None:
        self.keys = _keys(env)
        self.clock = clock
        self.store = Store(database)
        self.webhook_hosts = [host.lower() for host in webhook_host]
        self.started = self.now()

    @classmethod
    def add_arguments(cls, parser: ArgumentParser) -> None:
        parser.add_argument("--database", metavar="FILE", help="keep the state in this SQLite file, not in memory")
        parser.add_argument(
            "--webhook-host", action="append", metavar="HOST", help="deliver here as well as to loopback; repeatable"
        )

    def http_app(self) -> ASGIApp:
        return Starlette(routes=[*self.routes(), self.tools(self).route()])


def _keys(env: Mapping[str, str]) -> dict[str, Caller]:
    given = {name: key for name in _CALLERS if (key := env.get(name, "").strip())}
    if "ALGENTA_API_KEY" not in given:
        raise ValueError("set ALGENTA_API_KEY to the key that clients must send, such as $(openssl rand -hex 16)")
    if len(set(given.values())) < len(given):
        raise ValueError(f"{', '.join(given)} must hold different keys")
    return {key: _CALLERS[name] for name, key in given.items()}
