"""An Open Job Context Protocol careers site that serves a file of postings."""

from wireproof_providers.ojcp.site import CareersSite

__all__ = ["PROVIDER", "CareersSite"]

PROVIDER = CareersSite
