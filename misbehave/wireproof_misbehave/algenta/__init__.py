"""Broken modes and honest variants of the Algenta engine."""

from wireproof import Modes
from wireproof_misbehave.algenta import (
    access,
    agent_runs,
    approvals,
    audit,
    decisions,
    executions,
    frameworks,
    simulations,
    tools,
    variants,
    wire,
)
from wireproof_misbehave.algenta.stage import in_this_process
from wireproof_providers.algenta import Engine

MODES = Modes(
    Engine,
    topics=[
        approvals,
        executions,
        access,
        audit,
        agent_runs,
        decisions,
        simulations,
        tools,
        wire,
        frameworks,
        variants,
    ],
    env={
        "ALGENTA_API_KEY": "de_test_owner_5c1f0e7a9b3d",
        "ALGENTA_VIEWER_API_KEY": "de_test_viewer_82d4c6e0f1a7",
        "ALGENTA_OTHER_ORG_API_KEY": "de_test_other_e93b7a05d2c8",
    },
    stage=in_this_process,
)
