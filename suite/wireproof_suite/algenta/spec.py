"""Where the rules are written. Algenta has no specification: its contract is a runner and some published clients."""

from functools import partial

from wireproof import Allow, Spec, check
from wireproof.checks import Citation

_INTEGRATIONS = Spec("https://github.com/thyn-ai/algenta-integrations/blob/main/")

PROFILES_CONTRACT = _INTEGRATIONS.section("tool contract", "contracts/integration-tool-contract.json")
ERRORS = Spec("https://github.com/thyn-ai/algenta-sdk/blob/main/").section("errors", "docs/errors.md")
SDK = Spec("https://github.com/thyn-ai/algenta-sdk").section("algenta-sdk")
MCP_SERVER = Spec("https://docs.algenta.ai/sdk/mcp").section("algenta-mcp")


def scenario(number: int) -> Citation:
    return _INTEGRATIONS.section(f"scenario {number}", "demo/conformance/scenarios.py")


scenario_check = partial(check, allow=Allow.WRITE, group="scenarios")
probe_check = partial(check, allow=Allow.WRITE, group="beyond the scenarios")
