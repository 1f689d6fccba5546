"""The Model Context Protocol: its names and the shapes of its messages."""
