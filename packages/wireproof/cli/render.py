"""`wireproof render`."""

from pathlib import Path

from wireproof.cli.parser import Parser
from wireproof.files import require_distinct, write_atomically
from wireproof.reporters import renderer_for, terminal
from wireproof.stored import load_report


def main(arguments: list[str]) -> int:
    parser = Parser(
        "wireproof render",
        "Show a stored report, or write it in other formats. Exit 0 whatever it says.",
        advice="name each file to write with --report",
    )
    parser.add_argument("source", metavar="REPORT.json", type=Path)
    add = parser.add_argument
    add(
        "--report", action="append", default=[], metavar="FILE", type=Path, help=".html, .md, .xml or .json; repeatable"
    )
    add("-v", "--verbose", action="store_true", help=terminal.VERBOSE_HELP)
    parsed = parser.parse_args(arguments)
    files = {path: renderer_for(path) for path in parsed.report}
    require_distinct(files, [parsed.source])
    report = load_report(parsed.source)
    for path, render in files.items():
        write_atomically(path, render(report))
    if not files:
        terminal.print_report(report, verbose=parsed.verbose)
    return 0
