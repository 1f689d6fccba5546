"""`wireproof run`."""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from wireproof.cli.parser import Parser, split_protocol
from wireproof.cli.progress import progress_line
from wireproof.cli.run_options import add_settings_arguments, settings_from, split_command, target_from
from wireproof.cli.signals import run_until_signalled
from wireproof.errors import UsageError
from wireproof.files import require_distinct, require_writable, write_atomically
from wireproof.registry import suite_for
from wireproof.reporters import renderer_for, terminal
from wireproof.runner import Runner
from wireproof.settings import Settings
from wireproof.suite import Suite
from wireproof.targets import Url
lazy from wireproof.baseline import BaselineFile
lazy from wireproof.config import Named, named_target


def main(arguments: list[str]) -> int:
    own, command = split_command(arguments)
    named = _named_target(own)
    if named and own[0].startswith("-"):
        own = [named.protocol(), *own]
    protocol, own = split_protocol("run", own)
    if named and named.protocol(protocol) != protocol:
        raise UsageError(f"the target {named.name} speaks {named.protocol()}, not {protocol}")
    suite = suite_for(protocol) if protocol else None
    parsed = _parser(suite).parse_args(own)
    assert suite
    settings = _settings(suite, parsed, command, named.settings(suite) if named else Settings())
    parsed.baseline = parsed.baseline or (named and named.baseline)
    baseline = _baseline(suite, parsed)

    files = {path: renderer_for(Path(path)) for path in parsed.report}
    files |= {path: export.render for name, export in suite.exports.items() if (path := vars(parsed)[name])}
    to_stdout = files.pop("-", None)
    for path in files:
        require_writable(Path(path))
    require_distinct(files, [parsed.baseline, settings.record, settings.replay])
    require_distinct([settings.record], [parsed.baseline])

    with progress_line() as progress:
        report = run_until_signalled(lambda: Runner(suite, settings, progress).report())
    if baseline:
        report = baseline.settle(report)

    for path, render in files.items():
        write_atomically(Path(path), render(report))
    if parsed.json or to_stdout:
        sys.stdout.write(to_stdout(report) if to_stdout else report.to_json())
        if report.reason:
            print(f"wireproof: {report.reason}", file=sys.stderr)
    else:
        terminal.print_report(report, verbose=parsed.verbose)
    return report.exit_code


def _named_target(arguments: list[str]) -> Named | None:
    """Read first, since it may be what names the protocol."""
    parser = Parser("wireproof run")
    _add_configuration_arguments(parser)
    parsed, _ = parser.parse_known_args([word for word in arguments if word not in ("-h", "--help")])
    if parsed.named is None:
        if parsed.config_file:
            raise UsageError("--config-file needs --target NAME; `wireproof fleet FILE` checks every target")
        return None

    return named_target(parsed.named, parsed.config_file)


def _settings(suite: Suite, parsed: Namespace, command: list[str] | None, base: Settings) -> Settings:
    url = parsed.target or (base.target.url if parsed.start and isinstance(base.target, Url) else None)
    target = target_from(suite, url, command, parsed.start) or (None if parsed.replay else base.target)
    return settings_from(suite, parsed, replace(base, target=target))


def _baseline(suite: Suite, parsed: Namespace) -> BaselineFile | None:
    if not parsed.baseline:
        if parsed.update_baseline:
            raise UsageError("--update-baseline needs --baseline FILE")
        return None

    return BaselineFile(parsed.baseline, suite, update=parsed.update_baseline)


def _add_configuration_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("configuration").add_argument
    add("--target", dest="named", metavar="NAME", help="a target from wireproof.toml or [tool.wireproof]")
    add("--config-file", type=Path, metavar="FILE", help="read targets from this file, not the current folder's")


def _parser(suite: Suite | None) -> Parser:
    parser = Parser(
        f"wireproof run {suite.name if suite else 'PROTOCOL'}",
        "Check a provider. Exit 0: no provider failure; 1: nonconformant; 2: could not test; 3: Wireproof broke.",
        "%(prog)s (URL | --target NAME | -- COMMAND [ARG...]) [options]",
        advice="a program to start goes after --",
    )
    parser.add_argument("target", nargs="?", metavar="URL", help="an HTTP provider; a program to start goes after --")
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print the report as JSON, and nothing else")
    add(
        "--report", action="append", default=[], metavar="FILE", help="also write .html, .md, .xml or .json; repeatable"
    )
    add("-v", "--verbose", action="store_true", help=terminal.VERBOSE_HELP)
    for name, export in suite.exports.items() if suite else ():
        add(f"--{name}", dest=name, metavar="FILE", help=f"{export.help}; - for stdout")
    add = parser.add_argument_group("known failures").add_argument
    add("--baseline", type=Path, metavar="FILE", help="exit 1 only for a failure it lacks, or an entry that passes")
    add("--update-baseline", action="store_true", help="write this run's failures to the baseline, keeping reasons")
    _add_configuration_arguments(parser)
    add_settings_arguments(parser, suite)
    return parser
