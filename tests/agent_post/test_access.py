"""What each level of access touches, and what it leaves as it was."""

import json
import os
import re
import signal
import subprocess
import time

import anyio
import pytest

import wireproof
from tests.agent_post.rig import PASSWORD, SERVER_ENV, Rig, findings, serving_app
from tests.support import WIREPROOF
from wireproof_misbehave.agent_post import MODES
from wireproof_providers.agent_post.sending import Draft, Upload

PRIVATE = "a private conversation"
SMALL = {"message_count": 14, "file_count": 2}


def foreign_mail(rig):
    query = "SELECT id, agent_id, read, token FROM messages JOIN deliveries ON id = message_id WHERE body LIKE ?"
    return sorted(rig.rows(query, PRIVATE + "%"))


def fill(rig, messages, files=0):
    """Unread mail between each pair of agents, both ways."""
    for one, other in [(a, b) for a in rig.ids for b in rig.ids if a < b]:
        for number in range(messages):
            file = Upload("private.txt", "text/plain", b"private") if number < files else None
            sender, target = (one, other) if number % 2 else (other, one)
            rig.post.send_direct(sender, [target], Draft(f"{PRIVATE} {number}", file))


def still_enabled(rig):
    return rig.rows("SELECT name FROM agents WHERE enabled AND name LIKE 'wireproof-%'") + rig.rows(
        "SELECT id FROM hosts WHERE enabled AND id != ?", rig.host
    )


@pytest.mark.parametrize(("messages", "files"), [(2, 0), (2, 2), (13, 0), (14, 2)])
def test_supplied_keys_neither_touch_nor_show_other_mail(messages, files, tmp_path):
    rig = Rig(**SMALL)
    fill(rig, messages, files)
    before = foreign_mail(rig)

    report = rig.run(keys=True, allow="disposable", record=tmp_path / "run.json")

    assert foreign_mail(rig) == before
    assert findings(report) == {}
    assert {report[id].status for id in ("lease-lapses", "retention-messages", "dedup-eviction", "ack-token")} == {
        "pass"
    }
    assert report["fan-out-read-state"].status == "not_tested"
    assert "did not send" in report["fan-out-read-state"].evidence
    assert "PUT /admin/api/settings" not in rig.requests
    for output in (report.to_json(), (tmp_path / "run.json").read_text()):
        assert not [secret for secret in (PRIVATE, "private-party", *rig.keys) if secret in output]


@pytest.mark.parametrize(
    ("mode", "reason"), [("ignore-claim-filter", "claims ignore channel_id"), ("history-acks", "changes the inbox")]
)
def test_supplied_keys_keep_off_other_mail_that_a_broken_server_would_consume(mode, reason):
    rig = Rig(MODES.mode(mode).provider, **SMALL)
    fill(rig, 2)
    before = foreign_mail(rig)

    report = rig.run(keys=True)

    assert foreign_mail(rig) == before
    assert reason in report["fan-out-results"].evidence


def test_mail_that_arrives_during_a_run_is_not_claimed():
    class Busy(MODES.honest):
        def send_direct(self, sender_id, target_ids, draft):
            for target_id in filter(self.is_enabled, target_ids):
                self.send(sender_id, target_id, f"{PRIVATE} {self.new_id('')}")
            return super().send_direct(sender_id, target_ids, draft)

    rig = Rig(Busy)
    report = rig.run(keys=True, only="fan-out-*")

    assert {(read, token) for _, _, read, token in foreign_mail(rig)} == {(0, None)}
    assert report["fan-out-read-state"].status == "not_tested"


def test_supplied_agents_are_left_with_nothing_unread_and_can_be_used_again():
    rig = Rig(message_count=30, file_count=2)
    first, second = rig.run(keys=True), rig.run(keys=True)

    assert rig.rows("SELECT * FROM deliveries WHERE NOT read") == []
    assert findings(first) == findings(second) == {}
    assert second.counts == first.counts
    assert len(rig.rows("SELECT DISTINCT owner_id FROM channels WHERE kind = 'group'")) == 2


def test_the_admin_password_alone_changes_no_setting_and_disables_what_it_made():
    rig = Rig()
    fill(rig, 2)
    before = foreign_mail(rig)

    report = rig.run()

    assert findings(report) == {}
    assert {
        result.id for result in report.having("not_tested") if not result.id.startswith(("limits-", "restart-"))
    } == {"lease-keeps-deadline"}
    assert "PUT /admin/api/settings" not in rig.requests
    assert foreign_mail(rig) == before
    assert rig.rows("SELECT 1 FROM agents WHERE name LIKE 'wireproof-%'")
    assert still_enabled(rig) == []


def test_a_disposable_run_puts_the_settings_back():
    rig = Rig(claim_seconds=7, message_count=9)
    before = rig.post.settings.model_dump(exclude={"revision"})

    report = rig.run(allow="disposable", only=["lease-*", "limits-*"])

    assert report.verdict == "conformant"
    assert rig.post.settings.model_dump(exclude={"revision"}) == before


def test_ctrl_c_disables_the_test_agents_and_puts_the_settings_back():
    rig = Rig()
    with serving_app(rig.app) as url:
        command = [*WIREPROOF, "run", "agent-post", "--allow", "disposable", "--only", "lease-lapses", url]
        with subprocess.Popen(command, env=os.environ | SERVER_ENV, stdout=subprocess.PIPE) as run:
            while rig.post.settings.claim_seconds == 60:
                assert run.poll() is None
                time.sleep(0.01)
            run.send_signal(signal.SIGINT)
            assert run.stdout.read() == b""

    assert rig.post.settings.claim_seconds == 60
    assert still_enabled(rig) == []


def test_what_could_not_be_disabled_is_named():
    class Stubborn(MODES.honest):
        def admin_update_agent(self, call):
            return self.admin_create_agent(call)

    report = Rig(Stubborn).run(only="identity")

    assert re.search(r"could not clean up.*wireproof-\w+-hub", report.notes[-1])


def test_a_lease_beyond_the_users_patience_is_not_tested():
    report = Rig(claim_seconds=3600).run(only="lease-lapses")

    assert report["lease-lapses"].status == "not_tested"
    assert "--lease-wait" in report["lease-lapses"].evidence


def test_a_slow_server_with_a_short_lease_fails_nothing():
    class Slow(MODES.honest):
        async def respond(self, request):
            await anyio.sleep(0.4)
            return await super().respond(request)

    assert findings(Rig(Slow, claim_seconds=1, **SMALL).run()) == {}


def test_a_server_that_takes_only_short_bodies_fails_nothing():
    report = Rig(body_codepoints=1).run(allow="disposable")

    assert findings(report) == {}
    assert report["disabled-targets"].status == "pass"


def test_a_send_is_not_repeated_after_a_gateways_503():
    class BehindAGateway(MODES.honest):
        def render(self, call, answer, status=200):
            is_send = "request_id" in answer
            return super().render(call, {"message": "unavailable"} if is_send else answer, 503 if is_send else status)

    rig = Rig(BehindAGateway)
    report = rig.run(only="delivery")

    assert report["delivery"].status == "not_tested"
    assert rig.requests.count("POST /api/v1/messages/direct") == 1


def test_a_token_that_arrives_escaped_is_redacted_where_it_is_sent_back():
    class Escaping(MODES.mode("accept-any-token").provider):
        def new_token(self, delivery):
            return f"lease/{self.new_id('')}"

        def render(self, call, answer, status=200):
            response = super().render(call, answer, status)
            response.body = response.body.replace(b"lease/", b"lease\\/")
            response.headers["content-length"] = str(len(response.body))
            return response

    report = Rig(Escaping).run(only="ack-token")

    assert "claim_token" in report["ack-token"].trace[0].request
    assert "lease/" not in report.to_json()


def test_a_supplied_agents_host_is_in_no_recording(tmp_path):
    rig = Rig()
    rig.post.update_agent(rig.ids[3], enabled=False)

    report = rig.run(keys=True, only="paging-listings", record=tmp_path / "run.json")

    assert report["paging-listings"].status == "pass"
    assert "the-operators-host" not in (tmp_path / "run.json").read_text()


def test_a_recording_made_with_supplied_keys_replays_without_them(tmp_path):
    Rig().run(keys=True, only="ack-token", record=tmp_path / "run.json")

    assert wireproof.run("agent-post", replay=tmp_path / "run.json", environ={})["ack-token"].status == "pass"


def test_a_wrong_password_or_address_is_untested_and_says_what_to_do():
    refused = Rig().run(password="not-the-password")
    elsewhere = Rig().run(source_ip="192.0.2.7")

    assert (refused.exit_code, elsewhere.exit_code) == (2, 2)
    assert "refuses AGENT_POST_ADMIN_PASSWORD" in refused.reason
    assert "--source-ip" in elsewhere.reason


@pytest.mark.parametrize(
    ("choices", "advice"),
    [
        ({"environ": SERVER_ENV}, "--allow write"),
        ({"allow": "write", "environ": {}}, "set AGENT_POST_ADMIN_PASSWORD"),
        ({"allow": "write", "environ": {"AGENT_POST_API_KEYS": "apk_one,apk_one,apk_two"}}, "three different"),
    ],
)
def test_without_permission_or_credentials_nothing_is_sent(choices, advice):
    rig = Rig()
    with pytest.raises(wireproof.UsageError, match=advice):
        wireproof.run("agent-post", wireproof.App(rig.app), **choices)
    assert rig.requests == []


def test_the_report_is_a_run_record_without_secrets():
    rig = Rig(MODES.mode("accept-any-token").provider)
    report = rig.run(allow="disposable", source_revision="abc123")
    text = report.to_json()
    stored = json.loads(text)

    assert stored["run"]["source_revision"] == "abc123"
    assert all(stored["run"][name] for name in ("wireproof", "os", "arch", "transport", "command"))
    for name in ("execution_context", "origin", "observer", "order", "poll_interval_seconds", "deadline_seconds"):
        assert stored["details"][name]
    assert all(result.group and result.evidence_kind == "fixture" for result in report.results)
    for result in report.having("pass", "fail"):
        assert result.details["scenario"] and result.expected and result.observed and result.rerun
    assert "claim_token" in text
    assert not re.search("(apk|claim|ses|csrf)_[0-9a-f]{16}", text)
    assert json.dumps(PASSWORD)[1:-1] not in text


def test_features_that_are_not_advertised_do_not_apply():
    report = Rig(MODES.mode("older-server").provider).run(allow="disposable")

    assert {result.status for result in report.results if result.group.startswith("features/")} == {"not_applicable"}
    assert not any(report.details["features"].values())


@pytest.mark.parametrize("mode", ["honest", "ignore-order"])
def test_a_recording_is_judged_as_the_run_was(mode, tmp_path):
    live = Rig(MODES.mode(mode).provider).run(allow="disposable", record=tmp_path / "run.json")
    replayed = wireproof.run("agent-post", replay=tmp_path / "run.json", environ={})

    differing = [one.id for one in live.results if replayed[one.id].status != one.status]
    assert differing == ["admin-csrf"]  # no recording holds a cookie
