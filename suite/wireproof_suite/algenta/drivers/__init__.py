"""Adapters for the frameworks. They run in the frameworks' own environments, so they import nothing of Wireproof."""
