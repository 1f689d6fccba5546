"""Turning a mandate fixture into a real submission, with an SD-JWT mandate that has the fixture's fault."""

from dataclasses import asdict, dataclass, field, replace

from wireproof import NotApplicable, NotTested
from wireproof.rawjson import JsonObject, object_at, text_at
from wireproof_spec.ojcp.encoding import candidate_data_digest, digest, sha256_base64url
from wireproof_spec.ojcp.vocabulary import VERSION
from wireproof_suite.ojcp.answers import Answer
from wireproof_suite.ojcp.applying import Application
from wireproof_suite.ojcp.session import Session
from wireproof_suite.ojcp.signing import Key, Signer, stranger_key
from wireproof_suite.ojcp.verification import make_proof
lazy from wireproof_spec.ojcp.mandates import MandateCase

_STRANGER = "https://stranger.wireproof.test"
_HALF_LIFE = 300


@dataclass(frozen=True)
class Presentation:
    """How a submission departs from one with a good mandate. A statement member that is None is left out."""

    is_absent: bool = False
    with_proof: bool = False
    issuer: tuple[str, Key] | None = None
    claims: JsonObject = field(default_factory=dict)
    statement: JsonObject = field(default_factory=dict)
    audience_suffix: str = ""
    shift: int = 0


def issuer_of(site: Session) -> JsonObject:
    if not (issuer := object_at(site.options.keyring, "mandate_issuer")):
        raise NotTested("pass a --keyring with a mandate_issuer that the provider admits")
    return issuer


def staged(site: Session, case: MandateCase, signer: Signer, *, used_jti: str, several_employers: bool) -> Presentation:
    """The wire cannot meet an instant, so a time that is out is put well out."""
    request, mandate = case.request, case.mandate
    shown = Presentation(is_absent=mandate is None, with_proof=request.candidate_identity_proof_valid)
    if mandate is None:
        return shown
    if mandate.issuer_kind == "platform":
        shown = replace(shown, issuer=(signer.origin, signer.key))
    elif mandate.issuer_key not in case.admitted_user_issuer_keys:
        shown = replace(shown, issuer=(_STRANGER, stranger_key(site.run)))
    if mandate.agent_key != request.agent_key:
        shown.claims["cnf"] = {"jkt": stranger_key(site.run).thumbprint}
    if mandate.audience != request.action.resource_server:
        extends = mandate.audience.startswith(request.action.resource_server)
        shown = replace(shown, audience_suffix=".test") if extends else replace(shown, claims={"aud": _STRANGER})
    if mandate.consumed:
        shown.claims["jti"] = used_jti
    if mandate.status == "revoked":
        shown.claims["jti"] = text_at(issuer_of(site), "revoked_jti")
        if shown.claims["jti"] is None:
            raise NotTested("give the keyring's mandate_issuer a revoked_jti that the provider has revoked")
    for name, value in asdict(mandate.action).items():
        if value == getattr(request.action, name):
            continue
        if name != "employer_id":
            shown.statement[name] = {"resource_server": _STRANGER, "candidate_data_digest": digest({})}.get(
                name, site.unknown_id()
            )
        elif several_employers:
            shown.statement["employer"] = value and {"ojcp_employer_id": "wireproof-stranger"}
        else:
            raise NotApplicable("the results show one employer, so a mandate need not name it")
    shift = (mandate.not_before > case.now) - (mandate.expires_at < case.now)
    return replace(shown, shift=shift * 4 * _HALF_LIFE)


async def present(
    application: Application, signer: Signer, shown: Presentation, employer_id: str | None, *, sign: bool = True
) -> Answer:
    site = application.site
    arguments: JsonObject = {"agent_declaration": site.declaration(signer.agent_id, applying=True)}
    if not shown.is_absent:
        mandate = await _mandate(application, signer, shown, employer_id)
        site.run.secrets.add(mandate)
        arguments["agent_declaration"]["user_mandate"] = mandate
    if shown.with_proof:
        if not (verifier_id := text_at(site.options.keyring, "verifier", "verifier_id")):
            raise NotTested("pass a --keyring with a verifier that the provider accepts")
        step = {"step_id": "identity", "verifier_id": verifier_id, "type": "identity"}
        arguments["verification_proofs"] = [await make_proof(application, step)]
    return await application.submit(signer if sign else None, arguments)


async def _mandate(application: Application, signer: Signer, shown: Presentation, employer_id: str | None) -> str:
    site, server = application.site, await application.server_origin()
    nonce, now = text_at(application.opened, "mandate_nonce"), int(site.run.now())
    usual = {
        "resource_server": server,
        "employer": employer_id and {"ojcp_employer_id": employer_id},
        "tool": "submit_application",
        "job_id": application.job_id,
        "application_id": application.id,
        "agent_id": signer.agent_id,
        "agent_key_thumbprint": signer.key.thumbprint,
        "candidate_data_digest": _digest_of(application),
        "mandate_nonce": nonce,
    }
    statement = {name: value for name, value in (usual | shown.statement).items() if value is not None}
    name, key = shown.issuer or (issuer_of(site)["iss"], Key(issuer_of(site)["key"]))
    begins = now + shown.shift - _HALF_LIFE
    claims = {
        "iss": name,
        "vct": "urn:example:ojcp-user-mandate",
        "aud": server + shown.audience_suffix,
        "iat": begins,
        "nbf": begins,
        "exp": begins + 2 * _HALF_LIFE,
        "jti": f"wireproof-{site.run.token()}-{now}",
        "cnf": {"jkt": signer.key.thumbprint},
        "ojcp_version": VERSION,
        "ojcp_action": statement,
    }
    credential = key.token(claims | shown.claims, typ="dc+sd-jwt") + "~"
    holder_proof = {"aud": server, "nonce": nonce, "iat": now, "sd_hash": sha256_base64url(credential.encode())}
    return credential + signer.key.token(holder_proof, typ="kb+jwt")


def _digest_of(application: Application) -> str:
    try:
        return candidate_data_digest(application.submission())
    except ValueError as error:
        raise NotTested(f"the submission has no RFC 8785 form: {error}") from None
