"""Which tools are called, and what is kept out of the report."""

from dataclasses import replace

import pytest

from tests.mcp.running import findings, run_on
from wireproof import Allow, UsageError
from wireproof_misbehave.mcp.calls import ContentAsString, NanInResult
from wireproof_providers.mcp.harbour import HarbourServer

WRITE = {"allow": Allow.WRITE}


def calls_made(transport="stdio", base=HarbourServer, **given):
    calls = []

    class Watched(base):
        async def respond(self, request):
            if request.method == "tools/call":
                calls.append((request.params.get("name"), request.params.get("arguments")))
            return await super().respond(request)

    return run_on(Watched, transport, **given), calls


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize("settings", [{}, WRITE])
def test_only_read_only_tools_are_called_unasked(transport, settings):
    report, calls = calls_made(transport, settings=settings)
    assert {name for name, _ in calls} & {"high_water", "survey", "log_entry"} == {"high_water", "survey"}
    assert report.verdict == "conformant"


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_no_calls_sends_none(transport):
    report, calls = calls_made(transport, no_calls=True)
    assert calls == []
    assert "--no-calls" in report["tools-result-shape"].evidence and not findings(report)


def test_a_named_call_that_may_write_needs_permission_and_is_made_once():
    named = ['log_entry={"text": "hello"}']
    report, calls = calls_made(call=named)
    assert "log_entry" not in dict(calls)
    assert report["tools-result-shape"].status == "not_tested"
    assert "--allow write" in report["tools-result-shape"].evidence
    _, calls = calls_made(call=named, settings=WRITE)
    assert [arguments for name, arguments in calls if name == "log_entry"] == [{"text": "hello"}]


def test_a_name_shared_with_a_tool_that_writes_is_not_called():
    class Ambiguous(HarbourServer):
        def tools(self, request):
            return [self.own_tools[2], replace(self.own_tools[2], read_only=True)]

    assert "log_entry" not in dict(calls_made(base=Ambiguous)[1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"call": ["high_watr"]}, "did you mean 'high_water'"),
        ({"call": ["survey={"]}, "not JSON"),
        ({"call": ["survey=[]"]}, "write TOOL"),
        ({"call": ["survey"], "no_calls": True}, "contradict"),
        ({"call_budget": "0"}, "above 0"),
    ],
)
def test_bad_options_are_usage_errors(options, message):
    with pytest.raises(UsageError, match=message):
        run_on(HarbourServer, **options)


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize(
    "content", ["PASSWORD=correct-horse-battery", "horse", [{"type": "text", "txt": "correct-horse"}]]
)
def test_a_tools_output_stays_out_of_the_report(transport, content):
    leaky = type("Leaky", (ContentAsString,), {"edits": {"content": content}})
    report = run_on(leaky, transport)
    assert list(findings(report)) == ["tools-result-shape"]
    assert "horse" not in report.to_json()


def test_a_result_that_is_not_json_stays_out_of_the_report():
    leaky = type("Leaky", (NanInResult,), {"edits": NanInResult.edits | {"content/0/text": "correct-horse"}})
    report = run_on(leaky)
    assert list(findings(report)) == ["stdio-stdout-clean"]
    assert "horse" not in report.to_json()
