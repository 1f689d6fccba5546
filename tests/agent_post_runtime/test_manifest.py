"""A manifest is read as it was saved, and a bad one gets one clear line."""

import json

import pytest

import wireproof
from wireproof import UsageError
from wireproof_suite.agent_post_runtime.manifest import parse_manifest

SMALLEST = {"turn": ["true"], "profiles": ["durable-work"]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_a_manifest_may_have_a_bom_and_crlf(encoding):
    text = json.dumps(SMALLEST | {"name": "naïve"}, indent=2, ensure_ascii=False).replace("\n", "\r\n")
    assert parse_manifest(text.encode(encoding), "m.json").name == "naïve"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"profile": []}, "did you mean 'profiles'"),
        ({"turn": "node agent.js"}, '/turn is "node agent.js", expected an array'),
        ({"turn": []}, "/turn is .*at least 1"),
        ({"profiles": ["transport-invariants"]}, "/profiles/0 .* expected one of"),
        ({"task": "no slot"}, "/task is .*nonce"),
        ({"max_attempts": 0}, "/max_attempts is 0"),
        ({"deadline_seconds": float("nan")}, "/deadline_seconds"),
        ({"scheduler": {"start": ["cron"]}}, "/scheduler/period_seconds is missing"),
    ],
)
def test_a_bad_member_is_named(change, message):
    with pytest.raises(UsageError, match=message):
        parse_manifest(json.dumps(SMALLEST | change).encode(), "m.json")


@pytest.mark.parametrize("data", [b"", b"{", b"[]", b"null", b"\xff\xfe\xfd"])
def test_what_is_no_manifest_is_refused(data):
    with pytest.raises(UsageError, match=r"m\.json"):
        parse_manifest(data, "m.json")


def test_a_folder_is_refused(tmp_path):
    with pytest.raises(UsageError, match="cannot read the manifest"):
        wireproof.run("agent-post-runtime", tmp_path)


def test_a_missing_program_leaves_the_run_untested(tmp_path):
    (path := tmp_path / "m.json").write_text(json.dumps(SMALLEST | {"turn": ["./absent"]}))
    report = wireproof.run("agent-post-runtime", path)
    assert (report.exit_code, report.reason.partition(";")[0]) == (2, "no such command: ./absent")


def test_a_command_that_prints_no_manifest_leaves_the_run_untested():
    assert "WIREPROOF_MANIFEST" in wireproof.run("agent-post-runtime", ["false"]).reason
