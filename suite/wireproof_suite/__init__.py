"""The checks, a package per protocol."""
