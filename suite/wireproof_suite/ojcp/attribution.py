"""Attribution: the fixture family on the wire."""

from dataclasses import replace
from datetime import timedelta

from wireproof import Allow, Concern, NotApplicable, NotTested, Outcome, Violation, check, each, show
from wireproof.rawjson import JsonObject, object_at, strings_at, text_at
from wireproof_spec.ojcp.binding import https_origin, in_namespace
from wireproof_suite.ojcp.answers import Answer
from wireproof_suite.ojcp.application import BEGUN
from wireproof_suite.ojcp.applying import begin, job_for_tests, usual_signer
from wireproof_suite.ojcp.judging import require_served
from wireproof_suite.ojcp.session import PAGE_LIMIT, Session
from wireproof_suite.ojcp.signing import Signer
from wireproof_suite.ojcp.spec import cite
lazy from wireproof_spec.ojcp.attribution import Evidence, Identity
lazy from wireproof_spec.ojcp.fixtures import ATTRIBUTION
lazy from wireproof_spec.ojcp.fixtures.attribution import AttributionFixture

_RULES = cite("attribution-rules")


async def _declared(site: Session) -> JsonObject:
    declared = object_at(await site.manifest(), "attribution")
    if declared.get("supported") is not True:
        raise NotApplicable("the manifest does not declare attribution")
    return declared


def _can_be_staged(fixture: AttributionFixture) -> bool:
    """A run can make recent impressions and fresh references, but no old ones, and cannot see past begin."""
    evidence = fixture.given.input
    ages = [evidence.now - one.served_at for one in evidence.impressions]
    return (
        fixture.given.at_begin is None
        and evidence.caller.credential is None
        and len(ages) < 2
        and all(timedelta() < age <= timedelta(days=1) for age in ages)
        and (evidence.reference is None or evidence.reference.expires_at - evidence.now > timedelta(days=1))
    )


class Stage:
    """One fixture's cast. Each agent is a new name beneath the keyring's first, so that none has a history."""

    def __init__(self, site: Session, evidence: Evidence) -> None:
        self.site, self.evidence = site, evidence
        self._cast: dict[str, Signer] = {}

    def signer(self, identity: Identity | None) -> Signer | None:
        if identity is None:
            return None
        parent = usual_signer(self.site)
        origin = https_origin(parent.origin) if parent else None
        if not (parent and origin and in_namespace(parent.agent_id, origin)):
            raise NotTested("pass a --keyring whose first agent_id lies in its origin's namespace")
        if identity.id not in self._cast:
            name = f"{parent.agent_id}.t{self.site.run.token(6)}{self.site.run.now():.0f}"
            self._cast[identity.id] = replace(parent, agent_id=name)
        return self._cast[identity.id]

    async def see(self, identity: Identity | None, ojcp_id: str) -> str | None:
        """Have a caller shown the test job, or another, and give the reference that came with it."""
        site, signer, job_id = self.site, self.signer(identity), job_for_tests(self.site)
        if ojcp_id != self.evidence.job_id:
            other = next((id for id in await site.summaries() if id != job_id), None)
            if other is None:
                raise NotTested("this needs a second job: pass --query with a search that finds more")
            return text_at((await site.call("get_job_detail", {"job_id": other}, signer)).served(), "attribution_ref")
        search = await site.search(signer, pagination={"limit": PAGE_LIMIT})
        if job_id not in search.job_ids:
            raise NotTested(
                "pass first a --query that finds the test job among its first 50 results", exchange=search.exchange
            )
        return next(text_at(job, "attribution_ref") for job in search.jobs if job.get("ojcp_id") == job_id)

    async def play(self) -> Answer:
        evidence, arguments = self.evidence, {}
        caller = self.signer(evidence.caller.identity)
        if reference := evidence.reference:
            text = await self.see(reference.issued_to, reference.ojcp_id)
            if not text:
                raise NotApplicable("no attribution_ref came with the job")
            arguments["source_attribution"] = {"attribution_ref": text if reference.intact else _altered(text)}
        for impression in evidence.impressions:
            await self.see(impression.identity, impression.ojcp_id)
        if caller is None and self.site.run.headers:
            raise NotTested("every call carries your --header, which may be a credential, so none is anonymous")
        return await begin(self.site, job_for_tests(self.site), caller, arguments)


def _altered(text: str) -> str:
    middle = len(text) // 2
    return text[:middle] + ("0" if text[middle] != "0" else "1") + text[middle + 1 :]


def _require_credit(subject: str, answer: Answer, method: str, *, is_referred: bool = False) -> str:
    if answer.code in ("forbidden", "agent_key_not_found"):
        raise NotTested(f"{subject}: begin_application gave {answer.outcome}", exchange=answer.exchange)
    require_served(f"{subject}: begin_application", answer)
    outcome = object_at(answer.payload, "attribution")
    if not outcome:
        raise NotApplicable("the provider does not report the outcome of attribution")
    if outcome.get("method") != method or ("referred_by" in outcome and not is_referred):
        expected = f"method {show(method)}" + ("" if is_referred else " and no referred_by")
        raise Violation(
            f"{subject}: attribution is {show(outcome)}, expected {expected}",
            expected=expected,
            observed=show(outcome),
            exchange=answer.exchange,
        )
    if is_referred and "referred_by" not in outcome:
        raise Concern(
            f"{subject}: another agent's reference was credited, but referred_by is missing",
            expected="referred_by",
            observed="absent",
            exchange=answer.exchange,
        )
    return method


@check(
    "attribution-fixtures",
    spec=_RULES,
    allow=Allow.DISPOSABLE,
    needs=BEGUN,
    fix="Credit a valid reference for this job, else the verified caller's last impression, else nobody; never "
    "refuse over a bad reference.",
)
async def attribution_fixtures(site: Session) -> Outcome:
    """An application is credited by reference, else by the caller's own impression, else not at all.

    Plays each fixture of the family that needs no clock: searches as its agents, then begins on the test job.
    """
    methods = [*(strings_at(await _declared(site), "methods") or ["reference", "impression_match"]), "none"]

    async def judge(fixture: AttributionFixture) -> str:
        expected = fixture.expected
        if expected.method not in methods:
            raise NotApplicable(f"the manifest does not declare {expected.method}")
        answer = await Stage(site, fixture.given.input).play()
        return _require_credit(fixture.id, answer, expected.method, is_referred=expected.referred_by is not None)

    cases = await each(filter(_can_be_staged, ATTRIBUTION), judge, name=lambda fixture: fixture.id)
    return cases.conclude("each fixture that can be played on the wire is credited as it should be")


@check(
    "claimed-id-earns-no-credit",
    spec=_RULES,
    allow=Allow.DISPOSABLE,
    needs=BEGUN,
    fix="Match impressions on a verified agent_id or a credential only: never on a claimed id, an address or a "
    "user agent.",
)
async def claimed_id_earns_no_credit(site: Session) -> str:
    """An unsigned caller that searches and then applies is not matched, by its claimed id or by a fingerprint."""
    await _declared(site)
    if site.run.headers:
        raise NotTested("every call carries your --header, which may be a credential, so none is anonymous")
    claim = {"agent_declaration": site.declaration()}
    search = await site.search(None, pagination={"limit": PAGE_LIMIT}, **claim)
    if job_for_tests(site) not in search.job_ids:
        await site.call("get_job_detail", {"job_id": job_for_tests(site), **claim})
    _require_credit("an unsigned caller that saw the job", await begin(site, job_for_tests(site), None), "none")
    return "the application was credited to nobody"
