"""Honest providers, written to be read and copied."""
