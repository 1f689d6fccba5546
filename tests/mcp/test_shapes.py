"""Our shapes give the official schemas' verdict, on documents grown from those schemas and then damaged."""

import copy
import json
from random import Random

import jsonschema_rs
import pytest

from tests.support import upstream_data
from wireproof_spec.mcp.names import MODERN, REVISIONS
from wireproof_spec.mcp.schemas import notification_shape, result_shape

RESULTS = {
    "initialize": "InitializeResult",
    "server/discover": "DiscoverResult",
    "ping": "EmptyResult",
    "tools/list": "ListToolsResult",
    "tools/call": "CallToolResult",
    "resources/list": "ListResourcesResult",
    "resources/templates/list": "ListResourceTemplatesResult",
    "resources/read": "ReadResourceResult",
    "prompts/list": "ListPromptsResult",
    "prompts/get": "GetPromptResult",
    "completion/complete": "CompleteResult",
}
NOTIFICATIONS = {
    "notifications/progress": "ProgressNotification",
    "notifications/message": "LoggingMessageNotification",
    "notifications/cancelled": "CancelledNotification",
    "notifications/resources/updated": "ResourceUpdatedNotification",
    "notifications/tools/list_changed": "ToolListChangedNotification",
    "notifications/subscriptions/acknowledged": "SubscriptionsAcknowledgedNotification",
}
WRONG = (None, True, -1, 0.5, 7, "x", [], ["x"], {}, {"x": 1})
DROP = sentinel("DROP")


def definitions_of(revision):
    document = json.loads(upstream_data("mcp", revision, "schema.json").read_text())
    key = "$defs" if "$defs" in document else "definitions"
    if revision == MODERN:
        document[key]["JSONValue"] = {}  # upstream's leaves out null and fractions, which are JSON
    return document, key


def grow(schema, definitions, random):
    if "$ref" in schema:
        return grow(definitions[schema["$ref"].rpartition("/")[2]], definitions, random)
    if "anyOf" in schema:
        return grow(random.choice(schema["anyOf"]), definitions, random)
    if "const" in schema or "enum" in schema:
        return random.choice(schema.get("enum") or [schema["const"]])
    kind = schema.get("type", "string")
    if kind == "array":
        return [grow(schema["items"], definitions, random)]
    if kind == "object":
        members = dict(schema.get("properties", {}))
        if isinstance(schema.get("additionalProperties"), dict):
            members["other"] = schema["additionalProperties"]
        return {name: grow(member, definitions, random) for name, member in members.items()}
    return {"string": "text", "boolean": True}.get(kind if isinstance(kind, str) else kind[0], 1)


def paths(value, path=()):
    for step, member in value.items() if isinstance(value, dict) else enumerate(value) if type(value) is list else ():
        yield (*path, step)
        yield from paths(member, (*path, step))


def damaged(document, path, wrong):
    document = holder = copy.deepcopy(document)
    for step in path[:-1]:
        holder = holder[step]
    if wrong is DROP:
        del holder[path[-1]]
    else:
        holder[path[-1]] = wrong
    return document


@pytest.mark.parametrize("revision", REVISIONS)
def test_our_shapes_agree_with_the_official_schema(revision):
    document, key = definitions_of(revision)
    random, verdicts = Random(revision), []
    for method, name in {**RESULTS, **NOTIFICATIONS}.items():
        if name not in document[key]:
            continue
        official = jsonschema_rs.validator_for({**document, "$ref": f"#/{key}/{name}"}, validate_formats=False)
        ours = (result_shape if method in RESULTS else notification_shape)(method, revision)
        grown = {json.dumps(grow(document[key][name], document[key], random)) for _ in range(25)}
        for whole in map(json.loads, sorted(grown)[:: max(1, len(grown) // 8)]):
            assert official.is_valid(whole) and ours.accepts(whole), whole
            for path in paths(whole):
                for wrong in (DROP, *WRONG) if path[0] not in ("jsonrpc", "method") else ():  # the envelope's own
                    broken = damaged(whole, path, wrong)
                    verdicts.append(official.is_valid(broken))
                    assert ours.accepts(broken) == verdicts[-1], (method, path, wrong)
    assert verdicts.count(True) > 300 and verdicts.count(False) > 1000
