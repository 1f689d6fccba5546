"""`wireproof doctor`."""

from wireproof.cli.delegate import delegate


def main(arguments: list[str]) -> int:
    return delegate("doctor", arguments)
