"""Identity verification: the steps that begin returns, and the proofs that submit must examine."""

import hashlib
from typing import Any
from urllib.parse import urlsplit

from wireproof import Allow, Cases, NotApplicable, NotTested, Outcome, Violation, check, each, gather, probe, show
from wireproof.rawjson import JsonObject, list_at, object_at, objects_at
from wireproof_spec.ojcp import documents
from wireproof_spec.ojcp.encoding import timestamp
from wireproof_spec.schema import ANY, OBJECT, Shape, array, record
from wireproof_suite.ojcp.answers import Answer
from wireproof_suite.ojcp.application import BEGUN
from wireproof_suite.ojcp.applying import Application, application_from, first_begin, new_application, usual_signer
from wireproof_suite.ojcp.judging import require_shape
from wireproof_suite.ojcp.manifest import require_https
from wireproof_suite.ojcp.session import Session
from wireproof_suite.ojcp.signing import Key
from wireproof_suite.ojcp.spec import cite

_PENDING = Shape(
    record({"verification_steps": array(documents.VERIFICATION_STEP, minItems=1), "verification_deadline": ANY})
)
_PROGRESS = Shape(record({"verification_status": OBJECT}))
_WELL_FORMED = ("verification-steps-complete",)
_PROOFS = {
    "missing_proof": "no proof",
    "invalid_structure": "a proof_token that is no JWS",
    "key_resolution_failed": "a proof under an unknown kid",
    "invalid_signature": "a proof that has another's signature",
    "issuer_mismatch": "a proof whose iss is a stranger",
    "audience_mismatch": "a proof whose aud is a stranger",
    "expired_proof": "a proof that expired an hour ago",
    "nonce_mismatch": "a proof whose nonce is not the application_id",
    "type_mismatch": "a proof of another verification_type",
}
_SUBJECT = hashlib.sha256(b"wireproof").hexdigest()


@probe
async def pending(site: Session) -> list[Application]:
    """An application for each test job that needs verification."""
    others = await gather(*(new_application(site, id) for id in site.options.test_job[1:]))
    opened = [application_from(site, await first_begin(site)), *others]
    if found := [one for one in opened if one.opened.get("status") == "pending_verification"]:
        return found
    if not list_at(await site.manifest(), "supported_verifiers"):
        raise NotApplicable("the manifest names no identity verifier")
    raise NotTested("pass a further --test-job that needs identity verification")


async def _step_delivered(site: Session, delivery: str) -> tuple[str, JsonObject]:
    """A job, and a required step of it whose proof travels in the given way."""
    for application in await pending(site):
        for step in objects_at(application.opened, "verification_steps"):
            if step.get("proof_delivery", "agent_submitted") == delivery and step.get("required") is not False:
                return application.job_id, step
    raise NotTested(f"pass a further --test-job that has a step of {delivery} delivery, if there is one")


def _like(step: JsonObject, application: Application) -> JsonObject:
    """The same step in another application, where it may have another id."""
    steps = objects_at(application.opened, "verification_steps")
    return next((one for one in steps if all(one.get(name) == step[name] for name in ("type", "verifier_id"))), step)


async def make_proof(application: Application, step: JsonObject, **changes: Any) -> JsonObject:
    """A proof from the keyring's verifier. `changes` are to its claims, and `kid` to its header."""
    site = application.site
    verifier, now = object_at(site.options.keyring, "verifier"), int(site.run.now())
    header = {"kid": changes.pop("kid")} if "kid" in changes else {}
    audience = urlsplit(site.run.url).hostname
    usual = {"iss": step.get("verifier_id"), "aud": audience, "sub": _SUBJECT, "iat": now - 5, "exp": now + 600}
    claims: JsonObject = usual | {"nonce": application.id} | changes
    return {
        "step_id": step.get("step_id"),
        "verifier_id": step.get("verifier_id"),
        "verification_type": step.get("type"),
        "proof_token": Key(verifier["key"]).token(claims, **header) if verifier else "",
        "subject_hash": _SUBJECT,
        "issued_at": timestamp(claims["iat"]),
        "expires_at": timestamp(claims["exp"]),
    }


def _errors_of(answer: Answer, step: JsonObject) -> list[Any]:
    errors = objects_at(answer.payload, "verification_errors")
    return [one["error"] for one in errors if "error" in one and one.get("step_id") in (None, step.get("step_id"))]


@check(
    "verification-steps-complete",
    spec=cite("identity-async-deadline"),
    allow=Allow.DISPOSABLE,
    needs=BEGUN,
    fix="With pending_verification, send valid steps with https URLs and a verification_deadline; report "
    "verification_status when polled.",
)
async def verification_steps_complete(site: Session) -> Outcome:
    """An application that awaits verification has its steps, their https URLs, a deadline, and progress to poll."""
    cases = Cases()
    for application in await pending(site):
        subject, exchange = f"the pending application for {show(application.job_id)}", application.answer.exchange
        with cases.of(application.job_id):
            require_shape(subject, _PENDING, application.opened, exchange)
            for step in application.opened["verification_steps"]:
                require_https(site, f"a verification_url of {subject}", step["verification_url"], exchange)
            status = await (await new_application(site, application.job_id)).status()
            require_shape(f"the status of {subject}", _PROGRESS, status.served(), status.exchange)
    return cases.conclude("each has steps, a deadline and a verification_status")


@check(
    "proofs-validated",
    spec=cite("identity-claim-validation"),
    allow=Allow.DISPOSABLE,
    needs=_WELL_FORMED,
    fix="Take each proof through the eight validation steps, and report the first that fails.",
)
async def proofs_validated(site: Session) -> Outcome:
    """A missing or faulty proof draws verification_failed, with the code of its fault.

    Sends no proof, and a junk one. With the step's verifier in --keyring, sends a good one and one for each fault.
    """
    job_id, model = await _step_delivered(site, "agent_submitted")
    past = int(site.run.now()) - 3600
    faults: dict[str, JsonObject] = {
        "key_resolution_failed": {"kid": "wireproof-unknown"},
        "invalid_signature": {},
        "issuer_mismatch": {"iss": "stranger.wireproof.test"},
        "audience_mismatch": {"aud": "stranger.wireproof.test"},
        "expired_proof": {"iat": past - 600, "exp": past},
        "nonce_mismatch": {"nonce": site.unknown_id()},
        "type_mismatch": {},
    }

    async def attempt(fault: str | None) -> tuple[Answer, list[Any]]:
        application = await new_application(site, job_id)
        step = _like(model, application)
        proof = await make_proof(application, step, **faults.get(fault or "", {}))
        other = await make_proof(application, step, nonce="other") if fault == "invalid_signature" else proof
        proof |= {
            "invalid_structure": {"proof_token": "wireproof-not-a-token"},
            "invalid_signature": {
                "proof_token": f"{proof['proof_token'].rpartition('.')[0]}.{other['proof_token'].rpartition('.')[2]}"
            },
            "type_mismatch": {"verification_type": "address" if step.get("type") != "address" else "identity"},
        }.get(fault or "", {})
        answer = await application.submit(
            usual_signer(site), {} if fault == "missing_proof" else {"verification_proofs": [proof]}
        )
        return answer, _errors_of(answer, step)

    async def judge(fault: str) -> str:
        answer, errors = await attempt(fault)
        status = answer.served().get("status")
        if status == "validation_failed":
            raise NotTested("the answers were refused before the proof was read: pass --submission")
        if status != "verification_failed" or fault not in errors:
            seen = f"status {show(status)} and verification_errors {show(errors)}"
            raise Violation(
                f"submit_application with {_PROOFS[fault]} gave {seen}, expected verification_failed with {fault}",
                expected=f"verification_failed with {fault}",
                observed=seen,
                exchange=answer.exchange,
            )
        return fault

    obstacle = None
    if object_at(site.options.keyring, "verifier").get("verifier_id") != model["verifier_id"]:
        obstacle = f"pass a --keyring whose verifier is {show(model['verifier_id'])} to try signed proofs"
    elif errors := (await attempt(None))[1]:
        obstacle = f"a good proof drew {show(errors)}: have the provider accept the keyring's verifier"
    cases = await each(["missing_proof", "invalid_structure", *(() if obstacle else faults)], judge)
    if obstacle:
        cases.add("signed proofs", NotTested(obstacle))
    return cases.conclude("a good proof is taken, and each fault draws its own code")


@check(
    "managed-steps-need-no-proof",
    spec=cite("identity-flow-provider"),
    allow=Allow.DISPOSABLE,
    needs=_WELL_FORMED,
    fix="Never answer missing_proof for a step whose proof comes to you from the verifier.",
)
async def managed_steps_need_no_proof(site: Session) -> str:
    """A provider-managed step never draws missing_proof, since the agent never holds its proof."""
    job_id, model = await _step_delivered(site, "provider_managed")
    application = await new_application(site, job_id)
    step, answer = _like(model, application), await application.submit(usual_signer(site))
    errors = objects_at(answer.payload, "verification_errors")
    if any(one.get("error") == "missing_proof" and one.get("step_id") == step.get("step_id") for one in errors):
        raise Violation(
            f"the provider-managed step {show(step.get('step_id'))} drew missing_proof, though no agent holds "
            "its proof",
            expected="no missing_proof",
            observed="missing_proof",
            exchange=answer.exchange,
        )
    return f"a submission without proofs gave {answer.payload.get('status') or answer.outcome}, with no missing_proof"
