"""An Agent Post runtime that reads before it ACKs, survives a crash, and never sends twice."""

from wireproof_providers.agent_post_runtime.runtime import Runtime

__all__ = ["PROVIDER", "Runtime"]

PROVIDER = Runtime
