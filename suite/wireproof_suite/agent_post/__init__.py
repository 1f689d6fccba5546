"""Checks for an Agent Post server."""
