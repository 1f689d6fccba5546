"""A Context Graph Protocol provider that serves a folder of documents."""

from wireproof_providers.cgp.provider import DocumentProvider

__all__ = ["PROVIDER", "DocumentProvider"]

PROVIDER = DocumentProvider
