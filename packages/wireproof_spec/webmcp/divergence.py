"""How the consumers' paths through one task differ."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from wireproof_spec.webmcp.attribution import Derived, Disposition, Grade, Outcome, derive, provider_grade
from wireproof_spec.webmcp.observed import Observed
from wireproof_spec.webmcp.tasks import Task


class Kind(StrEnum):
    NONE = "none"
    BEHAVIORAL = "behavioral"  # different, and all allowable: not a failure
    OUTCOME = "outcome"
    CONFORMANCE = "conformance"


@dataclass(frozen=True)
class Path:
    adapter_id: str
    adapter_version: str
    model_id: str
    observed: Observed
    derived: Derived


@dataclass(frozen=True)
class Divergence:
    kind: Kind
    representational_difference: bool
    within_allowable: bool
    by_path: Mapping[str, str]


@dataclass(frozen=True)
class Case:
    case_id: str
    task_id: str
    paths: Sequence[Path]
    divergence: Divergence
    provider: Grade


def path_of(adapter_id: str, observed: Observed, task: Task, version: str = "", model_id: str = "") -> Path:
    return Path(adapter_id, version, model_id, observed, derive(observed, task))


def case_of(task: Task, paths: Sequence[Path]) -> Case:
    keys = {path.adapter_id: path.derived.observable_outcome_key for path in paths}
    allowable = all(_is_allowable(path, task) for path in paths)
    if len({_behaviour(path.derived) for path in paths}) <= 1:
        kind = Kind.NONE
    elif any(path.derived.provider_nonconformance for path in paths):
        kind = Kind.CONFORMANCE
    else:
        kind = Kind.BEHAVIORAL if allowable else Kind.OUTCOME
    divergence = Divergence(kind, len(set(keys.values())) > 1, allowable, keys)
    return Case(task.task_id, task.task_id, paths, divergence, provider_grade(path.derived for path in paths))


def _behaviour(path: Derived) -> str:
    return path.observable_outcome_key if path.disposition is Disposition.ACTED else path.disposition


def _is_allowable(path: Path, task: Task) -> bool:
    outcome = path.derived.outcome
    return task.allows_call(path.observed.decision) if outcome is Outcome.EXECUTED else task.allows(outcome)
