"""The pytest plugin. Every pytest run in the environment loads this, so the work is in `wireproof.testing`."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack

import pytest

lazy from wireproof.testing.providers import Served, serving


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("wireproof").addoption(
        "--wireproof-update-baseline", action="store_true", help="rewrite the baseline of each conformance test"
    )


@pytest.fixture
def wireproof_provider() -> Iterator[Callable[..., Served]]:
    """`wireproof_provider(protocol, mode="honest", transport=None)` serves a reference provider until the test ends."""
    with ExitStack() as stack:
        yield lambda *arguments, **choices: stack.enter_context(serving(*arguments, **choices))
