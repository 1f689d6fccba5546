"""A Model Context Protocol server for both eras, on stdio and Streamable HTTP."""

from wireproof_providers.mcp.fixtures import ReferenceServer

__all__ = ["PROVIDER", "ReferenceServer"]

PROVIDER = ReferenceServer
