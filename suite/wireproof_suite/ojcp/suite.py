"""The suite's declaration."""

from wireproof import Export, Suite
from wireproof_suite.ojcp import (
    application,
    attribution,
    candidates,
    errors,
    identity,
    jobs,
    mandates,
    manifest,
    search,
    submission,
    tools,
    trust,
    upload,
    upstream,
    verification,
    visibility,
    wire,
)
from wireproof_suite.ojcp.options import Options
from wireproof_suite.ojcp.session import open_session

SUITE = Suite(
    "ojcp",
    title="Open Job Context Protocol",
    session=open_session,
    topics=[
        manifest,
        trust,
        tools,
        search,
        jobs,
        candidates,
        errors,
        visibility,
        identity,
        application,
        submission,
        verification,
        mandates,
        attribution,
        upload,
        wire,
    ],
    first=("manifest-fetch", *upstream.CHECKS),
    transports=("http",),
    options=Options,
    exports={"upstream-report": Export("write the report in @ojcp/conformance's shape", upstream.render)},
)
