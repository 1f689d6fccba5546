"""The suite's declaration."""

from wireproof import Suite
from wireproof_suite.agent_post_runtime import ingestion, lifecycle, liveness, outbox, reading, work
from wireproof_suite.agent_post_runtime.options import Options
from wireproof_suite.agent_post_runtime.session import open_session

SUITE = Suite(
    "agent-post-runtime",
    title="Agent Post, the agent's side",
    session=open_session,
    topics=[liveness, reading, ingestion, work, outbox, lifecycle],
    transports=("path", "stdio"),
    options=Options,
)
