"""Evidence for a value that does not have its shape."""

from typing import Any, NamedTuple, Protocol

from wireproof.text import show


class Departure(Protocol):
    """What `wireproof_spec.schema.Shape` reports."""

    @property
    def where(self) -> str: ...
    @property
    def value(self) -> Any: ...
    @property
    def expected(self) -> str: ...
    @property
    def is_missing(self) -> bool: ...


class Mismatch(NamedTuple):
    evidence: str
    expected: str
    observed: str


def describe(subject: str, problem: Departure) -> Mismatch:
    """For example: `the ack: /provider/name is 7, expected a string`."""
    if problem.is_missing:
        return Mismatch(f"{subject}: {problem.where} is missing, but required", problem.expected, "absent")
    observed = show(problem.value, 80)
    return Mismatch(
        f"{subject}: {problem.where} is {observed}, expected {problem.expected}", problem.expected, observed
    )
