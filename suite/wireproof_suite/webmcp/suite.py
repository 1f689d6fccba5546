"""The suite's declaration."""

from wireproof import Export, Suite
from wireproof_suite.webmcp import consumption, definitions, effects, execution, portability, runtime, upstream
from wireproof_suite.webmcp.options import Options, prepare
from wireproof_suite.webmcp.session import open_session

SUITE = Suite(
    "webmcp",
    title="WebMCP",
    session=open_session,
    topics=[runtime, definitions, portability, execution, effects, consumption],
    transports=("http", "path", "in-process"),
    options=Options,
    prepare=prepare,
    exports={"upstream-report": Export("write the report as provider-conformance-report/1", upstream.render)},
)
