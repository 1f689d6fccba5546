"""Recording who was shown a job, and crediting an application to them."""

import json
import secrets
from datetime import UTC, datetime, timedelta
from functools import cached_property

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from wireproof_providers.ojcp.basis import Agent, Basis, Json
from wireproof_spec.ojcp import attribution
from wireproof_spec.ojcp.attribution import Attribution, Caller, Evidence, Impression, Reference
from wireproof_spec.ojcp.encoding import from_base64url, to_base64url

WINDOW = timedelta(days=30)


class Crediting(Basis):
    @cached_property
    def impressions(self) -> dict[tuple[str, str], Impression]:
        """The last one for each agent and job, oldest first. They hold nothing about a candidate."""
        return {}

    @cached_property
    def _cipher(self) -> AESSIV:
        return AESSIV(AESSIV.generate_key(256))

    def now(self) -> datetime:
        return datetime.fromtimestamp(self.clock(), UTC)

    def show(self, job_id: str, agent: Agent | None) -> str:
        """Record an impression, and give its `attribution_ref`."""
        id, now = secrets.token_hex(4), self.now()
        while self.impressions and next(iter(self.impressions.values())).served_at < now - WINDOW:
            del self.impressions[next(iter(self.impressions))]
        if agent:
            self.impressions.pop((agent.id, job_id), None)
            self.impressions[agent.id, job_id] = Impression(
                id, attribution.Identity("verified_agent", agent.id), job_id, now
            )
        claims = json.dumps([id, job_id, agent and agent.id, int((now + WINDOW).timestamp())]).encode()
        return to_base64url(self._cipher.encrypt(claims, None))

    def read_reference(self, text: str) -> Reference | None:
        """None unless we issued it. A bad reference is never a reason to refuse."""
        try:
            id, job_id, agent_id, expires = json.loads(self._cipher.decrypt(from_base64url(text), None))
        except InvalidTag, ValueError:
            return None
        issued_to = Caller(agent_id).identity
        return Reference(
            intact=True,
            impression_id=id,
            ojcp_id=job_id,
            issued_to=issued_to,
            expires_at=datetime.fromtimestamp(expires, UTC),
        )

    def evidence(self, job_id: str, arguments: Json, agent: Agent | None) -> Evidence:
        own = self.impressions.get((agent.id, job_id)) if agent else None
        return Evidence(
            job_id=job_id,
            now=self.now(),
            window_days=WINDOW.days,
            caller=Caller(agent.id if agent else None),
            reference=self.read_reference(arguments.get("source_attribution", {}).get("attribution_ref", "")),
            impressions=(own,) if own else (),
        )

    def credit(self, evidence: Evidence) -> Attribution:
        return attribution.evaluate_attribution(evidence)
