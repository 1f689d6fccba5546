"""Checks for the agent's side of Agent Post. Wireproof plays the server, and launches the runtime."""
