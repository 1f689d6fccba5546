"""The four layers between a task and the provider. None of their failures is the provider's."""

from wireproof import Cases, NotApplicable, NotTested, Outcome, Owner, Violation, count
from wireproof.rawjson import Json
from wireproof.shapes import describe
from wireproof_spec.tool_schemas.validity import usable_shape
from wireproof_spec.webmcp import attribution
from wireproof_spec.webmcp.attribution import Grade, Layer
from wireproof_spec.webmcp.divergence import Path
from wireproof_suite.webmcp import spec
from wireproof_suite.webmcp.arguments import DIALECTS
from wireproof_suite.webmcp.consumers.paths import matrix
from wireproof_suite.webmcp.layers import layer_check
from wireproof_suite.webmcp.session import Session


async def _judge(session: Session, layer: Layer, held: str) -> Outcome:
    if not session.options.tasks:
        raise NotApplicable("no consumer is under test: pass --tasks FILE")
    cases, schemas = Cases(), {tool.name: tool.input_schema for tool in await session.tools()}
    for case in (await matrix(session)).cases:
        for path in case.paths:
            name = f"{path.adapter_id} on {case.task_id}"
            cases.add(name, _outcome(name, path, layer, schemas.get(path.observed.decision.tool_name or "")))
    passed = sum(outcome.status == "pass" for _, outcome in cases.outcomes)
    return cases.conclude(f"{count(passed, 'path')} on which {held}")


def _broken_rule(path: Path, schema: Json) -> str:
    shape = None if path.observed.args_validation.ok else usable_shape(schema, DIALECTS)
    problem = shape and shape.first_problem(path.observed.decision.input)
    return f"; {describe('by its inputSchema', problem).evidence}" if problem else ""


def _outcome(name: str, path: Path, layer: Layer, schema: Json) -> Outcome | str:
    derived, bridge = path.derived, path.observed.bridge
    grade = derived.signal_verdicts.get(layer)
    finding = next((one for one in derived.attribution if one.category is layer), None)
    if finding and derived.outcome is attribution.Outcome.TRANSPORT_ERROR and layer is Layer.CONSUMER_ADAPTER:
        return NotTested(f"{name} did not reach its model: {finding.detail}", owner=Owner.NETWORK)
    if finding:
        return Violation(
            f"{name}: {finding.detail}{_broken_rule(path, schema)}",
            expected=f"{layer} holds",
            observed=derived.observable_outcome_key,
            owner=Owner(layer.owner),
        )
    is_allowed_deferral = derived.disposition == "deferred" and not derived.attribution
    if grade is Grade.PASS or (layer is Layer.MODEL_TOOL_SELECTION and is_allowed_deferral):
        return derived.observable_outcome_key
    if layer is Layer.MODEL_ARGUMENTS and path.observed.args_validation.checked and path.observed.args_validation.ok:
        return "the arguments fit the schema"
    if grade is Grade.NOT_REACHED and bridge.error:
        return NotTested(f"{name}: {bridge.error.message}")
    if derived.attribution:
        return NotTested(f"{name} stopped earlier, at {derived.attribution[0].category}")
    return NotApplicable("no tool was called")


@layer_check(
    "adapter-faithful",
    Layer.CONSUMER_ADAPTER,
    spec.CONVENTIONS,
    fix="Mend the adapter: the request that it builds, its reading of the reply, or what it drops from a schema.",
)
async def adapter_faithful(session: Session) -> Outcome:
    """An adapter gets a decision from its model, and hides no rule of a schema that the model then breaks."""
    return await _judge(session, Layer.CONSUMER_ADAPTER, "the adapter gave a decision")


@layer_check(
    "model-tool-selection",
    Layer.MODEL_TOOL_SELECTION,
    spec.CONVENTIONS,
    fix="The page is not at fault. Clearer descriptions may help this model; or widen the task's allowable outcomes.",
)
async def model_tool_selection(session: Session) -> Outcome:
    """A model picks a tool that exists and that the task allows, or rightly picks none."""
    return await _judge(session, Layer.MODEL_TOOL_SELECTION, "the choice was allowable")


@layer_check(
    "model-arguments",
    Layer.MODEL_ARGUMENTS,
    spec.CONVENTIONS,
    fix="The page is not at fault. Clearer parameter descriptions may help this model.",
)
async def model_arguments(session: Session) -> Outcome:
    """A model's arguments fit the schema, and it changes no state on values that the task did not give."""
    return await _judge(session, Layer.MODEL_ARGUMENTS, "the arguments were sound")


@layer_check(
    "bridge-delivers",
    Layer.EXECUTION_BRIDGE,
    spec.EXECUTE_TOOL,
    fix="Call the chosen tool once, with the arguments as an object. Without --bridge, report this to Wireproof.",
)
async def bridge_delivers(session: Session) -> Outcome:
    """The bridge carries a sound decision to the tool, once and unchanged."""
    return await _judge(session, Layer.EXECUTION_BRIDGE, "the bridge did its part")
