"""A WebMCP provider: a small shop that a person or an agent can use."""

from wireproof_providers.webmcp.server import Shop

__all__ = ["PROVIDER", "Shop"]

PROVIDER = Shop
