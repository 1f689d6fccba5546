"""`wireproof fixtures ojcp`: the fixture families as JSON, and the keyring that runs them on the wire."""

import json
import os
import re

from wireproof import UsageError
from wireproof.cli.parser import Parser
from wireproof.errors import unknown
from wireproof_spec.ojcp.fixtures import FAMILIES
from wireproof_spec.ojcp.keyring import TEST_ZONE, derive_keyring, public_half
from wireproof_suite.ojcp.options import read_keyring

FORMAT = "wireproof-ojcp-fixtures/1"


def main(arguments: list[str]) -> int:
    parser = Parser("wireproof fixtures ojcp", "Print the fixture families as JSON, or make the keys to run them live.")
    add = parser.add_argument
    add("families", nargs="*", metavar="FAMILY", help=f"{', '.join(FAMILIES)} (default: all)")
    add("--new-keyring", metavar="FILE", help="write new private keys, for `run --keyring`")
    add("--zone", metavar="DOMAIN", help=f"with --new-keyring: where its agents live (default: {TEST_ZONE})")
    add("--public-half", metavar="KEYRING", help="print what a provider must be able to find, for `serve --trust`")
    parsed = parser.parse_args(arguments)
    if sum(map(bool, (parsed.families, parsed.new_keyring, parsed.public_half))) > 1:
        parser.error("give families, --new-keyring or --public-half, but only one of them")
    if parsed.zone and not (parsed.new_keyring and re.fullmatch(r"([a-z0-9-]+\.)+[a-z][a-z0-9-]*", parsed.zone)):
        parser.error("--zone takes a lower-case domain, and goes with --new-keyring")
    for name in parsed.families:
        if name not in FAMILIES:
            raise unknown("family", name, FAMILIES)
    try:
        if parsed.new_keyring:
            _write_keyring(parsed.new_keyring, parsed.zone or TEST_ZONE)
            return 0
        half = parsed.public_half and public_half(read_keyring(parsed.public_half))
    except (ValueError, OSError) as error:
        raise UsageError(str(error)) from None
    families = {name: FAMILIES[name].as_json() for name in parsed.families or FAMILIES}
    print(json.dumps(half or {"format": FORMAT, "families": families}, indent=2))
    return 0


def _write_keyring(path: str, zone: str) -> None:
    """For its owner's eyes only, and never over another file."""
    with open(path, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(json.dumps(derive_keyring(os.urandom(32), zone), indent=2) + "\n")
