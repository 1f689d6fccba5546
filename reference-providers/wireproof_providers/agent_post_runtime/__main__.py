"""Run a turn, or `status`, `approve MESSAGE_ID` or `manifest`."""

from wireproof_providers.agent_post_runtime.runtime import Runtime

Runtime.main()
