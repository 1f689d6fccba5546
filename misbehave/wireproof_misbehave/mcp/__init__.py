"""Broken modes and honest variants of the Model Context Protocol server."""

from wireproof import Modes
from wireproof_misbehave.mcp import (
    auth,
    calls,
    features,
    http,
    http_sessions,
    lifecycle,
    messages,
    modern,
    modern_http,
    pages,
    stdio,
    subscriptions,
    tools,
    variants,
    wire_variants,
)
from wireproof_providers.mcp import ReferenceServer

MODES = Modes(
    ReferenceServer,
    topics=[
        lifecycle,
        messages,
        stdio,
        tools,
        calls,
        features,
        pages,
        http,
        http_sessions,
        auth,
        modern,
        subscriptions,
        modern_http,
        variants,
        wire_variants,
    ],
)
