"""`wireproof fleet`."""

import signal
import sys
from argparse import Namespace
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from wireproof.baseline import BaselineFile
from wireproof.cli.parser import Parser
from wireproof.cli.progress import progress_line
from wireproof.errors import UsageError
from wireproof.files import require_distinct, write_atomically
from wireproof.fleet.dispatch import PER_REMOTE_HOST, dispatch
from wireproof.fleet.folder import Folder, opened
from wireproof.fleet.jobs import Job, check
from wireproof.fleet.pools import CORES, Pool, cluster_pool, local_pool
from wireproof.fleet.reading import read_jobs
from wireproof.fleet.summary import Summary
from wireproof.registry import suite_for
from wireproof.reporters import fleet as reporter
from wireproof.reporters.terminal import print_lines, takes_colour
from wireproof.targets import LocalPath
from wireproof.terms import Allow
from wireproof.text import inert


def main(arguments: list[str]) -> int:
    parsed = _parser().parse_args(arguments)
    for name in ("jobs", "per_host"):
        if vars(parsed)[name] is not None and vars(parsed)[name] < 1:
            raise UsageError(f"--{name.replace('_', '-')} must be 1 or more")
    if parsed.protocol:
        suite_for(parsed.protocol)
    summaries = {parsed.out / "summary.json": reporter.as_json, parsed.out / "summary.html": reporter.as_html}
    require_distinct(summaries, [parsed.targets])
    jobs = read_jobs(parsed.targets, parsed)

    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with opened(parsed.out, restart=parsed.restart) as folder:
        summary = _check_all(jobs, folder, parsed)
        for path, render in summaries.items():
            write_atomically(path, render(summary))
    if parsed.json:
        sys.stdout.write(reporter.as_json(summary))
    else:
        where = inert(f"Reports: {parsed.out / 'summary.html'}")
        print_lines([*reporter.lines(summary, takes_colour(sys.stdout)), where])
    return summary.exit_code


def _check_all(jobs: list[Job], folder: Folder, parsed: Namespace) -> Summary:
    summary = Summary([job.name for job in jobs])
    baselines: dict[str, BaselineFile] = {}
    waiting = []
    for job in jobs:
        if saved := folder.saved(job):
            summary.add(job.name, saved, folder.file_of(job))
            continue
        if job.baseline and not job.problem:
            try:
                baselines[job.name] = BaselineFile(job.baseline, suite_for(job.protocol))
            except UsageError as error:
                job = replace(job, problem=str(error))
        waiting.append(job)
    if len(summary):
        print(f"wireproof: resuming after {len(summary)} of {len(jobs)}; --restart begins again", file=sys.stderr)

    with _pool(waiting, parsed) as pool, progress_line() as progress:
        if progress:
            progress(len(summary), len(jobs), "")
        for job, report in dispatch(waiting, pool, parsed.per_host):
            report = baselines[job.name].settle(report) if job.name in baselines else report
            folder.save(job, report)
            summary.add(job.name, report, folder.file_of(job))
            if progress:
                progress(len(summary), len(jobs), job.name)
    return summary


def _pool(jobs: list[Job], parsed: Namespace) -> AbstractContextManager[Pool]:
    if parsed.scheduler:
        return cluster_pool(parsed.jobs, parsed.scheduler)
    suites = [suite_for(protocol) for protocol in {job.protocol for job in jobs if not job.problem}]
    modules = [check.__module__, "wireproof.wire.http", *(topic.__name__ for one in suites for topic in one.topics)]
    # A suite that takes a file starts something to run it, such as a browser, which would time out on a shared core.
    is_heavy = any(LocalPath.transport in suite.transports for suite in suites)
    return local_pool(parsed.jobs or (CORES if is_heavy else None), modules)


def _parser() -> Parser:
    parser = Parser(
        "wireproof fleet",
        "Check many providers at once. Exit 0: all pass; 1: one fails; 2: none fails, but one could not be tested.",
        advice="give one file that lists the targets, and a protocol with --protocol",
    )
    add = parser.add_argument
    add("targets", type=Path, metavar="TARGETS", help="a .toml configuration, a client's .json, or a list of URLs")
    add("--protocol", metavar="NAME", help="for the targets that name none")
    add("--out", type=Path, default=Path("wireproof-fleet"), metavar="DIR", help="for reports (default: %(default)s)")
    add("--restart", action="store_true", help="do not resume an interrupted run")
    add("--json", action="store_true", help="print the summary as JSON, and nothing else")

    add = parser.add_argument_group("how many at once").add_argument
    add("--jobs", type=int, metavar="N", help="runs (default: six per core, or the cluster's threads)")
    add(
        "--per-host",
        type=int,
        metavar="N",
        help=f"runs against one host (default: {PER_REMOTE_HOST}, but any on loopback)",
    )
    add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler's workers")

    add = parser.add_argument_group("for every target, as for `wireproof run`").add_argument
    add("--call-tools", action="store_true", help="call the tools that --allow permits (default: none)")
    add("--allow", choices=[str(level) for level in Allow])
    add("--strict", action="store_true", default=None)
    for name in ("--only", "--skip"):
        add(name, action="append", metavar="GLOB")
    add("--header", action="append", metavar="'Name: value'")
    add("--env", action="append", metavar="NAME[=value]")
    for name in ("--timeout", "--start-timeout", "--deadline"):
        add(name, type=float, metavar="SECONDS")
    return parser
