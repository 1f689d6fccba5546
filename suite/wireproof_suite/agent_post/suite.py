"""The suite's declaration."""

from wireproof import Allow, Suite
from wireproof_suite.agent_post import (
    accounts,
    acks,
    authentication,
    content,
    context,
    deduplication,
    expiry,
    fan_out,
    groups,
    paging,
    reading,
    reply,
    restart,
    retention,
    settings,
    strictness,
    whole_inbox,
    wire,
)
from wireproof_suite.agent_post.options import ADMIN_PASSWORD, Options
from wireproof_suite.agent_post.session import open_session

SUITE = Suite(
    "agent-post",
    title="Agent Post server",
    session=open_session,
    topics=[
        authentication,
        accounts,
        reading,
        whole_inbox,
        acks,
        fan_out,
        deduplication,
        expiry,
        retention,
        settings,
        groups,
        content,
        paging,
        context,
        reply,
        restart,
        strictness,
        wire,
    ],
    transports=("http",),
    options=Options,
    variables=(ADMIN_PASSWORD, "AGENT_POST_DATA_DIR"),
    allow=Allow.WRITE,
    finders=("expect", "expect_refusals"),
)
