"""Attribution is a pure function, so it is tested on facts alone."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter
from pydantic.alias_generators import to_snake

from tests.webmcp.support import upstream
from wireproof_spec.webmcp.attribution import Layer, assessed_grade, derive, provider_grade
from wireproof_spec.webmcp.conventions import as_json, definition_hash, surface_hash
from wireproof_spec.webmcp.divergence import case_of, path_of
from wireproof_spec.webmcp.observed import (
    AdapterFormat,
    ArgsValidation,
    Bridge,
    BrowserRuntime,
    Definition,
    Discovery,
    Evidence,
    Observed,
    ProviderExec,
)
from wireproof_spec.webmcp.tasks import Decision, Fault, Task
from wireproof_suite.webmcp.inputs import read_tasks

TASK = Task("order", "Order a medium latte.", ["executed:place_order"])
CLEAN = Observed(
    discovery=Discovery(names=["place_order", "quick_order", "find_item"]),
    decision=Decision("tool_call", "place_order", {"size": "M"}),
    bridge=Bridge(True, True),
    provider_exec=ProviderExec(True, True, "place_order", "state-changing"),
    args_validation=ArgsValidation(True, True),
    evidence=Evidence(True, True),
)
NO_SIZE = {"args_validation": ArgsValidation(True, False, ["size"]), "provider_exec": ProviderExec()}
BROKEN = {  # upstream's G1 to G5, L1 and L2, and the two layers that it has no golden case for
    "provider_definition": ({"definition": Definition(False, ["$ref"])}, "provider_error"),
    "consumer_adapter": (NO_SIZE | {"adapter_format": AdapterFormat(True, [], ["size"])}, "malformed_arguments"),
    "model_arguments": (NO_SIZE, "malformed_arguments"),
    "execution_bridge": ({"bridge": Bridge(True, False, error=Fault("bridge_no_handle"))}, "execution_bridge_error"),
    "evidence_contract": ({"evidence": Evidence(True, False, violations=["no id"])}, "provider_error"),
    "browser_runtime": ({"browser_runtime": BrowserRuntime(False, "getTools threw")}, "runtime_error"),
    "provider_runtime": ({"discovery": Discovery(False, [], "place_order")}, "provider_error"),
    "provider_execution": ({"provider_exec": ProviderExec(True, False)}, "provider_error"),
    "model_tool_selection": ({"decision": Decision("tool_call", "no_such_tool")}, "no_tool_selected"),
}
PROVIDERS = {"provider_definition", "provider_runtime", "provider_execution", "evidence_contract"}


@pytest.mark.parametrize("layer", Layer)
def test_each_layer_fails_alone_and_only_four_are_the_providers(layer):
    facts, outcome = BROKEN[layer]
    derived = derive(replace(CLEAN, **facts), TASK)

    assert [(one.category, one.verdict) for one in derived.attribution] == [(layer, "FAIL")]
    assert derived.outcome == outcome
    assert provider_grade([derived]) == ("FAIL" if layer in PROVIDERS else "PASS")


def test_two_allowable_tools_diverge_without_a_failure():
    task = replace(TASK, allowable_outcomes=["executed:place_order", "executed:quick_order"])
    other = replace(CLEAN, decision=Decision("tool_call", "quick_order"))
    case = case_of(task, [path_of("a", CLEAN, task), path_of("b", other, task)])

    assert (case.divergence.kind, case.divergence.within_allowable, case.provider) == ("behavioral", True, "PASS")


def test_paths_that_differ_by_a_providers_failure_diverge_in_conformance():
    broken = replace(CLEAN, provider_exec=ProviderExec(True, False))

    assert case_of(TASK, [path_of("a", CLEAN, TASK), path_of("b", broken, TASK)]).divergence.kind == "conformance"


def test_a_run_that_reached_no_tool_is_no_pass():
    unreached = derive(replace(CLEAN, **BROKEN["execution_bridge"][0]), TASK)

    assert assessed_grade(unreached.signal_verdicts) == "NOT_REACHED"
    assert assessed_grade(derive(CLEAN, TASK).signal_verdicts) == "PASS"


faults = st.none() | st.builds(Fault, st.sampled_from(["transport_error", "withheld", "transport_network", "other"]))
fields = st.lists(st.sampled_from(["size", "item"]))
tool_names = st.sampled_from(["place_order", "find_item", "no_such_tool"])
outside_faults = st.fixed_dictionaries(
    {},
    optional={
        "browser_runtime": st.builds(BrowserRuntime, st.booleans()),
        "adapter_format": st.builds(AdapterFormat, st.booleans(), fields, fields, faults),
        "decision": st.builds(
            Decision, st.sampled_from(["tool_call", "clarification", "no_action", "error"]), tool_names, error=faults
        ),
        "bridge": st.builds(Bridge, st.booleans(), st.booleans(), error=faults),
        "args_validation": st.builds(ArgsValidation, st.booleans(), st.booleans(), fields),
        "provider_exec": st.just(ProviderExec(reached=False)),
    },
)
rubrics = st.lists(st.sampled_from(["executed", "executed:find_item", "clarification", "no_tool_selected"]))
tasks = st.builds(Task, st.just("t"), st.just("text"), rubrics, st.none() | tool_names)


@given(st.lists(outside_faults, min_size=1, max_size=4), tasks, st.sampled_from([None, *sorted(PROVIDERS)]))
def test_no_fault_outside_the_providers_layers_moves_its_grade(faulty, task, own_fault):
    alone = [derive(replace(CLEAN, **(BROKEN[own_fault][0] if own_fault else {})), TASK)]
    others = [derive(replace(CLEAN, **facts), task) for facts in faulty]

    assert not any(path.provider_nonconformance for path in others)
    assert provider_grade(alone + others) == provider_grade(alone) == ("FAIL" if own_fault else "PASS")


def observed(document):
    sections = {
        to_snake(name): {to_snake(key): value for key, value in part.items()} for name, part in document.items()
    }
    return TypeAdapter(Observed).validate_python(sections)


def without_prose(derived):
    return derived | {"attribution": [one | {"detail": None} for one in derived["attribution"]]}


@pytest.mark.parametrize(
    "report",
    ["three-way/three-way-report", "examples/demo-report", "examples/demo-divergence", "examples/demo-ambiguous"],
)
def test_upstreams_reports_score_the_same(report):
    tasks = {task.task_id: task for task in read_tasks(upstream("three-way", "fixtures.json")).tasks}
    for theirs in upstream(f"{report}.json")["cases"]:
        task = tasks[theirs["taskId"]]
        ours = as_json(
            case_of(task, [path_of(one["adapterId"], observed(one["observed"]), task) for one in theirs["paths"]])
        )

        assert (ours["divergence"], ours["provider"]) == (theirs["divergence"], theirs["provider"])
        for our_path, their_path in zip(ours["paths"], theirs["paths"], strict=True):
            assert our_path["observed"] == their_path["observed"]
            assert without_prose(our_path["derived"]) == without_prose(their_path["derived"])


def test_hashes_match_upstreams():
    tools = read_tasks(upstream("three-way", "fixtures.json")).declared

    assert (definition_hash(tools), surface_hash(tools)) == ("fnv1a:9f4fe6e5", "fnv1a:022df758")
