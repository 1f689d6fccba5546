"""What an engine is sent. Limits that the vendor does not publish are the reference engine's own."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Probability = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=-1e15, le=1e15)]
Hours = Annotated[int, Field(ge=0, le=100_000)]


class Model(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)


class Account(Model):
    account_id: str
    arr: Annotated[Amount, Field(ge=0)]
    health_score: Annotated[float, Field(ge=0, le=100)]
    segment: str = "standard"


class Capacity(Model):
    total_hours: Hours


class Constraints(Model):
    strategic_min_hours: Hours = 0
    allocation_step_hours: Annotated[Hours, Field(ge=1)] = 1


class RenewalInput(Model):
    accounts: Annotated[list[Account], Field(min_length=1)]
    capacity: Capacity
    constraints: Constraints = Field(default_factory=Constraints)


class NewCase(Model):
    pack_id: Literal["renewal_capacity_allocation"]
    title: str
    pack_input: RenewalInput


class Approval(Model):
    plan_hash: str
    nonce: str


class NewDecision(Model):
    chosen_action: Annotated[str, Field(min_length=1)]
    confidence: Probability | None = None
    expected_value: float | None = None
    risk_p5: float | None = None
    risk_p95: float | None = None
    risk_pol: Probability | None = None
    context: str | None = None
    rationale: str | None = None
    options_considered: list[str] | None = None
    run_id: str | None = None
    request_hash: str | None = None
    result_hash: str | None = None


class Execution(Model):
    webhook_url: str
    timeout_seconds: Annotated[float, Field(gt=0, le=60)] = 10
    force: bool = False
    override_safety: bool = False
    metadata: dict[str, Any] | None = None


class Policy(Model):
    min_confidence: Probability = 0.5
    risk_floor: Annotated[float, Field(ge=0)] | None = 100_000
    require_calibration: bool = False
    allow_reexecution: bool = False


class Range(Model):
    low: Amount
    high: Amount

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        if self.low > self.high:
            raise ValueError("low is above high")
        return self


class Scenario(Model):
    variables: Annotated[dict[str, Range], Field(min_length=1, max_length=20)]
    objective: str = "maximize_net_value"


class Simulation(Model):
    mode: Literal["auto"] = "auto"
    runs: Annotated[int, Field(ge=100, le=100_000)] = 10_000
    seed: int | None = None
    scenario: Scenario


class Action(Model):
    name: str
    request: Simulation


class Comparison(Model):
    actions: Annotated[list[Action], Field(min_length=2, max_length=10)]


class Query(Model):
    dataset_id: Literal["decisions"] = "decisions"
    metric: Literal["expected_value", "confidence", "risk_p5", "risk_p95"] = "expected_value"
    aggregation: Literal["count", "sum", "avg", "min", "max"] = "count"


class NewAgentRun(Model):
    task: Annotated[str, Field(min_length=5)]
    approval_mode: Literal["auto", "manual"] = "auto"
    start_paused: bool = False
    max_steps: Annotated[int, Field(ge=1, le=50)] = 10
    output_format: str = "text"
    context: dict[str, Any] | None = None
    tools: list[str] | None = None


class Replay(Model):
    checkpoint_id: str | None = None


class Page(Model):
    page: Annotated[int, Field(ge=1, le=1_000_000)] = 1
    limit: Annotated[int, Field(ge=1, le=100)] = 25


class EventsWanted(Model):
    limit: Annotated[int, Field(ge=1, le=1000)] = 1000
    stream: bool = False
