"""`wireproof diff`."""

import json
from collections.abc import Iterator

from wireproof.cli.parser import Parser
from wireproof.diff import Diff, compare
from wireproof.reporters.terminal import print_lines
from wireproof.stored import load_report


def main(arguments: list[str]) -> int:
    parser = Parser("wireproof diff", "Compare two reports. Exit 1 on a regression or on lost coverage.")
    parser.add_argument("old", metavar="OLD.json")
    parser.add_argument("new", metavar="NEW.json")
    parser.add_argument("--json", action="store_true", help="print the changes as JSON")
    parsed = parser.parse_args(arguments)
    diff = compare(load_report(parsed.old), load_report(parsed.new))
    if parsed.json:
        print(json.dumps({"format": "wireproof-diff/1", "passed": diff.passed, **vars(diff)}, default=vars, indent=2))
    else:
        print_lines(_lines(diff))
    return 0 if diff.passed else 1


def _lines(diff: Diff) -> Iterator[str]:
    kinds = {name.replace("_", " "): changes for name, changes in vars(diff).items()}
    for kind, changes in kinds.items():
        for one in changes:
            yield f"{kind.upper()} {one.id} ({one.old or 'absent'} -> {one.new or 'absent'}): {one.evidence}"
    yield ", ".join(f"{len(changes)} {kind}" for kind, changes in kinds.items() if changes or kind != "other")
