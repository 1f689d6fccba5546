"""Checks for the Model Context Protocol."""

from typing import Any


def __getattr__(name: str) -> Any:
    """`SUITE` loads on first use, so that the suites that need only `client` do not import every check."""
    if name != "SUITE":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from wireproof_suite.mcp.suite import SUITE

    return SUITE
