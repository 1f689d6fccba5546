"""The suite's declaration."""

from wireproof import Allow, Export, Suite
from wireproof_suite.algenta import (
    access,
    approvals,
    audit,
    executions,
    frameworks,
    gates,
    pauses,
    replays,
    scenarios,
    timeouts,
    tools,
    upstream,
    wire,
)
from wireproof_suite.algenta.judging import FINDERS
from wireproof_suite.algenta.opening import open_session
from wireproof_suite.algenta.options import VARIABLES, Options, prepare

SUITE = Suite(
    "algenta",
    title="Algenta governed execution",
    session=open_session,
    topics=[scenarios, approvals, executions, access, audit, pauses, timeouts, gates, replays, tools, frameworks, wire],
    first=[scenario.id for scenario in upstream.SCENARIOS],
    transports=("http",),
    options=Options,
    variables=VARIABLES,
    allow=Allow.WRITE,
    prepare=prepare,
    finders=FINDERS,
    exports={
        "upstream-evidence": Export("write the evidence file of upstream's runner", upstream.render_evidence),
        "expected-outcomes": Export("write upstream's expected.json from this run", upstream.render_expected),
    },
)
