"""Where the rules are written. A rule is cited in the newest revision that has it."""

from wireproof import Spec
from wireproof.checks import Citation

_SPEC = Spec("https://modelcontextprotocol.io/specification/")

JSON_RPC = Spec("https://www.jsonrpc.org/specification")


def legacy(page: str, revision: str = "2025-11-25") -> Citation:
    return _SPEC.section(f"{revision} {page}", f"{revision}/{page}")


def modern(page: str) -> Citation:
    return legacy(page, "2026-07-28")
