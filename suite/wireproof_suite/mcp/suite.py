"""The suite's declaration."""

from wireproof import Suite
from wireproof_suite.mcp import (
    auth,
    capabilities,
    client_config,
    envelope,
    http,
    http_sessions,
    lifecycle,
    malformed,
    modern,
    modern_http,
    modern_wire,
    negotiation,
    pages,
    portability,
    prompts,
    repeats,
    requests,
    resources,
    results,
    stdio,
    subscriptions,
    tools,
)
from wireproof_suite.mcp.options import Options
from wireproof_suite.mcp.session import open_session

SUITE = Suite(
    "mcp",
    title="Model Context Protocol",
    session=open_session,
    # The checks that run alone run in this order: malformed input, tool calls, negotiation, the end of stdin.
    topics=[
        lifecycle,
        requests,
        malformed,
        capabilities,
        tools,
        results,
        negotiation,
        resources,
        prompts,
        pages,
        stdio,
        http,
        http_sessions,
        auth,
        modern,
        repeats,
        subscriptions,
        modern_http,
        modern_wire,
        portability,
        envelope,
    ],
    options=Options,
    finders=("finding",),
    prepare=client_config.prepare,
)
