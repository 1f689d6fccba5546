"""A recording is judged again with no provider, and nothing is invented."""

import json
import re
import zlib
from dataclasses import replace

import anyio
import pytest

import wireproof
from tests.engine.toy import run_toy, scripted, toy_check, toy_suite
from tests.hardening.support import ON_THE_WIRE
from tests.support import cli, serve_command
from wireproof import UsageError, Violation, registry
from wireproof.proof.fast_clock import FastLoop
from wireproof.proof.stage import staged
from wireproof.runner import Runner
from wireproof.wire.exchange import OPAQUE


def sample(protocol):
    modes = [mode for mode in registry.modes_for(protocol).by_name.values() if not mode.process]
    return [(protocol, mode.name, one) for mode in modes[:: len(modes) // 2 + 1] for one in mode.transports]


@pytest.mark.parametrize("with_output", [False, True])
@pytest.mark.parametrize(("protocol", "mode", "transport"), [row for name in ON_THE_WIRE for row in sample(name)])
def test_a_replay_gives_the_live_results_as_fixtures(protocol, mode, transport, with_output, tmp_path):
    path = tmp_path / "recording.json"

    async def both():
        async with staged(protocol, registry.modes_for(protocol).mode(mode), transport) as settings:
            recording = replace(settings, record=path, record_output=with_output)
            live = await Runner(registry.suite_for(protocol), recording).report()
        return live, await wireproof.run_async(protocol, replay=path)

    live, again = anyio.run(both, backend_options={"loop_factory": FastLoop})
    replayed = [
        result for result in again.results if not re.search("cannot be replayed|--record-output", result.evidence)
    ]
    assert {result.id: result.status for result in replayed} == {
        result.id: live[result.id].status for result in replayed
    }
    assert len(replayed) > len(live.results) / 2
    assert {result.evidence_kind for result in replayed} <= {"fixture", "static/config"}


def test_a_providers_bug_replays_from_the_command_line(tmp_path):
    path = tmp_path / "bug.json"
    live = json.loads(cli("run", "cgp", "--json", "--record", path, "--", *serve_command("cgp", "bad-score")).stdout)
    done = cli("run", "cgp", "--json", "--replay", path)
    results = {result["id"]: result for result in json.loads(done.stdout)["results"]}
    assert done.returncode == 1
    assert results["frame-validity"]["evidence"] == live["results"][2]["evidence"]
    assert results["frame-validity"]["rerun"] == f"wireproof run cgp --only frame-validity --replay {path}"
    assert "cannot be replayed" in results["shutdown-clean"]["evidence"]


def getting(path, **options):
    async def judge(run):
        return (await run.http.request("GET", run.url + path, **options)).answer.text

    return toy_check("get", judge)


@pytest.fixture
def recorded(tmp_path):
    def record(check, body=b"the reply", **choices):
        with scripted(lambda request: (200, {}, body)) as server:
            assert run_toy(check, target=server.url, record=tmp_path / "recording.json", **choices).passed
        return tmp_path / "recording.json"

    return record


def replay(check, path):
    return wireproof.run(toy_suite(check), replay=path)[check.id]


def test_a_request_that_was_not_recorded_is_not_tested(recorded):
    path = recorded(getting("/asked"))
    assert replay(getting("/asked"), path).evidence == "the reply"
    assert replay(getting("/new"), path).evidence.startswith("this request is not in the recording")


def test_tool_output_is_recorded_only_on_request(recorded):
    check = getting("/", tags=[OPAQUE])
    assert "the reply" not in (path := recorded(check)).read_text()
    assert "--record-output" in replay(check, path).evidence
    assert replay(check, recorded(check, record_output=True)).evidence == "the reply"


def test_a_verdict_over_redacted_bytes_is_not_given(recorded):
    async def judge(run):
        exchange = await run.http.request("GET", run.url)
        if zlib.crc32(exchange.answer.body) != zlib.crc32(b"key-12345"):
            raise Violation("wrong checksum", expected="another", observed="this", exchange=exchange)
        return "matches"

    check = toy_check("digest", judge)
    result = replay(check, recorded(check, b"key-12345", headers={"X-Api-Key": "key-12345"}))
    assert (result.status, "rests on redacted bytes" in result.evidence) == ("not_tested", True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "wireproof-recording/2"}, 'has the format "wireproof-recording/2"'),
        ({"protocol": "cgp"}, "is a recording of cgp"),
        ({"exchanges": [{}]}, "is damaged at /exchanges/0/name"),
        ({"pipes": [{"name": "a", "rank": [], "lines": [{"base64": "abc"}]}]}, "is damaged at /pipes/0/lines/0"),
    ],
)
def test_an_unusable_recording_is_refused_by_name(recorded, change, message):
    path = recorded(getting("/"))
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(UsageError, match=message):
        replay(getting("/"), path)
