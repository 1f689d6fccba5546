"""Shout: POST some text, and get it back in capitals."""
