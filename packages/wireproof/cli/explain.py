"""`wireproof explain`."""

import textwrap

from wireproof.cli.listing import modes_of
from wireproof.cli.parser import Parser
from wireproof.registry import suite_for


def main(arguments: list[str]) -> int:
    parser = Parser("wireproof explain", "Show a check's rule, its probe, how to fix it, and the modes that trip it.")
    parser.add_argument("protocol", metavar="PROTOCOL")
    parser.add_argument("check", metavar="CHECK")
    parsed = parser.parse_args(arguments)
    check = suite_for(parsed.protocol).check(parsed.check)

    print(f"{check.id} ({check.level.upper()}, --allow {check.allow})\n")
    probe = check.probe or ("Judges all the run's traffic." if check.watch else "")
    rows = {"rule": check.rule, "probe": probe, "fix": check.fix, "spec": f"{check.spec.section}: {check.spec.url}"}
    for label, text in rows.items():
        if text:
            lines = textwrap.wrap(text, 90, break_long_words=False, break_on_hyphens=False)
            print(f"  {label:<7}" + "\n         ".join(lines))
    print(f"\nSee it trip: wireproof serve {parsed.protocol} --misbehave MODE")
    for mode in modes_of(parsed.protocol):
        if check.id in mode.trips:
            print(f"  {mode.name}: {mode.summary}\n      evidence: {mode.trips[check.id]}")
    return 0
