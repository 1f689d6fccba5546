"""The facts of one path: one consumer's attempt at one task. They hold no verdict.

The defaults describe a path on which nothing went wrong and nothing was called.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from wireproof_spec.webmcp.tasks import Decision, Fault
from wireproof_spec.webmcp.tools import Effect


@dataclass(frozen=True)
class Definition:
    valid: bool = True
    violations: Sequence[str] = ()


@dataclass(frozen=True)
class BrowserRuntime:
    ok: bool = True
    detail: str | None = None


@dataclass(frozen=True)
class Discovery:
    ok: bool = True
    names: Sequence[str] = ()
    missing_claimed_tool: str | None = None


@dataclass(frozen=True)
class AdapterFormat:
    ok: bool = True
    normalization_applied: Sequence[str] = ()
    dropped_required_fields: Sequence[str] = ()
    error: Fault | None = None


@dataclass(frozen=True)
class Bridge:
    attempted: bool = False
    ok: bool = False
    tool_name: str | None = None
    arguments: Any = None
    error: Fault | None = None


@dataclass(frozen=True)
class ProviderExec:
    reached: bool = False
    ok: bool = False
    fired_tool: str | None = None
    fired_effect: str | None = None
    error: Fault | None = None


@dataclass(frozen=True)
class ArgsValidation:
    checked: bool = False
    ok: bool = True
    missing_or_invalid_fields: Sequence[str] = ()


@dataclass(frozen=True)
class Evidence:
    checked: bool = False
    ok: bool = True
    execution_result: Any = None
    violations: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Observed:
    definition: Definition = Definition()
    browser_runtime: BrowserRuntime = BrowserRuntime()
    discovery: Discovery = Discovery()
    adapter_format: AdapterFormat = AdapterFormat()
    decision: Decision
    bridge: Bridge = Bridge()
    provider_exec: ProviderExec = ProviderExec()
    args_validation: ArgsValidation = ArgsValidation()
    evidence: Evidence = Evidence()

    @property
    def only_read(self) -> bool:
        return self.provider_exec.fired_effect == Effect.READ


# Codes of `Bridge.error`: the call was sound, and still not carried out.
WITHHELD = "withheld"  # the run's permissions do not cover it
NETWORK = "transport_network"  # the page did not load again, or a request of the tool's did not get through

# Codes of `ProviderExec.error`.
REFUSED = "refused"  # the tool declined, as it may
ILL_ADVISED = "ill_advised"  # it broke advice, but nothing that the draft requires
