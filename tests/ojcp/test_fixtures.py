"""Each family passes its reference evaluator, and catches broken ones."""

import inspect
import json
import stat

import pytest

from wireproof.cli import dispatch
from wireproof_spec.ojcp import attribution, binding, mandates
from wireproof_spec.ojcp.encoding import candidate_data_digest
from wireproof_spec.ojcp.fixtures import AGENT_IDENTITY_BINDING, ATTRIBUTION, FAMILIES, USER_MANDATES
from wireproof_spec.ojcp.keyring import public_half, sample_keyring, staged_bindings

EVALUATORS = {
    mandates: (USER_MANDATES, ["evaluate_mandate"]),
    binding: (AGENT_IDENTITY_BINDING, ["evaluate_binding"]),
    attribution: (ATTRIBUTION, ["evaluate_attribution", "evaluate_submit_attribution"]),
}

# A slip in the reference evaluator's source, and a fixture that must catch it.
SLIPS = [
    (mandates, "if not request.agent_signature_valid", "if False", "invalid-agent-signature"),
    (mandates, '"candidate_proof_not_authorization"', "None", "candidate-proof-is-not-mandate"),
    (mandates, 'mandate.issuer_kind == "user"', "True", "platform-credential-is-not-user-authority"),
    (mandates, "in case.admitted_user_issuer_keys", "!= ''", "unadmitted-issuer"),
    (mandates, "in case.admitted_user_issuer_keys", "== case.admitted_user_issuer_keys[0]", "second-admitted-issuer"),
    (mandates, "mandate.agent_key == request.agent_key", "True", "wrong-agent-key"),
    (mandates, "mandate.audience ==", "mandate.action.resource_server ==", "audience-names-another-server"),
    (
        mandates,
        " == request.action.resource_server",
        ".startswith(request.action.resource_server)",
        "audience-only-begins-alike",
    ),
    (mandates, "mandate.not_before <= case.now", "case.now", "not-yet-valid"),
    (mandates, "not_before <= case.now", "not_before < case.now", "valid-from-this-instant"),
    (mandates, "<= mandate.expires_at", "< mandate.expires_at", "expires-at-this-instant"),
    (mandates, " <= mandate.expires_at", "", "expired-mandate"),
    (mandates, 'mandate.status != "revoked"', "True", "revoked-mandate"),
    (mandates, "not mandate.consumed", "True", "replayed-mandate"),
    (mandates, "mandate.action == request.action", "mandate.action.job_id == request.action.job_id", "wrong-nonce"),
    (binding, "_AGENT_ID.fullmatch(text)", "_AGENT_ID.match(text)", "grammar-trailing-newline"),
    (binding, "fullmatch(text)", "fullmatch(text.lower())", "grammar-uppercase"),
    (binding, "fullmatch(text)", "fullmatch(text.strip())", "grammar-leading-space"),
    (binding, "<= 253", "< 253", "grammar-longest-id"),
    (binding, "<= 253", "<= 255", "grammar-id-too-long"),
    (binding, '{reverse(origin.host)}."', '{reverse(origin.host)}"', "namespace-matches-on-label-boundary"),
    (
        binding,
        "reverse(origin.host)",
        "reverse(origin.host.split('.', origin.host.count('.') - 1)[-1])",
        "migration-sibling-subdomain-unlisted",
    ),
    (binding, "not origin.is_address and ", "", "namespace-ip-literal-never-binds"),
    (binding, 'parts.scheme != "https" or ', "", "origin-must-be-https"),
    (
        binding,
        "if origin and in_",
        "if [fetch_identity_document('x')] and origin and in_",
        "namespace-holds-without-fetch",
    ),
    (
        binding,
        "fetch_identity_document(url)",
        "fetch_identity_document(f'{origin}{AGENT_DOCUMENT_PATH}')",
        "signer-cannot-self-declare",
    ),
    (binding, 'SHAPES["agent-identity"].accepts(document)', "document", "delegated-document-invalid"),
    (binding, 'document["agent_id"] == agent_id', "True", "delegated-document-names-another-agent"),
    (
        binding,
        'str(origin) in document["signers"]',
        'signature_agent_origin in document["signers"]',
        "delegated-origin-compared-serialized",
    ),
    (binding, 'in document["signers"]', 'in str(document["signers"])', "delegated-entry-only-begins-alike"),
    (binding, 'not label.startswith("xn--")', "True", "id-has-broken-a-label"),
    (attribution, "reference.intact and ", "", "forged-reference-ignored"),
    (attribution, "reference.ojcp_id == evidence.job_id", "True", "reference-for-other-job-ignored"),
    (attribution, "now < reference.expires_at", "now <= reference.expires_at", "reference-expiring-now-ignored"),
    (attribution, "if reference and ", "if reference and not own and ", "reference-before-impression"),
    (attribution, " or reference.issued_to == evidence.caller.identity", "", "own-reference"),
    (attribution, "reference.issued_to.id, own", "reference.issued_to.id", "foreign-reference-keeps-own-evidence"),
    (attribution, "earliest <= one", "earliest < one", "window-boundary-inclusive"),
    (attribution, "days=evidence.window_days", "days=30", "window-is-the-declared-one"),
    (attribution, " <= evidence.now", "", "future-impression-ignored"),
    (attribution, "max(own", "min(own", "last-touch"),
    (attribution, "max(own", "max(own[::-1]", "tie-goes-to-first-listed"),
    (
        attribution,
        "(evidence.caller.identity, evidence.job_id)",
        "(one.identity, evidence.job_id)",
        "anonymous-no-impression-match",
    ),
    (
        attribution,
        "if self.verified_agent_id:",
        "if self.verified_agent_id and not self.credential:",
        "verified-id-outranks-credential",
    ),
    (attribution, 'at_begin.method != "none"', "False", "submit-keeps-begin-attribution"),
    (attribution, "replace(at_submit, impressions=())", "at_submit", "submit-ignores-late-impression"),
]


def failures_with(module, right, wrong, monkeypatch):
    """Swap the code of the module's functions for that of an edited copy; its classes stay the same."""
    source = inspect.getsource(module)
    assert right in source
    copy = {"__name__": module.__name__}
    exec(source.replace(right, wrong), copy)
    for name, edited in copy.items():
        if inspect.isfunction(edited) and edited.__module__ == module.__name__:
            monkeypatch.setattr(getattr(module, name), "__code__", edited.__code__)
    if "Caller" in copy:
        monkeypatch.setattr(module.Caller.identity.fget, "__code__", copy["Caller"].identity.fget.__code__)
    family, names = EVALUATORS[module]
    return family.failures(*(getattr(module, name) for name in names))


@pytest.mark.parametrize("module", EVALUATORS)
def test_each_reference_evaluator_passes_its_family(module, monkeypatch):
    assert failures_with(module, "", "", monkeypatch) == {}


@pytest.mark.parametrize(("module", "right", "wrong", "fixture"), SLIPS, ids=[slip[3] for slip in SLIPS])
def test_a_broken_evaluator_is_caught(module, right, wrong, fixture, monkeypatch):
    failed = failures_with(module, right, wrong, monkeypatch)
    assert fixture in failed
    assert "Error(" not in failed[fixture]  # by its answer, not by a crash


def test_one_line_says_which_fixtures_failed():
    USER_MANDATES.assert_passed_by(lambda case: mandates.evaluate_mandate(case).accepted)
    with pytest.raises(
        AssertionError, match=r"(?s)of 27 user-mandates fixtures failed.*expired-mandate: It has expired"
    ):
        USER_MANDATES.assert_passed_by(lambda case: True)


def test_the_families_begin_with_upstreams_57_situations():
    last = {family.fixtures[size - 1].id for family, size in zip(FAMILIES.values(), (14, 23, 20), strict=True)}
    assert last == {"replayed-mandate", "grammar-trailing-dot", "submit-reference-when-unattributed"}
    assert all(len({fixture.id for fixture in family}) == len(family.fixtures) for family in FAMILIES.values())


def test_moving_the_binding_fixtures_into_a_zone_changes_no_answer():
    keyring = sample_keyring()
    documents, staged = public_half(keyring)["documents"], list(staged_bindings(keyring["binding_zone"]))
    assert len(staged) > 30
    for one in staged:
        assert (
            binding.evaluate_binding(one.given.agent_id, one.given.signature_agent_origin, documents.get)
            == one.expected
        )
    assert all(url.split("/")[2].partition(":")[0].endswith(".wireproof.test") for url in documents)


def test_the_digest_of_candidate_data():
    arguments = {"application_data": {"answers": {"q1": True}}, "session_token": "left out"}
    assert candidate_data_digest(arguments) == "sha256:0yhNgvNqSmniQBPr1SdduRL-XkhqldJIpfZxOkaI2QQ"


def test_the_export_is_spelled_as_upstreams_fixtures_are(capsys):
    assert dispatch(["fixtures", "ojcp"]) == 0
    families = json.loads(capsys.readouterr().out)["families"]
    assert families["agent-identity-binding"]["fixtures"][0]["expected"] == {
        "verified": True,
        "mechanism": "namespace",
        "documentFetched": False,
    }
    assert families["user-mandates"]["fixtures"][0]["mandate"]["expiresAt"] == "2026-08-21T12:05:00.000Z"
    assert families["attribution"]["fixtures"][0]["input"]["reference"] is None


def test_a_new_keyring_is_private_and_overwrites_nothing(tmp_path, capsys):
    path = tmp_path / "keyring.json"
    assert dispatch(["fixtures", "ojcp", "--new-keyring", str(path)]) == 0
    written = path.read_text()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert dispatch(["fixtures", "ojcp", "--new-keyring", str(path)]) == 2
    assert path.read_text() == written
    assert dispatch(["fixtures", "ojcp", "--public-half", str(path)]) == 0
    assert '"d"' not in capsys.readouterr().out
