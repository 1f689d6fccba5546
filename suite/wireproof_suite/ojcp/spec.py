"""Where the rules are written."""

from wireproof import Spec
from wireproof.checks import Citation

SPEC = Spec("https://spec.ojcp.dev/")


def cite(anchor: str) -> Citation:
    """The text's sections have names, which outlast their numbers."""
    return SPEC.section(anchor, f"#{anchor}")
