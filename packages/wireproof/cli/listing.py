"""`wireproof list`."""

import json
from typing import Any

from wireproof.cli.parser import Parser
from wireproof.proof.modes import HONEST, Mode
from wireproof.registry import modes_for, protocols, suite_for


def main(arguments: list[str]) -> int:
    parser = Parser("wireproof list", "List the protocols, or one protocol's checks and modes.")
    parser.add_argument("protocol", nargs="?", metavar="PROTOCOL")
    parser.add_argument("--json", action="store_true")
    parsed = parser.parse_args(arguments)
    listing = catalogue(parsed.protocol) if parsed.protocol else _protocols()
    if parsed.json:
        print(json.dumps(listing, indent=2))
        return 0
    columns = {
        "protocols": ("name", "checks", "title"),
        "checks": ("id", "level", "rule"),
        "modes": ("name", "summary"),
        "variants": ("name", "summary"),
    }
    for heading, rows in listing.items():
        print(f"{heading} ({len(rows)})")
        table = [[str(row[column]) for column in columns[heading]] for row in rows]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        for cells in table:
            print("  " + "  ".join(cell.ljust(width) for cell, width in zip(cells, widths, strict=True)).rstrip())
    return 0


def modes_of(protocol: str) -> list[Mode]:
    """A third party's suite need not come with modes."""
    return list(modes_for(protocol).by_name.values()) if protocol in protocols("modes") else []


def catalogue(protocol: str) -> dict[str, list[dict[str, Any]]]:
    checks = [
        {
            "id": check.id,
            "level": check.level,
            "rule": check.rule,
            "spec": vars(check.spec),
            "group": check.group,
            "allow": check.allow,
            "core": check.core,
        }
        for check in suite_for(protocol).checks.values()
    ]
    modes = [mode for mode in modes_of(protocol) if mode.name != HONEST]
    return {
        "checks": checks,
        "modes": [_mode(protocol, mode) for mode in modes if not mode.is_honest],
        "variants": [_mode(protocol, mode) for mode in modes if mode.is_honest],
    }


def _mode(protocol: str, mode: Mode) -> dict[str, Any]:
    return {
        "name": mode.name,
        "summary": mode.summary,
        "trips": mode.trips,
        "warns": list(mode.warns),
        "untested": dict(mode.untested),
        "owner": mode.owner,
        "transports": mode.transports,
        "needs": mode.needs,
        "env": dict(modes_for(protocol).env),
    }


def _protocols() -> dict[str, list[dict[str, Any]]]:
    suites = map(suite_for, protocols())
    return {"protocols": [{"name": one.name, "title": one.title, "checks": len(one.checks)} for one in suites]}
