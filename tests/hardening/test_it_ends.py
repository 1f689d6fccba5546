"""Whatever a provider does, the run ends, stays small, and blames the right party."""

import itertools
import re

import anyio
import pytest

from tests.engine.toy import judged
from tests.hardening.support import HOSTILE, TARGETS, hostile, measured_run, protocols_on
from wireproof import Settings
from wireproof.proof.trial import run_trial
from wireproof.wire.connections import Connections
from wireproof.wire.stdio import LivePipe

BRIEF = ["--timeout", "0.5", "--start-timeout", "0.5"]


def cases(tricks):
    return [(protocol, *row) for row in tricks for protocol in protocols_on(row[0])]


def evidence(report):
    return " | ".join([report["reason"] or "", *(result["evidence"] for result in report["results"])])


STALLS = [("stdio", "silent"), ("stdio", "drip"), ("stdio", "stderr-flood")]
STALLS += [("http", "silent"), ("http", "drip"), ("http", "drip-headers")]


@pytest.mark.parametrize(("protocol", "transport", "trick"), cases(STALLS))
def test_a_stalling_provider_is_nonconformant_for_one_reason(protocol, transport, trick):
    with hostile(transport, trick) as target:
        report, exit_code, _ = measured_run(protocol, *BRIEF, *target)
    assert (exit_code, report["verdict"], report["counts"]["fail"]) == (1, "nonconformant", 1)
    assert "within 0.5 s" in evidence(report)


FLOODS = [
    ("stdio", "endless-line", "limit of 32 MiB"),
    ("stdio", "endless-lines", "limit of 50,000 lines"),
    ("stdio", "deep", "limit of 200 levels"),
    ("stdio", "wide", "limit of 2,000,000 JSON values"),
    ("http", "flood", " MiB"),
    ("http", "gzip-bomb", " MiB"),
    ("http", "endless-sse", "Wireproof's limit of"),
    ("http", "endless-event", " MiB"),
    ("http", "deep", "limit of 200 levels"),
    ("http", "wide", "limit of 2,000,000 JSON values"),
    ("http", "redirect-loop", "limit of 5 redirects|answered 307"),
]


@pytest.mark.parametrize(("protocol", "transport", "trick", "limit"), cases(FLOODS))
def test_a_flood_stops_at_a_named_limit_in_little_memory(protocol, transport, trick, limit):
    with hostile(transport, trick) as target:
        report, exit_code, megabytes = measured_run(protocol, "--timeout", "60", *target)
    assert exit_code in (1, 2)
    assert re.search(limit, evidence(report))
    assert megabytes < 300


NETWORK = [("http", "gateway", "HTTP 502"), ("http", "reset", "connection broke"), ("http", "throttled", "HTTP 429")]


@pytest.mark.parametrize(("protocol", "transport", "trick", "said"), cases(NETWORK))
def test_the_network_is_not_the_provider(protocol, transport, trick, said):
    with hostile(transport, trick) as target:
        report, exit_code, _ = measured_run(protocol, *target)
    assert (exit_code, report["verdict"], report["counts"]["fail"]) == (2, "untested", 0)
    assert any(said in result["evidence"] and result["owner"] == "network" for result in report["results"])


def test_the_overall_deadline_ends_a_run_that_is_never_a_pass():
    with hostile("stdio", "silent") as target:
        report, exit_code, _ = measured_run("cgp", "--deadline", "0.5", *target)
    assert (exit_code, report["verdict"]) == (2, "untested")
    assert "overall deadline of 0.5 s" in report["reason"]


def test_a_provider_that_never_reads_its_stdin_cannot_block_a_large_write():
    async def write(run):
        await (await run.launch()).tell(b"x" * (8 << 20))

    result = judged(write, [*HOSTILE, "stdio", "silent"], start_timeout=0.5)
    assert (result.status, result.evidence) == ("not_tested", "the provider does not read its stdin")


def test_endless_pages_stop_at_the_page_limit():
    with hostile("stdio", "endless-pages") as target:
        report, _, _ = measured_run("mcp", "--only", "page-terminates", *target)
    assert "limit of 1,000 pages" in evidence(report)


@pytest.mark.parametrize("answered", [3, 30])
@pytest.mark.parametrize(("protocol", "transport"), TARGETS)
def test_a_provider_that_falls_silent_in_mid_run_costs_a_few_timeouts(protocol, transport, answered, monkeypatch):
    """Time is counted on the proof's clock, which the machine's speed does not move."""
    replies, deliver, open = itertools.count(), LivePipe._deliver, Connections.open

    async def open_or_hang(*arguments, **options):
        return await (open(*arguments, **options) if next(replies) < answered else anyio.sleep_forever())

    monkeypatch.setattr(Connections, "open", open_or_hang)
    monkeypatch.setattr(LivePipe, "_deliver", lambda *line: deliver(*line) if next(replies) < answered else None)
    report = run_trial(protocol, "honest", transport).report
    assert (report.verdict, report.counts["error"]) == ("nonconformant", 0)
    assert report.run.duration_ms / 1000 < 4.5 * Settings().timeout
