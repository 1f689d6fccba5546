"""An Algenta engine: plans, decisions, agent runs, simulation, an audit log and MCP tools."""

from wireproof_providers.algenta.engine import Engine

__all__ = ["PROVIDER", "Engine"]

PROVIDER = Engine
