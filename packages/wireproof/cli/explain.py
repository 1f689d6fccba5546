"""`wireproof explain`."""

import shlex
import textwrap

from wireproof.checks import Check
from wireproof.cli.listing import modes_of
from wireproof.cli.parser import Parser
from wireproof.errors import unknown
from wireproof.proof.modes import Mode
from wireproof.registry import suite_for


def main(arguments: list[str]) -> int:
    parser = Parser("wireproof explain", "Show a check's rule, its probe, how to fix it, and the modes that trip it.")
    parser.add_argument("protocol", metavar="PROTOCOL")
    parser.add_argument("name", metavar="CHECK", help="or a mode, to see what it trips")
    parsed = parser.parse_args(arguments)
    checks, modes = suite_for(parsed.protocol).checks, {mode.name: mode for mode in modes_of(parsed.protocol)}
    if parsed.name in checks:
        _explain_check(parsed.protocol, checks[parsed.name], list(modes.values()))
    elif parsed.name in modes:
        _explain_mode(parsed.protocol, modes[parsed.name])
    else:
        raise unknown(f"{parsed.protocol} check", parsed.name, checks)
    return 0


def _explain_check(protocol: str, check: Check, modes: list[Mode]) -> None:
    print(f"{check.id} ({check.level.upper()}, --allow {check.allow})\n")
    probe = check.probe or ("Judges all the run's traffic." if check.watch else "")
    rows = {"rule": check.rule, "probe": probe, "fix": check.fix, "spec": f"{check.spec.section}: {check.spec.url}"}
    for label, text in rows.items():
        if text:
            lines = textwrap.wrap(text, 90, break_long_words=False, break_on_hyphens=False)
            print(f"  {label:<7}" + "\n         ".join(lines))
    print(f"\nSee it trip: wireproof serve {protocol} --misbehave MODE")
    for mode in modes:
        if check.id in mode.trips:
            print(f"  {mode.name}: {mode.summary}\n      evidence: {mode.trips[check.id]}")


def _explain_mode(protocol: str, mode: Mode) -> None:
    print(f"{mode.name} ({'honest' if mode.is_honest else 'broken'}, on {' and '.join(mode.transports)})\n")
    print(f"  {mode.summary}")
    for id, evidence in mode.trips.items():
        print(f"  trips {id}: {evidence}")
    if mode.needs:
        print(f"  `run` needs {shlex.join(mode.needs)}")
    print(f"\nServe it: wireproof serve {protocol} --misbehave {mode.name}")
