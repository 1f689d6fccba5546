"""Agent identity: signed requests (RFC 9421), and binding an agent_id to its signer."""

from collections.abc import Sequence
from dataclasses import replace

import anyio
from anyio.abc import SocketAttribute, SocketStream

from wireproof import Allow, Level, NotApplicable, NotTested, Outcome, Violation, check, count, each, show
from wireproof.rawjson import object_at, strings_at, text_at
from wireproof.wire.origins import is_loopback
from wireproof_spec.ojcp.vocabulary import AGENT_ERRORS, ERROR_CODES, PERSONAL_SCOPES, VERSION
from wireproof_suite.ojcp.answers import Answer
from wireproof_suite.ojcp.applying import begin, job_for_tests, new_application
from wireproof_suite.ojcp.candidates import candidate, personal_search
from wireproof_suite.ojcp.judging import require_refusal, require_served
from wireproof_suite.ojcp.session import Session
from wireproof_suite.ojcp.signing import COVERED, Signer, stranger_key
from wireproof_suite.ojcp.spec import cite
lazy from wireproof_spec.ojcp.keyring import staged_bindings

SIGNS = ("signature-accepted",)

_VERIFICATION, _POLICY = cite("agent-verification"), cite("agent-manifest-policy")
_TOOL_CONTEXTS = ("begin_application", "submit_application")
_NOT_ABOUT_IDENTITY = [code for code in ERROR_CODES if code not in AGENT_ERRORS]


async def signatures_declared(site: Session) -> None:
    declared = object_at(await site.manifest(), "auth", "agent_signatures")
    if declared.get("supported") is not True and not strings_at(declared, "required_for"):
        raise NotApplicable("the manifest does not declare agent signatures")


async def first_signer(site: Session) -> Signer:
    await signatures_declared(site)
    if not site.signers:
        raise NotTested("pass --keyring with a key whose directory the provider can reach")
    return site.signers[0]


async def _call_in(site: Session, context: str, signer: Signer | None) -> Answer:
    if context in PERSONAL_SCOPES:
        return await site.search(signer, candidate_context=candidate(context))
    site.run.require(Allow.DISPOSABLE)
    if context == "begin_application":
        return await begin(site, job_for_tests(site), signer)
    return await (await new_application(site)).submit(signer)


async def _guarded_call(site: Session, signer: Signer) -> Answer:
    """A call that needs a verified identity: elsewhere a bad signature may lawfully count as none."""
    listed = await site.signature_contexts()
    context = next((one for one in (*PERSONAL_SCOPES, *_TOOL_CONTEXTS) if one in listed), None)
    if context is None:
        raise NotTested("required_for lists no scope or tool, so no call is bound to refuse a bad signature")
    return await _call_in(site, context, signer)


@check(
    "unsigned-search-open",
    spec=_POLICY,
    level=Level.SHOULD,
    fix="Serve the public jobs to an unsigned search at the fit_scoring scope and below.",
)
async def unsigned_search_open(site: Session) -> str:
    """An anonymous search needs no signature."""
    answer = await site.first_search()
    if not answer.is_refusal:
        answer = await personal_search(site)
    if answer.code in AGENT_ERRORS:
        raise Violation(
            f"an unsigned search gave {answer.outcome}, expected the public jobs",
            expected="the public jobs",
            observed=answer.outcome,
            exchange=answer.exchange,
        )
    answer.served()
    return "unsigned searches are served"


@check(
    "required-signatures-enforced",
    spec=_POLICY,
    fix="Answer agent_signature_missing in every context that required_for lists.",
)
async def required_signatures_enforced(site: Session) -> Outcome:
    """An unsigned call in a context that required_for lists is refused.

    The two scopes are tried with a search that holds no personal data; the two tools need --allow disposable.
    """
    contexts = [one for one in (*PERSONAL_SCOPES, *_TOOL_CONTEXTS) if one in await site.signature_contexts()]
    if not contexts:
        raise NotApplicable("required_for lists no scope or tool")

    async def judge(context: str) -> str:
        answer = await _call_in(site, context, None)
        return require_refusal(
            f"an unsigned call in the context {context}", answer, ["agent_signature_missing"], gates=_NOT_ABOUT_IDENTITY
        )

    return (await each(contexts, judge)).conclude(f"unsigned calls are refused in {', '.join(contexts)}")


@check(
    "signature-accepted",
    spec=cite("agent-signing-profile"),
    fix="Verify RFC 9421 signatures over the request as the agent sent it, with or without @target-uri.",
)
async def signature_accepted(site: Session) -> Outcome:
    """A rightly signed request is served, whether it covers authority, path and query, or @target-uri."""
    signer = await first_signer(site)
    algorithms = strings_at(await site.manifest(), "auth", "agent_signatures", "algorithms")
    if algorithms and signer.key.algorithm not in algorithms:
        raise NotTested(
            f"the keyring's first key is for {signer.key.algorithm}, but the provider takes {show(algorithms)}"
        )
    forms = {
        "the usual components": signer,
        "@target-uri": replace(signer, covered=("@method", "@target-uri", *COVERED[-2:])),
    }

    async def judge(form: str) -> str:
        answer = await site.search(forms[form])
        if answer.code in ("agent_key_not_found", "agent_identity_mismatch", "agent_id_malformed", "forbidden"):
            raise NotTested(
                f"a signed search gave {answer.outcome}: publish the keyring's public half where the provider "
                "can load it"
            )
        require_served(f"a search signed over {form}", answer)
        return "served"

    return (await each(forms, judge)).conclude(f"searches signed as {show(signer.agent_id)} are served")


@check(
    "signature-faults-refused",
    spec=_VERIFICATION,
    needs=(*SIGNS, "required-signatures-enforced"),
    fix="Take every signed request through the verification steps in order, and answer with the code of the step "
    "that fails.",
)
async def signature_faults_refused(site: Session) -> Outcome:
    """Each fault in a signature draws its own code.

    Sends one fault at a time, in a context that needs a signature.
    """
    good = await first_signer(site)
    once = replace(good, parameters={"nonce": f"{site.run.token()}{site.run.now():.6f}"})
    other_algorithm = "ed25519" if good.key.algorithm != "ed25519" else "ecdsa-p256-sha256"
    expired = ["agent_signature_expired"]
    faults: dict[str, tuple[Signer, Sequence[str]]] = {
        "an unknown key": (replace(good, key=stranger_key(site.run)), ["agent_key_not_found"]),
        "a corrupt signature": (replace(good, corrupt=True), ["agent_signature_invalid"]),
        "an alg that is not its key's": (
            replace(good, parameters={"alg": other_algorithm}),
            ["agent_algorithm_unsupported"],
        ),
        "the digest of another body": (replace(good, digest_of=b"{}"), ["agent_digest_mismatch"]),
        "an expired signature": (replace(good, valid_from=-900), expired),
        "a signature from the future": (replace(good, valid_from=3600), expired),
        "a window of 301 s": (replace(good, valid_for=301), expired),
        "a used nonce": (once, ["agent_nonce_replayed"]),
        "@query uncovered": (replace(good, covered=tuple(one for one in COVERED if one != "@query")), AGENT_ERRORS),
        "the digest uncovered": (
            replace(good, covered=tuple(one for one in COVERED if one != "content-digest")),
            AGENT_ERRORS,
        ),
        "no nonce": (replace(good, parameters={"nonce": None}), AGENT_ERRORS),
        "another tag": (replace(good, parameters={"tag": "other"}), AGENT_ERRORS),
    }
    (await _guarded_call(site, once)).served()

    async def judge(fault: str) -> str:
        signer, codes = faults[fault]
        return require_refusal(f"a request with {fault}", await _guarded_call(site, signer), codes, gates=())

    return (await each(faults, judge)).conclude(f"{count(len(faults), 'fault')}, each refused with its code")


@check(
    "agent-binding-fixtures",
    spec=cite("agent-identity-binding"),
    needs=(*SIGNS, "required-signatures-enforced"),
    fix="Bind by namespace, else by the agent's own identity document; try your evaluator on "
    "wireproof_spec.ojcp.fixtures.",
)
async def agent_binding_fixtures(site: Session) -> Outcome:
    """An agent_id binds only if it is well formed, and its signer's host or its own document vouches for it.

    Signs as each fixture of the binding family, beneath the keyring's binding_zone.
    """
    good, zone = await first_signer(site), text_at(site.options.keyring, "binding_zone")
    claims: dict[str, tuple[Signer, str | None]] = {
        "a stranger's id": (replace(good, agent_id="test.wireproof-stranger.agent"), "agent_identity_mismatch")
    }
    has_grammar = (await site.manifest()).get("ojcp_version") == VERSION  # 0.2 bound by registrable domain
    if has_grammar:
        claims["its own id in capitals"] = (replace(good, agent_id=good.agent_id.upper()), "agent_id_malformed")
    for fixture in staged_bindings(zone) if zone and has_grammar else ():
        signer = replace(good, agent_id=fixture.given.agent_id, origin=fixture.given.signature_agent_origin)
        claims[fixture.id] = (signer, fixture.expected.failure)

    async def judge(name: str) -> str:
        signer, failure = claims[name]
        answer, subject = await _guarded_call(site, signer), f"{name}: {show(signer.agent_id, 70)} from {signer.origin}"
        if answer.code == "agent_key_not_found":
            raise NotTested(
                f"the provider cannot load the key directory of {signer.origin}: hand it the keyring's public half"
            )
        if failure:
            return require_refusal(subject, answer, [failure], gates=())
        if answer.code in AGENT_ERRORS:
            require_served(subject, answer)
        return "bound"

    cases = await each(claims, judge)
    if has_grammar and not zone:
        cases.add("the family", NotTested("give the keyring a binding_zone to run the whole family"))
    return cases.conclude(f"{count(len(claims), 'claim')}, each bound or refused as it should be")


@check(
    "keys-not-loaded-from-loopback",
    spec=cite("agent-key-discovery"),
    replayable=False,
    fix="Resolve the Signature-Agent host, and refuse loopback, private and link-local addresses before you connect.",
)
async def keys_not_loaded_from_loopback(site: Session) -> str:
    """A Signature-Agent header cannot make the provider connect to an internal address.

    Names a loopback port on which Wireproof itself listens, so it is tried only on a provider on this machine,
    and with --allow disposable.
    """
    await signatures_declared(site)
    site.run.require(Allow.DISPOSABLE)
    if not is_loopback(await site.endpoint()):
        raise NotTested("this needs the provider on this machine, so that its loopback is ours")
    visits = []

    async def note(visitor: SocketStream) -> None:
        visits.append(visitor)
        await visitor.aclose()

    await site.sample()
    async with await anyio.create_tcp_listener(local_host="127.0.0.1") as listener, anyio.create_task_group() as group:
        group.start_soon(listener.serve, note)
        origin = f"https://127.0.0.1:{listener.extra(SocketAttribute.local_port)}"
        answer = await site.search(Signer("test.wireproof.agent", origin, stranger_key(site.run)))
        group.cancel_scope.cancel()
    if visits:
        raise Violation(
            f"Signature-Agent {origin} made the provider connect to that loopback port",
            expected="no connection",
            observed="a connection",
            exchange=answer.exchange,
        )
    return f"naming a loopback signer drew {answer.outcome}, and no connection"
