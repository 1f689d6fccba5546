"""`wireproof run`."""

import sys
from pathlib import Path

from wireproof.cli.parser import Parser, split_protocol
from wireproof.cli.progress import progress_line
from wireproof.cli.run_options import add_settings_arguments, settings_from, split_command, target_from
from wireproof.cli.signals import run_until_signalled
from wireproof.files import require_writable, write_atomically
from wireproof.registry import suite_for
from wireproof.reporters import renderer_for, terminal
from wireproof.runner import Runner
from wireproof.settings import Settings
from wireproof.suite import Suite


def main(arguments: list[str]) -> int:
    own, command = split_command(arguments)
    protocol, own = split_protocol("run", own)
    suite = suite_for(protocol) if protocol else None
    parsed = _parser(suite).parse_args(own)
    assert suite
    settings = settings_from(suite, parsed, Settings(target_from(suite, parsed.target, command, parsed.start)))

    files = {path: renderer_for(Path(path)) for path in parsed.report}
    files |= {path: export.render for name, export in suite.exports.items() if (path := vars(parsed)[name])}
    to_stdout = files.pop("-", None)
    for path in files:
        require_writable(Path(path))

    with progress_line() as progress:
        report = run_until_signalled(lambda: Runner(suite, settings, progress).report())

    for path, render in files.items():
        write_atomically(Path(path), render(report))
    if parsed.json or to_stdout:
        sys.stdout.write(to_stdout(report) if to_stdout else report.to_json())
        if report.reason:
            print(f"wireproof: {report.reason}", file=sys.stderr)
    else:
        terminal.print_report(report, verbose=parsed.verbose)
    return report.exit_code


def _parser(suite: Suite | None) -> Parser:
    parser = Parser(
        f"wireproof run {suite.name if suite else 'PROTOCOL'}",
        "Check a provider. Exit 0: no provider failure; 1: nonconformant; 2: could not test; 3: Wireproof broke.",
        "%(prog)s (URL | -- COMMAND [ARG...]) [options]",
    )
    parser.add_argument("target", nargs="?", metavar="URL", help="an HTTP provider; a program to start goes after --")
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print the report as JSON, and nothing else")
    add("--report", action="append", default=[], metavar="FILE", help="also write it, by extension; repeatable")
    add("-v", "--verbose", action="store_true", help="list the checks that passed or do not apply as well")
    for name, export in suite.exports.items() if suite else ():
        add(f"--{name}", dest=name, metavar="FILE", help=f"{export.help}; - for stdout")
    add_settings_arguments(parser, suite)
    return parser
