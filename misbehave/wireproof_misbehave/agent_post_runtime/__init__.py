"""Broken modes and honest variants of the Agent Post runtime.

Every turn of every mode imports this package afresh, so it imports little.
"""

from wireproof import Modes
from wireproof_misbehave.agent_post_runtime import ingestion, lifecycle, outbox, reading, variants, work
from wireproof_misbehave.agent_post_runtime.stage import from_manifest_file
from wireproof_providers.agent_post_runtime import Runtime

MODES = Modes(
    Runtime,
    topics=[reading, ingestion, work, outbox, lifecycle, variants],
    real_time=True,
    stage=from_manifest_file,
)
