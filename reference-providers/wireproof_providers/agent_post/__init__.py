"""An Agent Post server with its state in SQLite, and the MCP adapter through which an agent reaches one."""

from wireproof_providers.agent_post.server import AgentPost

__all__ = ["PROVIDER", "AgentPost"]

PROVIDER = AgentPost
