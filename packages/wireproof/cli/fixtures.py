"""`wireproof fixtures`."""

from wireproof.cli.delegate import delegate


def main(arguments: list[str]) -> int:
    return delegate("fixtures", arguments)
