"""The in-process lane."""

import json

import anyio
import pytest

from tests.support import cli
from tests.webmcp.support import findings, in_process
from wireproof_spec.webmcp.tools import PythonTool

QUERY = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}


def reading(execute, name="find", schema=None):
    return PythonTool(name, "Finds.", execute, schema, read_only=True)


@pytest.mark.parametrize(
    ("tools", "expected"),
    [
        ([reading(dict)], {}),
        ([reading(dict), reading(dict)], {"unique-names": "fail"}),
        ([reading(dict, "two words")], {"registrations-accepted": "fail"}),
        ([reading(dict, schema={"type": {1}})], {"registrations-accepted": "fail"}),
        ([reading(dict, schema={"$schema": "x:y", "type": "object", "properties": {"a": {"enum": 3}}})], {}),
        ([reading(lambda _: {1})], {"result-serialisable": "fail"}),
        ([reading(lambda arguments: arguments["query"], schema=QUERY)], {"invalid-input": "warn"}),
        ([reading(lambda _: anyio.sleep_forever())], {"calls-end": "warn"}),
    ],
)
def test_python_tools_are_held_to_the_same_rules(tools, expected):
    assert findings(in_process(tools, call_timeout=1)) == expected


@pytest.mark.parametrize(("choices", "made"), [({}, []), ({"allow": "write"}, [{"query": "tea"}])])
def test_a_tool_without_the_hint_is_called_only_as_allowed(choices, made):
    calls = []
    tools = [PythonTool("buy", "Buys.", calls.append, QUERY)]
    report = in_process(tools, call='buy={"query": "tea"}', profile="upstream", **choices)

    assert calls == made
    assert report["valid-input"].status == ("pass" if made else "not_tested")


def test_a_python_file_is_a_target_and_the_lane_is_recorded(tmp_path):
    (tmp_path / "shop.py").write_text(
        "from wireproof_spec.webmcp.tools import PythonTool\n"
        "def tools(): return [PythonTool('hours', 'Opening hours.', lambda _: '9 to 5', read_only=True)]"
    )
    done = cli("run", "webmcp", tmp_path / "shop.py", "--upstream-report", "-")
    report = json.loads(done.stdout)

    assert (done.returncode, report["summary"]["provider"]) == (0, "PASS")
    assert (report["lane"]["runtimeId"], report["lane"]["browserVersion"]) == ("reference-runtime/1", None)
