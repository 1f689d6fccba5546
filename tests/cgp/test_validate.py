"""`wireproof validate cgp` on upstream's examples, and on damaged copies of them."""

import json

import pytest

from tests.support import cli, upstream_data


def problems(*arguments):
    done = cli("validate", "cgp", "--json", *arguments)
    found = json.loads(done.stdout)["problems"]
    return done.returncode, [(one["line"], one["pointer"], one["rule"]) for one in found if one["severity"] == "error"]


def test_upstreams_sound_examples_are_valid():
    names = ["full-stdio-session.ndjson", "signed-exchange.example.ndjson", "recorded-python-sdk-stdio.ndjson"]
    names += ["recorded-python-sdk-http.ndjson", "golden/context-frame.reference.valid.json"]
    assert problems(*(upstream_data("cgp", name) for name in names)) == (0, [])


def test_the_known_wrong_cost_in_upstreams_messages_is_found():
    exit_code, found = problems(upstream_data("cgp", "reference-messages.json"))
    assert exit_code == 1
    assert [pointer for _, pointer, rule in found if rule.startswith("B3")] == ["/11/result/frames/0/token_cost"]


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ('"max_tokens":100', '"max_tokens":1', "B1: frames cost"),
        ('"max_frames":4', '"max_frames":4,"kinds":["graph"]', "Q1: asked for the kinds"),
        ('"id":"a1","result"', '"id":"b2","result"', "H4: no unanswered query"),
        ('"name":"harbour-notes"', '"name":"another"', "F11: an attestation names"),
        ('"title":"Tide table"', '"title":" "', "F2: expected"),
    ],
)
def test_an_answer_is_judged_against_what_came_before_it(tmp_path, old, new, rule):
    damaged = tmp_path / "exchange.ndjson"
    damaged.write_text(upstream_data("cgp", "signed-exchange.example.ndjson").read_text().replace(old, new))
    exit_code, [(line, _, said)] = problems(damaged)
    assert (exit_code, line, said.startswith(rule)) == (1, 4, True)


@pytest.mark.parametrize(
    ("document", "pointer"), [({"kind": "doc"}, "/id"), ({"type": "frame"}, "/type"), (7, "/type")]
)
def test_a_document_of_the_wrong_shape_is_told_what_it_lacks(tmp_path, document, pointer):
    (tmp_path / "one.json").write_text(json.dumps(document))
    exit_code, found = problems(tmp_path / "one.json")
    assert (exit_code, found[0][1]) == (1, pointer)
