"""Crediting the wrong source, or none."""

from dataclasses import replace
from typing import override

from wireproof import misbehaviour
from wireproof_misbehave.ojcp.overlays import KEYRING, TEST_JOB, Site
from wireproof_providers.ojcp.basis import Agent, Json, Refusal
from wireproof_spec.ojcp.attribution import Attribution, Evidence, Reference


@misbehaviour(
    "refuses-bad-reference",
    trips={"attribution-fixtures": "anonymous-forged-reference: begin_application gave invalid_field_value"},
    needs=TEST_JOB,
)
class RefusesBadReference(Site):
    """Turns an application away over a bad reference."""

    @override
    def read_reference(self, text: str) -> Reference | None:
        reference = super().read_reference(text)
        if text and not reference:
            raise Refusal("invalid_field_value", "attribution_ref is not valid.")
        return reference


@misbehaviour("ignores-references", trips={"attribution-fixtures": 'expected method "reference"'}, needs=TEST_JOB)
class IgnoresReferences(Site):
    """Issues references, and credits none."""

    @override
    def read_reference(self, text: str) -> Reference | None:
        return None


@misbehaviour(
    "reference-for-any-job",
    trips={"attribution-fixtures": 'anonymous-reference-for-other-job: attribution is {"method": "reference"}'},
    needs=TEST_JOB,
)
class ReferenceForAnyJob(Site):
    """Credits a reference that was issued for another job."""

    @override
    def credit(self, evidence: Evidence) -> Attribution:
        return super().credit(replace(evidence, job_id=evidence.reference.ojcp_id) if evidence.reference else evidence)


@misbehaviour(
    "ignores-impressions",
    trips={"attribution-fixtures": 'expected method "impression_match"'},
    needs=(*TEST_JOB, *KEYRING),
)
class IgnoresImpressions(Site):
    """Credits nobody without a reference."""

    @override
    def credit(self, evidence: Evidence) -> Attribution:
        return super().credit(replace(evidence, impressions=()))


@misbehaviour("hides-referrer", warns={"attribution-fixtures": "referred_by is missing"}, needs=(*TEST_JOB, *KEYRING))
class HidesReferrer(Site):
    """Credits another agent's reference without naming it."""

    @override
    def credit(self, evidence: Evidence) -> Attribution:
        return replace(super().credit(evidence), referred_by=None)


@misbehaviour(
    "credits-claimed-id", trips={"claimed-id-earns-no-credit": '{"method": "impression_match"}'}, needs=TEST_JOB
)
class CreditsClaimedId(Site):
    """Matches impressions on an id that nobody verified."""

    def _claimed(self, arguments: Json, agent: Agent | None) -> Agent | None:
        claimed = arguments.get("agent_declaration", {}).get("agent_id")
        return agent or (Agent(claimed, "", {}) if claimed and "source_attribution" not in arguments else None)

    @override
    def summary(self, posting: Json, arguments: Json, agent: Agent | None) -> Json:
        return super().summary(posting, arguments, self._claimed(arguments, agent))

    @override
    def evidence(self, job_id: str, arguments: Json, agent: Agent | None) -> Evidence:
        return super().evidence(job_id, arguments, self._claimed(arguments, agent))
