"""What a run does to a site, and what the site does with its operator's files."""

import json
from collections import Counter

import anyio
import pytest
from joserfc.jwk import ECKey, RSAKey
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse
from starlette.routing import Route

import wireproof
from wireproof.hosting import HttpServer, served
from wireproof.proof.fast_clock import FastLoop
from wireproof_misbehave.ojcp import MODES
from wireproof_providers.ojcp import CareersSite
from wireproof_providers.ojcp.basis import SAMPLE, Refusal
from wireproof_spec.ojcp.encoding import to_base64url
from wireproof_spec.ojcp.keyring import derive_keyring, public_half, sample_keyring
from wireproof_suite.ojcp import session, upstream
from wireproof_suite.ojcp.signing import Key, Signer
from wireproof_suite.ojcp.suite import SUITE

JOB = "harbor.example:platform"
FACTS = {
    "test_job": [JOB, "harbor.example:security"],
    "mandate_job": "harbor.example:pilot",
    "hidden_job": "harbor.example:director",
    "keyring": "sample",
}


def checked(provider=CareersSite, serve=None, path="", **choices):
    """The report, and the site with a record of what it was asked."""
    sites = []

    class Watched(provider):
        def __init__(self, **settings):
            super().__init__(**settings)
            self.calls, self.times = Counter(), []
            sites.append(self)

        async def admit(self, call):
            self.times.append(self.clock())
            await super().admit(call)

        async def call_tool(self, request):
            self.calls[request.params["name"]] += 1
            return await super().call_tool(request)

    async def run():
        async with served(Watched, serve or {}, {}) as url:
            return await wireproof.run_async("ojcp", wireproof.Url(url + path, fixture=True), **choices)

    return anyio.run(run, backend_options={"loop_factory": FastLoop}), sites[0]


def findings(report):
    return {result.id: result.evidence for result in report.having("fail", "warn", "error")}


def test_a_default_run_opens_nothing_whatever_facts_it_is_given():
    report, site = checked(**FACTS)
    assert findings(report) == {}
    assert (site.calls["begin_application"], site.calls["submit_application"], site.resumes) == (0, 0, {})
    assert "--allow write" in report["begin-application-returns-session"].evidence
    assert report["signature-faults-refused"].status == report["agent-binding-fixtures"].status == "pass"


@pytest.mark.parametrize("fullest", [[50], [20], [50, 30]])
def test_the_first_jobs_are_all_read_however_full_the_pages_are(tmp_path, fullest):
    model, served_jobs = json.loads(SAMPLE.read_bytes())[0], set()
    postings = [model | {"ojcp_id": f"harbor.example:{number}"} for number in range(400)]
    (tmp_path / "jobs.json").write_text(json.dumps(postings))

    class Sparing(CareersSite):
        def window(self, pagination):
            offset, limit = super().window(pagination)
            limit = min(limit, fullest[0] if offset < 60 else fullest[-1])
            served_jobs.update(range(offset, offset + limit))
            return offset, limit

    report, _ = checked(Sparing, {"postings": tmp_path / "jobs.json"}, only="search-jobs-valid-schema", max_jobs=330)
    assert served_jobs == set(range(330))
    assert "330" in report["search-jobs-valid-schema"].evidence


def test_write_begins_one_application_and_submits_none():
    report, site = checked(allow="write", **FACTS)
    assert report["application-status-valid"].status == "pass"
    assert (site.calls["begin_application"], site.calls["submit_application"], site.resumes) == (1, 0, {})


def test_without_a_test_job_nothing_is_begun_and_each_result_says_what_to_supply():
    report, site = checked(allow="disposable")
    assert site.applications == {}
    assert [result.id for result in report.having("not_tested") if "--" not in result.evidence] == []


def test_an_endpoint_on_another_origin_is_read_but_gets_no_application(monkeypatch):
    monkeypatch.setattr(session, "is_loopback", lambda url: False)
    monkeypatch.setattr(session, "origin_of", lambda url: url)
    report, site = checked(allow="disposable", test_job=JOB)
    assert (report["job-detail-valid"].status, site.applications) == ("pass", {})
    assert "--mcp-endpoint" in report["begin-application-returns-session"].evidence
    assert "--mcp-endpoint" in report["rate-limit-enforced"].evidence


def test_a_declared_rate_limit_is_respected():
    report, site = checked(MODES.mode("strict-rate-limit").provider)
    assert findings(report) == {}
    assert len(site.times) > 20
    assert min(later - earlier for earlier, later in zip(site.times, site.times[5:], strict=False)) >= 1


def test_a_site_that_throttles_everything_is_not_blamed():
    class Busy(CareersSite):
        def meter(self, agent, request):
            raise Refusal("rate_limited", "Busy.", retry_after=600)

    report, _ = checked(Busy)
    assert findings(report) == {}
    assert report["search-jobs-returns-jobs"].owner == "network"
    assert report.verdict == "untested"


def test_a_site_with_no_jobs_passes_no_rule_about_jobs(tmp_path):
    (tmp_path / "none.json").write_text("[]")
    report, _ = checked(serve={"postings": tmp_path / "none.json"})
    assert findings(report) == {}
    assert "--query" in report["search-jobs-valid-schema"].evidence
    assert report["search-jobs-valid-schema"].status == report["job-detail-valid"].status == "not_tested"


def test_a_site_with_no_engineers_is_still_tested():
    assert checked(MODES.mode("no-engineers").provider)[0]["job-detail-valid"].status == "pass"


def test_the_manifests_own_url_will_do():
    assert checked(path="/.well-known/ojcp.json", only="manifest-*")[0].verdict == "conformant"


def test_any_page_of_the_site_will_do():
    report, _ = checked(path="/careers/openings#top")

    assert (findings(report), report["search-jobs-returns-jobs"].status) == ({}, "pass")


def test_a_missing_credential_makes_the_run_untested():
    report, _ = checked(MODES.mode("key-required").provider)
    assert (report.exit_code, "--header" in report.reason) == (2, True)


def test_no_token_or_key_reaches_the_report():
    report, site = checked(
        MODES.mode("any-live-token").provider, allow="disposable", consent_token="consent-12345", **FACTS
    )
    assert report["wrong-token-refused"].trace
    secrets = [
        *(one.token for one in site.applications.values()),
        "consent-12345",
        sample_keyring()["agents"][0]["key"]["d"],
    ]
    assert [secret for secret in secrets if secret in report.to_json()] == []


def test_upstreams_report_shape():
    report, _ = checked(MODES.mode("provider-without-name").provider)
    shaped = json.loads(SUITE.exports["upstream-report"].render(report))
    assert list(shaped) == ["target", "passed", "failed", "skipped", "results"]
    assert [one["test"] for one in shaped["results"][1:15]] == list(upstream.CHECKS)
    assert (shaped["failed"], shaped["results"][1]["errors"][0]["instancePath"]) == (1, "/provider/name")


def test_our_signature_is_that_of_the_worked_example():
    key = Key(
        {
            "kty": "OKP",
            "crv": "Ed25519",
            "x": "A6EHv_POEL4dcN0Y50vAmWfk1jCbpQ1fHdyGZBJVMbg",
            "d": to_base64url(bytes(range(32))),
        }
    )
    parameters = {
        "created": 1800000000,
        "expires": 1800000120,
        "nonce": "n-0001",
        "keyid": key.thumbprint,
        "tag": "web-bot-auth",
    }
    body = b'{"jsonrpc":"2.0","id":1,"method":"tools/list"}'
    headers = Signer("example.scout", "https://scout.example", key).headers_with(
        "https://jobs.harbor.example/mcp", body, parameters
    )
    assert headers["Signature"].startswith("ojcp=:SoseDWxJsxunTgMzh74b/kArh+FsUFd1M0pJdQ8qYQKEOY1YI6f3kx+VLVvZK7O6")


@pytest.mark.parametrize(
    "new_key",
    [lambda: ECKey.generate_key("P-256"), lambda: ECKey.generate_key("P-384"), lambda: RSAKey.generate_key(2048)],
    ids=["P-256", "P-384", "RSA"],
)
def test_an_operators_own_keyring_of_each_algorithm(new_key, tmp_path):
    keyring = derive_keyring(b"own")
    keyring["agents"][0]["key"] = new_key().as_dict(private=True)
    (tmp_path / "keyring.json").write_text(json.dumps(keyring), encoding="utf-16")
    (tmp_path / "trust.json").write_text(json.dumps(public_half(keyring)), encoding="utf-8-sig")
    report, _ = checked(serve={"trust": tmp_path / "trust.json"}, keyring=tmp_path / "keyring.json", only="signature-*")
    assert report.verdict == "conformant"


def test_a_users_postings_are_served_and_the_sample_keys_do_not_unlock_them(tmp_path):
    lines = "\r\n".join(json.dumps(posting) for posting in json.loads(SAMPLE.read_bytes()))
    (tmp_path / "jobs.jsonl").write_text(lines, encoding="utf-16")
    report, _ = checked(serve={"postings": tmp_path / "jobs.jsonl"}, keyring="sample")
    assert findings(report) == {}
    assert (report["job-detail-valid"].status, report["signature-accepted"].status) == ("pass", "not_tested")


@pytest.mark.parametrize(
    ("content", "said"),
    [('[{"ojcp_id": "a"}]', "posting 1: /title is missing"), ("[{,", "line 1 column 3"), ("", "not JSON")],
)
def test_bad_postings_are_refused_in_one_line(tmp_path, content, said):
    (tmp_path / "jobs.json").write_text(content)
    with pytest.raises(ValueError, match=said):
        CareersSite(postings=tmp_path / "jobs.json")


def test_a_verifiers_callback_completes_a_managed_step():
    site, verifier = CareersSite(), sample_keyring()["verifier"]
    opened = anyio.run(site.begin_application, {"job_id": "harbor.example:customs", "agent_declaration": {}}, None)
    now, id = int(site.clock()), opened["application_id"]
    claims = {"iss": verifier["verifier_id"], "aud": "*", "iat": now, "exp": now + 60, "nonce": id}
    proof = {"step_id": "identity-1", "verifier_id": verifier["verifier_id"], "verification_type": "identity"}
    with pytest.raises(Refusal):
        site.receive_proof(id, proof | {"proof_token": Key(verifier["key"]).token(claims | {"nonce": "other"})})
    site.receive_proof(id, proof | {"proof_token": Key(verifier["key"]).token(claims)})
    submission = {"application_id": id, "session_token": opened["session_token"]}
    assert anyio.run(site.submit_application, submission, None)["status"] == "submitted"


def test_the_site_loads_a_small_document_from_a_vetted_address_and_nothing_else():
    hosts = []

    async def document(request):
        hosts.append(request.headers["host"])
        name = request.path_params["name"]
        return (
            RedirectResponse("/small")
            if name == "moved"
            else JSONResponse({"x": "y" * (99_999 if name == "large" else 1)})
        )

    class Resolves(CareersSite):
        async def resolve(self, host):
            return ["127.0.0.1"]

    class Permits(Resolves):
        def may_reach(self, address):
            return address == "127.0.0.1"

    async def load():
        server = HttpServer()
        await server.start(Starlette(routes=[Route("/{name}", document)]))
        origin = server.origin.replace("127.0.0.1", "signer.test")
        try:
            assert (await Resolves().load(f"{origin}/small"), hosts) == (None, [])
            return [await Permits().load(f"{origin}/{name}") for name in ("small", "large", "moved")]
        finally:
            await server.stop()

    assert anyio.run(load) == [{"x": "y"}, None, None]
    assert [host.partition(":")[0] for host in hosts] == ["signer.test"] * 3


def test_the_mock_that_upstream_scores_10_of_10_fails_for_each_of_its_faults():
    job = {"ojcp_id": "1", "title": "A", "employer": {"name": "A"}, "datePosted": "2026-01-05"}
    payloads = {
        "search_jobs": {"jobs": [job | {"visibility": {"tier": "private", "audience": ["example.a"]}}, "junk"]},
        "get_job_detail": {"job": "nope"},
        "begin_application": {"application_id": "1", "session_token": "1"},
    }

    async def answer(request):
        reply = {
            "ojcp_version": "0.1",
            "provider": {"name": "A"},
            "tools": list(payloads),
            "mcp_endpoint": f"{request.base_url}mcp",
        }
        if request.method == "POST":
            text = json.dumps(payloads.get((await request.json()).get("params", {}).get("name")))
            reply = {"id": 99, "result": {"serverInfo": {"name": "A"}, "content": [{"type": "text", "text": text}]}}
        return HTMLResponse(json.dumps(reply))

    mock = wireproof.App(Starlette(routes=[Route("/{path:path}", answer, methods=["GET", "POST"])]))
    report = wireproof.run("ojcp", mock, allow="disposable", test_job="1")
    assert report.having("error") == []
    assert {result.id for result in report.failures} >= {
        "manifest-content-type",
        "tool-content-type",
        "replies-match-requests",
        "search-envelope-valid",
        "search-jobs-valid-schema",
        "anonymous-sees-public-only",
        "audience-withheld",
        "get-job-detail-returns-job",
        "session-token-strength",
        "application-ids-unpredictable",
    }
