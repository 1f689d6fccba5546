"""Wireproof in pytest: `test_provider = conformance(protocol, target)` gives one test per check."""

from wireproof.testing.items import WireproofWarning, conformance

__all__ = ["WireproofWarning", "conformance"]
