"""The documents through which an Agent Post runtime is launched and observed."""
