"""`wireproof example`."""

from pathlib import Path

from wireproof.cli.parser import Parser
from wireproof.example.project import write_project
from wireproof.text import count, inert


def main(arguments: list[str]) -> int:
    parser = Parser("wireproof example", "Write a protocol's honest provider as a project with a conformance test.")
    parser.add_argument("protocol", metavar="PROTOCOL")
    parser.add_argument("folder", type=Path, metavar="DIR", help="no file in it is ever overwritten")
    parsed = parser.parse_args(arguments)
    written = write_project(parsed.protocol, parsed.folder)
    print(inert(f"wrote {count(len(written), 'file')} to {parsed.folder}; its README.md says how to run and test it"))
    return 0
