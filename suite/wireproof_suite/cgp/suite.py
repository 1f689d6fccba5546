"""The suite's declaration."""

from wireproof import Export, Suite
from wireproof_suite.cgp import (
    attestation,
    budget,
    correlation,
    filters,
    frames,
    handshake,
    negotiation,
    provenance,
    robustness,
    upstream,
    verify,
    wire,
)
from wireproof_suite.cgp.options import Options
from wireproof_suite.cgp.session import open_session

SUITE = Suite(
    "cgp",
    title="Context Graph Protocol",
    session=open_session,
    topics=[
        handshake,
        frames,
        budget,
        filters,
        negotiation,
        verify,
        provenance,
        attestation,
        correlation,
        robustness,
        wire,
    ],
    first=upstream.CHECKS,
    options=Options,
    exports={"upstream-report": Export("write the report in contextgraph-inspect's shape", upstream.render)},
)
