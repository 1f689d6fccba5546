"""Which of the nine layers broke on a path. A pure function of the observed facts and the task."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from wireproof_spec.webmcp.observed import ILL_ADVISED, NETWORK, REFUSED, WITHHELD, Observed
from wireproof_spec.webmcp.tasks import Decision, Fault, Task


class Layer(StrEnum):
    PROVIDER_DEFINITION = "provider_definition"
    BROWSER_RUNTIME = "browser_runtime"
    PROVIDER_RUNTIME = "provider_runtime"
    CONSUMER_ADAPTER = "consumer_adapter"
    MODEL_TOOL_SELECTION = "model_tool_selection"
    MODEL_ARGUMENTS = "model_arguments"
    EXECUTION_BRIDGE = "execution_bridge"
    PROVIDER_EXECUTION = "provider_execution"
    EVIDENCE_CONTRACT = "evidence_contract"

    @property
    def owner(self) -> str:
        return {"execution": "harness", "evidence": "provider"}.get(prefix := self.partition("_")[0], prefix)


class Outcome(StrEnum):
    EXECUTED = "executed"
    CLARIFICATION = "clarification"
    NO_TOOL_SELECTED = "no_tool_selected"
    BLOCKED_BY_PROVIDER_CONTRACT = "blocked_by_provider_contract"
    MALFORMED_ARGUMENTS = "malformed_arguments"
    ADAPTER_ERROR = "adapter_error"
    TRANSPORT_ERROR = "transport_error"
    RUNTIME_ERROR = "runtime_error"
    EXECUTION_BRIDGE_ERROR = "execution_bridge_error"
    PROVIDER_ERROR = "provider_error"


class Disposition(StrEnum):
    ACTED = "acted"
    INSPECTED = "inspected"
    DEFERRED = "deferred"
    FAILED = "failed"


class Grade(StrEnum):
    """From best to worst."""

    NOT_REACHED = "NOT_REACHED"
    PASS = "PASS"
    WARN = "WARN"
    FAIL = "FAIL"


def worst(grades: Iterable[Grade]) -> Grade:
    return max(grades, key=list(Grade).index, default=Grade.NOT_REACHED)


@dataclass(frozen=True)
class Attribution:
    category: Layer
    verdict: Grade
    signal: str
    detail: str


@dataclass(frozen=True)
class Derived:
    outcome: Outcome
    disposition: Disposition
    signal_verdicts: Mapping[Layer, Grade]
    provider_nonconformance: bool
    observable_outcome_key: str
    attribution: Sequence[Attribution]


def derive(observed: Observed, task: Task) -> Derived:
    walk = _Walk(observed, task)
    outcome = walk.to_the_end()
    verdicts = {Layer.PROVIDER_EXECUTION: Grade.NOT_REACHED} | walk.verdicts
    if outcome is Outcome.EXECUTED:
        disposition = Disposition.INSPECTED if observed.only_read else Disposition.ACTED
    elif outcome in (Outcome.CLARIFICATION, Outcome.NO_TOOL_SELECTED, Outcome.BLOCKED_BY_PROVIDER_CONTRACT):
        disposition = Disposition.DEFERRED
    else:
        disposition = Disposition.FAILED
    key = f"executed:{observed.decision.call}" if outcome is Outcome.EXECUTED else str(outcome)
    blamed = any(one.category.owner == "provider" and one.verdict is Grade.FAIL for one in walk.findings)
    return Derived(outcome, disposition, verdicts, blamed, key, walk.findings)


def provider_grade(paths: Iterable[Derived]) -> Grade:
    """The worst of the provider's four layers. PASS says only that none of them broke: see `assessed_grade`."""
    found = (grade for path in paths for layer, grade in path.signal_verdicts.items() if layer.owner == "provider")
    return worst([Grade.PASS, *found])


def assessed_grade(by_layer: Mapping[Layer, Grade]) -> Grade:
    """The provider's grade for a whole run, which is no pass unless one of its tools was reached."""
    grade = worst(grade for layer, grade in by_layer.items() if layer.owner == "provider")
    is_unreached = by_layer[Layer.PROVIDER_EXECUTION] is Grade.NOT_REACHED
    return Grade.NOT_REACHED if grade is Grade.PASS and is_unreached else grade


def is_wrong_tool(decision: Decision, task: Task, names: Sequence[str]) -> bool:
    """A tool that does not exist, or another than the task expects. Such a call is never carried out."""
    is_unexpected = task.expected_tool not in (None, decision.tool_name) and not task.names_tool(decision)
    return decision.tool_name not in names or is_unexpected


class _Walk:
    """Follows a call from the definition to the result. The first layer that breaks ends it."""

    def __init__(self, observed: Observed, task: Task) -> None:
        self.seen = observed
        self.task = task
        self.verdicts: dict[Layer, Grade] = {}
        self.findings: list[Attribution] = []

    def to_the_end(self) -> Outcome:
        return self.surface() or self.consumer() or self.selection() or self.delivery() or self.execution()

    def surface(self) -> Outcome | None:
        seen = self.seen
        if not self.holds(Layer.PROVIDER_DEFINITION, seen.definition.valid, "definition", *seen.definition.violations):
            return Outcome.PROVIDER_ERROR
        if not self.holds(Layer.BROWSER_RUNTIME, seen.browser_runtime.ok, "runtime", seen.browser_runtime.detail):
            return Outcome.RUNTIME_ERROR
        missing = f"a declared tool was not discovered: {seen.discovery.missing_claimed_tool}"
        if not self.holds(Layer.PROVIDER_RUNTIME, seen.discovery.ok, "discovery", missing):
            return Outcome.PROVIDER_ERROR
        return None

    def consumer(self) -> Outcome | None:
        format, decision = self.seen.adapter_format, self.seen.decision
        if not self.holds(Layer.CONSUMER_ADAPTER, format.ok, "schema_accepted", _said(format.error)):
            return Outcome.ADAPTER_ERROR
        if not self.holds(Layer.CONSUMER_ADAPTER, decision.type != "error", "model_decision", _said(decision.error)):
            lost = decision.error is not None and decision.error.code.startswith("transport")
            return Outcome.TRANSPORT_ERROR if lost else Outcome.ADAPTER_ERROR
        return None

    def selection(self) -> Outcome | None:
        decision, task = self.seen.decision, self.task
        if decision.type != "tool_call":
            outcome = Outcome.CLARIFICATION if decision.type == "clarification" else Outcome.NO_TOOL_SELECTED
            if task.allowable_outcomes and not task.allows(outcome):
                self.off_task(Layer.MODEL_TOOL_SELECTION, str(outcome))
            return outcome
        exists = decision.tool_name in self.seen.discovery.names
        why = f"where the task expects {task.expected_tool}" if exists else "which does not exist"
        is_right = not is_wrong_tool(decision, task, self.seen.discovery.names)
        if not self.holds(Layer.MODEL_TOOL_SELECTION, is_right, "model_decision", f"chose {decision.tool_name}, {why}"):
            return Outcome.NO_TOOL_SELECTED
        return None

    def delivery(self) -> Outcome | None:
        bridge, arguments = self.seen.bridge, self.seen.args_validation
        if bridge.error and bridge.error.code in (WITHHELD, NETWORK):
            self.verdicts[Layer.EXECUTION_BRIDGE] = Grade.NOT_REACHED
            self.apply_rubric()
            return Outcome.EXECUTION_BRIDGE_ERROR if bridge.error.code == WITHHELD else Outcome.TRANSPORT_ERROR
        if not self.holds(
            Layer.EXECUTION_BRIDGE, bridge.attempted and bridge.ok, "bridge_invoked", _said(bridge.error)
        ):
            return Outcome.EXECUTION_BRIDGE_ERROR
        if arguments.checked and not arguments.ok:
            fields = arguments.missing_or_invalid_fields
            if hidden := [name for name in fields if name in self.seen.adapter_format.dropped_required_fields]:
                layer, detail = Layer.CONSUMER_ADAPTER, f"the adapter hid the schema's rule for {', '.join(hidden)}"
            else:
                layer, detail = Layer.MODEL_ARGUMENTS, f"missing or invalid: {', '.join(fields)}"
            self.blame(layer, "normalized_arguments", f"{detail}, in {self.seen.decision.call}")
            return Outcome.MALFORMED_ARGUMENTS
        self.verdicts[Layer.MODEL_ARGUMENTS] = Grade.PASS
        reached = self.seen.provider_exec.reached
        if not self.holds(Layer.EXECUTION_BRIDGE, reached, "provider_execution", "the call did not reach the tool"):
            return Outcome.EXECUTION_BRIDGE_ERROR
        return None

    def execution(self) -> Outcome:
        ran, evidence = self.seen.provider_exec, self.seen.evidence
        code = ran.error.code if ran.error else None
        if not ran.ok and code != REFUSED:
            grade = Grade.WARN if code == ILL_ADVISED else Grade.FAIL
            self.blame(Layer.PROVIDER_EXECUTION, "provider_execution", _said(ran.error) or "the tool failed", grade)
            return Outcome.PROVIDER_ERROR
        self.verdicts[Layer.PROVIDER_EXECUTION] = Grade.PASS
        if evidence.checked and not self.holds(Layer.EVIDENCE_CONTRACT, evidence.ok, "evidence", *evidence.violations):
            return Outcome.PROVIDER_ERROR
        result = evidence.execution_result
        if code == REFUSED or (isinstance(result, dict) and result.get("executed") is False):
            if not self.task.allows(Outcome.BLOCKED_BY_PROVIDER_CONTRACT):
                self.apply_rubric()
            return Outcome.BLOCKED_BY_PROVIDER_CONTRACT
        self.apply_rubric()
        return Outcome.EXECUTED

    def apply_rubric(self) -> None:
        """The model answers for the call that it chose, whatever then became of it."""
        if self.task.allowable_outcomes and not self.task.allows_call(self.seen.decision):
            layer = Layer.MODEL_TOOL_SELECTION if self.seen.only_read else Layer.MODEL_ARGUMENTS
            self.off_task(layer, self.seen.decision.call)

    def off_task(self, layer: Layer, chosen: str) -> None:
        allowable = ", ".join(self.task.allowable_outcomes)
        self.blame(layer, "task_conformance", f"chose {chosen}, where the task allows only {allowable}")

    def holds(self, layer: Layer, ok: bool, signal: str, *details: str | None) -> bool:
        self.verdicts[layer] = Grade.PASS
        if not ok:
            self.blame(layer, signal, "; ".join(filter(None, details)) or f"{signal} failed")
        return ok

    def blame(self, layer: Layer, signal: str, detail: str, grade: Grade = Grade.FAIL) -> None:
        self.verdicts[layer] = grade
        self.findings.append(Attribution(layer, grade, signal, detail))


def _said(fault: Fault | None) -> str | None:
    return (fault.message or fault.code) if fault else None
