"""Stored reports and their formats, read back by other people's parsers."""

import json
import re
import subprocess
import sys

import jsonschema
import pytest
from junitparser import Error, Failure, JUnitXml, Skipped
from markdown_it import MarkdownIt

from tests.engine.reports import PROTOCOLS, broken_report, report, result, saved
from tests.support import ROOT, serve_command
from wireproof import UsageError, load_report
from wireproof.checks import Citation
from wireproof.cli import dispatch
from wireproof.report import Case, Known, TraceEntry
from wireproof.reporters import html, junit, markdown
from wireproof.reporters.marks import offending_spans
from wireproof.reporters.terminal import Terminal
from wireproof.stored import report_schema

SCHEMA = json.loads((ROOT / "docs" / "report.schema.json").read_text())
HOSTILE = (
    "::error::x\n::stop-commands::y\r\x1b[2J\x00\ud800\u202e ##[error] ]]> </pre><script>alert(1)</script> "
    '"><img src=x onerror=alert(1)> ` `` ![i](https://evil.example/i.png) [l](javascript:alert(1)) | @someone'
)


def hostile_report():
    texts = dict.fromkeys(["evidence", "expected", "observed", "rerun", "rule", "fix", "group"], HOSTILE)
    texts |= {"trace": [TraceEntry(HOSTILE, HOSTILE, HOSTILE)], "stderr": [HOSTILE]}
    texts |= {"spec": Citation(HOSTILE, "javascript:alert(1)"), "cases": [Case(HOSTILE, "fail", HOSTILE)] * 2}
    results = [result(HOSTILE, "fail", **texts), result(f"{HOSTILE}2", "not_tested", **texts)]
    results.append(result(f"{HOSTILE}3", "fail", **texts))
    return report(
        *results, protocol=HOSTILE, target=HOSTILE, notes=[HOSTILE], baseline=[Known(HOSTILE, "fail", HOSTILE)]
    )


def cases_of(report):
    [suite] = JUnitXml.fromstring(junit.render(report).encode())
    return {case.name: [type(outcome) for outcome in case.result] for case in suite}


def test_the_published_schema_has_not_drifted():
    assert report_schema() == SCHEMA, "write wireproof.stored.report_schema() to docs/report.schema.json"


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_report_survives_storage_and_every_format_shows_its_failure(protocol, tmp_path):
    original = broken_report(protocol)
    jsonschema.validate(json.loads(original.to_json()), SCHEMA)
    stored = load_report(saved(tmp_path / "report.json", original))
    assert stored.to_json() == original.to_json()
    [failure] = stored.failures
    assert cases_of(stored)[failure.id] == [Failure]
    assert failure.evidence[:100] in markdown.render(stored)
    assert f'href="{failure.spec.url}"' in html.render(stored)


def test_junit_shows_as_a_pass_only_what_was_exercised():
    statuses = ["pass", "warn", "fail", "error", "not_tested", "not_applicable"]
    results = [result(status, status) for status in statuses]
    assert list(cases_of(report(*results)).values()) == [[], [], [Failure], [Error], [Skipped], [Skipped]]
    strict = cases_of(report(*results, strict=True))
    assert strict["warn"] == strict["not_tested"] == [Failure]


def test_junit_is_red_for_a_run_that_reached_nothing():
    assert cases_of(report(result("a", "not_tested"), reason="refused")) == {"a": [Skipped], "the run": [Error]}


def test_junit_keeps_known_failures_visible_and_fails_a_stale_entry():
    run = report(result("known", "fail"), result("stale", "pass"), baseline=[Known("known"), Known("stale")])
    assert cases_of(run) == {"known": [Failure], "stale": [Failure]}


def test_the_terminal_puts_what_is_new_first_and_names_its_layer():
    run = report(result("old", "fail"), result("fresh", "fail", group="provider_runtime"), baseline=[Known("old")])
    brief, full = ("\n".join(Terminal(run, coloured=False).lines(verbose)) for verbose in (False, True))
    assert brief.index("FAIL fresh") < brief.index("layer    provider_runtime") < brief.index("FAIL old")
    assert "--only old" not in brief and "--only old" in full


def test_markdown_fits_a_pull_request_comment_and_keeps_what_is_new():
    known = [result(f"known-{n}", "fail", evidence="x" * 2000) for n in range(400)]
    text = markdown.render(report(*known, result("fresh", "fail"), baseline=[Known(one.id) for one in known]))
    assert len(text) < 65_536
    assert "FAIL `fresh`" in text and "did not fit" in text


def test_a_hostile_stored_report_is_inert_in_every_format(tmp_path, capsys):
    source, empty = saved(tmp_path / "report.json", hostile_report()), report(protocol=HOSTILE)
    files = {suffix: tmp_path / f"out.{suffix}" for suffix in ("xml", "md", "html")}
    assert dispatch(["render", source, *(f"--report={path}" for path in files.values())]) == 0
    assert dispatch(["render", source, "-v"]) == 0
    assert dispatch(["diff", saved(tmp_path / "empty.json", empty), source]) == 1

    for text in (capsys.readouterr().out, *(path.read_text() for path in files.values())):
        assert not re.search(r"[\x00\x1b\r\u202e]|##\[|^\s*::", text, re.M)
    assert JUnitXml.fromfile(str(files["xml"])).failures == 2
    drawn = MarkdownIt("commonmark").enable("table").render(files["md"].read_text())
    assert not re.search(r"<(script|img|a)\b", drawn)
    assert "@someone" not in re.sub(r"<code>.*?</code>", "", drawn)
    assert not re.search(r"<img|<script>alert|href=", files["html"].read_text())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_report_opens_as_powershell_saves_it(tmp_path, encoding):
    original = report(result("a", "fail"))
    (tmp_path / "r.json").write_text(original.to_json(), encoding=encoding, newline="\r\n")
    assert load_report(tmp_path / "r.json") == original


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "is not JSON"),
        ("[" * 100_000, "is not JSON"),
        ("[]", "is not a wireproof report"),
        ('{"format": "wireproof-report/2"}', "upgrade Wireproof"),
        ('{"format": "wireproof-report/1"}', "protocol: Field required"),
        (report(result("a", "pass")).to_json().replace('"status": "pass"', '"status": "ok"'), "results.0.status"),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_not_a_report_is_refused(tmp_path, text, complaint):
    (tmp_path / "r.json").write_text(text)
    with pytest.raises(UsageError, match=complaint):
        load_report(tmp_path / "r.json")


def test_a_member_from_a_later_release_is_ignored_and_its_source_is_never_overwritten(tmp_path):
    path = tmp_path / "r.json"
    path.write_text(json.dumps(json.loads(report().to_json()) | {"later": 1}))
    assert load_report(path) == report()
    assert dispatch(["render", str(path), "--report", str(path)]) == 2
    assert "later" in path.read_text()


@pytest.mark.parametrize(
    ("reply", "observed", "evidence", "marked"),
    [
        ('{"score":7,"rank":7,"n":17}', "7", "score is 7", [(9, 10)]),
        ('{"rank":7}', "7", "frames cost 7 tokens", []),
        ('{"kinds":["a","b"]}', '["a", "b"]', "", [(9, 18)]),
        ('{"t":"caf\\u00e9"}', '"café"', "", [(5, 16)]),
        ("HTTP 200 {}", "status 200", "", [(5, 8)]),
        ('{"id":"abcdefgh"}', '"abcd…', "", [(6, 11)]),
        ('{"a":1}', "absent", "", []),
    ],
)
def test_the_offending_value_is_found_and_a_coincidence_is_not(reply, observed, evidence, marked):
    assert offending_spans(reply, observed, None, evidence) == marked


def test_a_run_writes_every_format_without_loading_pydantic(tmp_path):
    arguments = ["run", "cgp", "--only", "handshake", *(f"--report=r.{one}" for one in ("json", "xml", "md", "html"))]
    script = "import sys, wireproof.cli as cli; assert cli.main() == 0; assert 'pydantic' not in sys.modules"
    subprocess.run([sys.executable, "-c", script, *arguments, "--", *serve_command("cgp")], cwd=tmp_path, check=True)
    assert all("handshake" in (tmp_path / f"r.{one}").read_text() for one in ("json", "xml", "html"))
    assert "is conformant" in (tmp_path / "r.md").read_text()
