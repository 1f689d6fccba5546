"""Agent Post: what clients send, and what a server answers."""
