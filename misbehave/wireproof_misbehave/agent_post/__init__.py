"""Broken modes and honest variants of the Agent Post server."""

from wireproof import Modes
from wireproof_misbehave.agent_post import (
    acks,
    authentication,
    content,
    deduplication,
    fan_out,
    features,
    groups,
    leases,
    paging,
    restart,
    retention,
    variants,
    wire,
)
from wireproof_providers.agent_post import AgentPost

MODES = Modes(
    AgentPost,
    topics=[
        authentication,
        leases,
        acks,
        fan_out,
        deduplication,
        retention,
        groups,
        content,
        paging,
        features,
        restart,
        wire,
        variants,
    ],
    transports=("http",),
    env={
        "AGENT_POST_ADMIN_PASSWORD": "a-password-for-the-proof",
        "AGENT_POST_DATA_DIR": ":memory:",
        "AGENT_POST_API_KEYS": "",
    },
    stage=restart.stage,
)
