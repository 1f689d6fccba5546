"""The adapters, on real recorded replies through a loopback server; and the bridge behind them."""

import json

import anyio
import pytest

from tests.webmcp.support import cafe, findings, in_process, loopback, upstream
from wireproof import UsageError
from wireproof_spec.webmcp.tasks import Prompt
from wireproof_spec.webmcp.tools import PythonTool, Tool
from wireproof_suite.webmcp.consumers.adapters import VENDORS, OpenAI, Reply
from wireproof_suite.webmcp.consumers.translation import dropped, for_gemini, vendor_names
from wireproof_suite.webmcp.upstream import render

KEYS = {"OPENAI_API_KEY": "openai-secret", "ANTHROPIC_API_KEY": "anthropic-secret", "GOOGLE_API_KEY": "google-secret"}
ROUTES = {
    "/v1/chat/completions": ("openai-gpt", "authorization", "Bearer openai-secret"),
    "/v1/messages": ("anthropic-claude", "x-api-key", "anthropic-secret"),
    "/v1beta/models/gemini-2.5-flash:generateContent": ("google-gemini", "x-goog-api-key", "google-secret"),
}
ORDER = {"taskId": "order", "text": "Order a medium latte.", "allowableOutcomes": ["executed:place_order"]}


def recorded(request):
    replies = upstream("raw", f"{ROUTES[request.path][0]}.json")
    return 200, {}, replies["live-specified" if "medium latte" in json.dumps(request.json) else "live-ambiguous"]


def calling(name, arguments):
    call = {"function": {"name": name, "arguments": arguments}}
    return lambda request: (200, {}, {"choices": [{"message": {"tool_calls": [call]}}]})


def through_openai(respond, tools=cafe, task=ORDER, **choices):
    with loopback(respond) as (origin, requests):
        choices = {"allow": "write", "environ": KEYS, **choices}
        return in_process(tools, tasks=[task], consumer=f"openai@{origin}", **choices), requests


def only_path(report):
    return report.details["cases"][0]["paths"][0]


def test_the_recorded_three_way_run_scores_as_it_did_upstream():
    tasks, theirs = upstream("three-way", "fixtures.json"), upstream("three-way", "three-way-report.json")
    for task, case in zip(tasks["tasks"], theirs["cases"], strict=True):
        task["script"] = case["paths"][0]["observed"]["decision"]
    with loopback(recorded) as (origin, requests):
        consumers = ["scripted", *(f"{name}@{origin}" for name in ("anthropic", "openai", "gemini"))]
        report = in_process(cafe, tasks=tasks, consumer=consumers, allow="write", profile="upstream", environ=KEYS)
    ours = json.loads(render(report).replace('"scripted"', '"scripted-baseline"'))

    for our_case, their_case in zip(ours["cases"], theirs["cases"], strict=True):
        assert our_case["divergence"] == their_case["divergence"]
        for our_path, their_path in zip(our_case["paths"], their_case["paths"], strict=True):
            for member in ("outcome", "disposition", "signalVerdicts", "providerNonconformance"):
                assert our_path["derived"][member] == their_path["derived"][member]
    assert ours.keys() == theirs.keys()
    assert (ours["provider"], ours["lane"]) == (theirs["provider"], theirs["lane"])
    assert ours["summary"]["byLayer"] == theirs["summary"]["byLayer"]
    assert [(one.id, one.owner) for one in report.failures] == [("model-tool-selection", "model")]
    assert report.passed
    assert "divergence outcome" in "\n".join(report.notes)
    assert "place_order: dropped /additionalProperties" in json.dumps(ours["cases"][0]["paths"][3])
    assert all(request.headers[ROUTES[request.path][1]] == ROUTES[request.path][2] for request in requests)
    assert not any("allowable" in json.dumps(request.json) for request in requests)
    assert "-secret" not in report.to_json()


def test_429_and_5xx_are_retried():
    refusals = [(429, {"retry-after": "0"}, {}), (529, {"retry-after": "0"}, "busy")]
    report, requests = through_openai(lambda request: refusals.pop() if refusals else recorded(request))

    assert (len(requests), only_path(report)["derived"]["disposition"]) == (3, "acted")


@pytest.mark.parametrize(
    ("status", "outcome", "result", "owner", "tries"),
    [
        (503, "transport_error", "not_tested", "network", 4),
        (401, "transport_error", "not_tested", "network", 1),
        (400, "adapter_error", "fail", "consumer", 1),
        (200, "adapter_error", "fail", "consumer", 1),
    ],
)
def test_a_vendors_error_is_never_the_providers(status, outcome, result, owner, tries):
    report, requests = through_openai(
        lambda _: (status, {"retry-after": "0"}, {"error": {"message": "no openai-secret"}})
    )

    assert (only_path(report)["derived"]["outcome"], len(requests)) == (outcome, tries)
    assert (report["adapter-faithful"].status, report["adapter-faithful"].owner) == (result, owner)
    assert (report.verdict, report.exit_code) == ("incomplete", int(owner == "consumer"))
    assert "openai-secret" not in report.to_json()


@pytest.mark.parametrize(
    ("name", "arguments", "check"),
    [
        ("place_order", '{"item": "latte", "size": "M", "tip": 1}', "model-arguments"),
        ("place_order", '{"item": "lat', "model-arguments"),
        ("place_order", '{"item": 1e999, "size": "M"}', "model-arguments"),
        ("place_orders", "{}", "model-tool-selection"),
    ],
)
def test_a_bad_decision_is_the_models_and_is_not_carried_out(name, arguments, check):
    calls = []
    report, _ = through_openai(calling(name, arguments), lambda: cafe(calls))

    assert (findings(report), report[check].owner, calls) == ({check: "fail"}, "model", [])


@pytest.mark.parametrize(
    ("allow", "rubric", "expected_tool", "runs"),
    [
        ("read", "executed:place_order", None, False),
        ("write", "executed:place_order", None, True),
        ("write", "clarification", None, False),
        ("write", "executed:place", None, False),
        ("disposable", "clarification", None, True),
        ("disposable", "executed:find_item", "find_item", False),
    ],
)
def test_the_bridge_obeys_allow(allow, rubric, expected_tool, runs):
    calls, task = (
        [],
        ORDER | {"allowableOutcomes": [rubric]} | ({"expectedTool": expected_tool} if expected_tool else {}),
    )
    report, _ = through_openai(recorded, lambda: cafe(calls), task, allow=allow, only="model-*")

    assert bool(calls) == runs
    assert bool(report.failures) == (rubric != "executed:place_order")


def raising(error):
    def execute(arguments):
        raise error

    return execute


@pytest.mark.parametrize(
    ("execute", "rubric", "outcome", "verdict"),
    [
        (
            raising(ValueError("no")),
            'executed:place_order({"size": "M", "item": "latte"})',
            "provider_error",
            "nonconformant",
        ),
        (raising(ValueError("no latte")), "executed:place_order", "blocked_by_provider_contract", "incomplete"),
        (lambda _: {"executed": False}, "executed:place_order", "blocked_by_provider_contract", "conformant"),
        (lambda _: None, "executed:place_order", "executed", "conformant"),
        (lambda _: "Ordered.", "executed:place_order", "executed", "conformant"),
    ],
)
def test_a_tools_answer_is_read_as_the_draft_allows(execute, rubric, outcome, verdict):
    tools, task = [PythonTool("place_order", "Order.", execute)], ORDER | {"allowableOutcomes": [rubric]}
    report, _ = through_openai(recorded, tools, task, allow="disposable")

    assert (only_path(report)["derived"]["outcome"], report.verdict) == (outcome, verdict)
    assert json.loads(render(report))["summary"]["provider"] == ("FAIL" if verdict == "nonconformant" else "PASS")


def test_a_provider_that_no_call_reached_is_no_pass():
    tools = [PythonTool("place_order", "Order.", lambda _: "Ordered.")]
    report, _ = through_openai(
        recorded, tools, bridge=lambda invoke, name, arguments: invoke(name, json.dumps(arguments))
    )

    assert (report["bridge-delivers"].owner, report.verdict) == ("harness", "incomplete")
    assert json.loads(render(report))["summary"]["provider"] == "NOT_REACHED"


def test_a_name_that_vendors_refuse_is_mapped_there_and_back():
    tools = [Tool("cart.view", "A."), Tool("cart_view", "B."), Tool("1st", "C."), Tool("x" * 100, "D.")]

    async def transport(url, headers, body):
        return Reply(*calling(body["tools"][0]["function"]["name"], "")(None)[::2])

    assert list(vendor_names(tools)) == ["cart_view_2", "cart_view", "_1st", "x" * 64]
    assert anyio.run(OpenAI(transport).plan, Prompt("t", "Show it."), tools).decision.call == "cart.view({})"


def test_gemini_is_shown_what_it_takes_and_the_rest_is_recorded():
    size = {"type": ["integer", "null"], "multipleOf": 2}
    schema = {"type": "object", "properties": {"size": size, "again": {"$ref": "#"}, "kind": {"const": "tea"}}}
    shown = for_gemini(schema)

    assert shown["properties"]["size"] == {"type": "integer", "nullable": True}
    assert shown["properties"]["again"]["properties"]["kind"] == {"type": "string", "enum": ["tea"]}
    assert "/properties/size/multipleOf" in dropped(schema, shown)


@pytest.mark.parametrize("vendor", VENDORS.values())
def test_no_reply_makes_an_adapter_raise(vendor):
    def mutations(value):
        yield from (None, 7, "text", [], {}, [None])
        members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
        for key, member in members:
            for changed in mutations(member):
                yield value | {key: changed} if isinstance(value, dict) else [*value[:key], changed, *value[key + 1 :]]

    decisions = [
        vendor(None).decision(one)
        for reply in upstream("raw", f"{vendor.id}.json").values()
        for one in mutations(reply)
    ]

    assert {decision and decision.type for decision in decisions} == {None, "tool_call", "no_action"}


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"tasks": [ORDER], "consumer": "openai"}, "needs OPENAI_API_KEY"),
        ({"tasks": [ORDER], "consumer": "opnai"}, "did you mean 'openai'"),
        ({"tasks": [ORDER]}, "has no script"),
        ({"consumer": "openai"}, "need --tasks"),
        ({"tasks": [ORDER, ORDER]}, "same taskId"),
        ({"tasks": [ORDER | {"allowableOutcomes": ["ordered"]}]}, '"ordered" is not executed:TOOL'),
        ({"tasks": [{"taskId": "a"}]}, "/tasks/0/text is missing"),
        ({"call": "find_item=[]"}, "with a JSON object"),
        ({"call": 'find_item={"query": NaN}'}, "with a JSON object"),
        ({"call": "find_itme={}"}, "did you mean 'find_item'"),
    ],
)
def test_bad_input_is_refused_in_one_line(choices, message):
    with pytest.raises(UsageError, match=message):
        in_process(cafe, environ={}, **choices)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_task_file_is_read_as_editors_save_it(tmp_path, encoding):
    script = {"type": "tool_call", "toolName": "place_order", "arguments": {"item": "café", "size": "M"}}
    text = json.dumps([ORDER | {"script": script}], ensure_ascii=False, indent=1).replace("\n", "\r\n")
    (tmp_path / "tasks.json").write_bytes(text.encode(encoding))
    calls = []
    in_process(lambda: cafe(calls), tasks=tmp_path / "tasks.json", allow="write")

    assert calls == [("place_order", script["arguments"])]
