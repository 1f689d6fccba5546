"""Checks for WebMCP."""
