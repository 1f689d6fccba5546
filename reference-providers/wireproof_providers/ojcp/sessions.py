"""An application, from `begin_application` until it is decided."""

from dataclasses import dataclass, field

from wireproof_providers.ojcp.basis import Agent, Json
from wireproof_spec.ojcp.attribution import Attribution
from wireproof_spec.ojcp.vocabulary import OPEN_STATUSES


@dataclass
class Application:
    id: str
    token: str = field(repr=False)
    posting: Json
    path: Json
    agent: Agent | None
    attribution: Attribution
    updated_at: float
    expires_at: float
    status: str = "pending_submission"
    mandate_nonce: str | None = None
    steps: list[Json] = field(default_factory=list)
    verified_steps: set[str] = field(default_factory=set)
    polled_at: float | None = None
    uploads: int = 0

    @property
    def is_open(self) -> bool:
        return self.status in OPEN_STATUSES

    @property
    def pending_steps(self) -> list[Json]:
        return [step for step in self.steps if step["step_id"] not in self.verified_steps]
