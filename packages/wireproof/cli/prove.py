"""`wireproof prove`."""

import math
import os
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from wireproof.cli.parser import Parser
from wireproof.cli.progress import progress_line
from wireproof.cli.signals import run_until_signalled
from wireproof.errors import UsageError
from wireproof.files import require_writable, write_atomically
from wireproof.proof.matrix import prove
from wireproof.proof.scoring import Scorer
from wireproof.registry import modes_for, protocols
from wireproof.reporters import matrix, renderer_for, score
from wireproof.reporters.terminal import print_lines

_FORMATS = {".html": "as_html", ".md": "as_markdown", ".json": "as_json"}


def main(arguments: list[str]) -> int:
    parsed = _parser().parse_args(arguments)
    if parsed.jobs is not None and parsed.jobs < 1:
        raise UsageError("--jobs must be 1 or more")
    reporter = matrix if parsed.suite is None else score
    formats = {suffix: f"{reporter.__name__}:{name}" for suffix, name in _FORMATS.items()}
    files: dict[Path, Callable[[Any], str]] = {path: renderer_for(path, formats) for path in parsed.report}
    for path in files:
        require_writable(path)

    outcome, is_good = _prove(parsed) if parsed.suite is None else _score(parsed)
    for path, render in files.items():
        write_atomically(path, render(outcome))
    if parsed.json:
        sys.stdout.write(reporter.as_json(outcome))
    return 0 if is_good else 1


def _prove(parsed: Namespace) -> tuple[Any, bool]:
    if parsed.transport:
        raise UsageError("--transport goes with --suite: the proof uses every transport")
    chosen = parsed.protocols or protocols("modes")
    for protocol in chosen:
        if (lack := modes_for(protocol).lacks()) and parsed.protocols:  # refused before the long wait
            raise UsageError(lack)
    proofs = []
    for protocol in chosen:
        if lack := modes_for(protocol).lacks():
            print(f"{protocol}: not run: {lack}", file=sys.stderr)
            continue
        with progress_line() as progress:
            proofs.append(prove(protocol, modes=parsed.mode, jobs=parsed.jobs, progress=progress))
        if not parsed.json:
            print(*proofs[-1].problems, matrix.summary(proofs[-1]), sep="\n", flush=True)
    return proofs, all(proof.holds for proof in proofs)


def _score(parsed: Namespace) -> tuple[Any, bool]:
    if len(parsed.protocols) != 1:
        raise UsageError("--suite scores a checker of one protocol: name it")
    if not 0 < parsed.suite_timeout < math.inf:
        raise UsageError("--suite-timeout must be a number of seconds above 0")
    scorer = Scorer(parsed.protocols[0], parsed.suite, parsed.suite_timeout)
    jobs = parsed.jobs or os.process_cpu_count() or 1
    with progress_line() as progress:
        scored = run_until_signalled(lambda: scorer.score(parsed.mode, parsed.transport, jobs, progress))
    if not parsed.json:
        print_lines(score.lines(scored))
    return scored, scored.is_perfect


def _parser() -> Parser:
    parser = Parser("wireproof prove", "Show that every check passes the honest provider and fails each broken mode.")
    add = parser.add_argument
    add("protocols", nargs="*", metavar="PROTOCOL", help="default: all")
    add("--json", action="store_true", help="print every trial's findings as JSON")
    add(
        "--report", action="append", default=[], type=Path, metavar="FILE", help="write .html, .md or .json; repeatable"
    )
    add("--mode", action="append", default=[], metavar="GLOB", help="try only these modes; repeatable")
    add("--jobs", type=int, metavar="N", help="runs at once (default: one per core)")
    add = parser.add_argument_group("scoring another suite").add_argument
    add("--suite", metavar="'COMMAND {target}'", help="run this checker in place of ours; exit 0 is its pass")
    add("--transport", metavar="NAME", help="default: each on which it accepts the honest provider")
    add("--suite-timeout", type=float, default=120, metavar="SECONDS", help="for one run of it (default: 120)")
    return parser
