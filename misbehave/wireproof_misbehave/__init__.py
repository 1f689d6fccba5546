"""Broken modes and honest variants: small overlays on the reference providers."""
