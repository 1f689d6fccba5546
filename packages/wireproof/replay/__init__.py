"""Saving a run's traffic, and judging it again with no provider."""
