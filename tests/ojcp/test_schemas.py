"""Our schemas against the published ones, and the validators built on them."""

import copy
import json
import random

import jsonschema
import jsonschema_rs
import pytest

from tests.ojcp.published import published_schemas
from tests.support import upstream_data
from wireproof.cli import dispatch
from wireproof.rawjson import walk
from wireproof_providers.ojcp.basis import SAMPLE
from wireproof_spec.ojcp.validation import SCHEMAS, SHAPES, detect, validate

PUBLISHED = [*list(SCHEMAS)[:4], *list(SCHEMAS)[6:16]]
FORMATS = {
    "uri": "https://a.example/x",
    "uri-template": "https://a.example/{id}",
    "date": "2026-02-28",
    "date-time": "2026-02-28T10:00:00Z",
    "email": "a@a.example",
}
ODD_VALUES = [
    None,
    True,
    0,
    1,
    -1,
    0.5,
    2,
    2.0,
    "",
    "x",
    "x" * 8193,
    "2026-02-30",
    "a b",
    "{",
    [],
    ["x"],
    [1],
    {},
    [{}],
]
POSTING = json.loads(SAMPLE.read_bytes())[0]


def fullest(schema, chance, refs=None):
    """A valid document that has every member."""
    if "$ref" in schema:
        return fullest(refs[schema["$ref"]], chance, refs)
    if "oneOf" in schema:
        return fullest(chance.choice(schema["oneOf"]), chance, refs)
    if "const" in schema or "enum" in schema:
        return chance.choice(schema.get("enum") or [schema["const"]])
    kind = chance.choice(schema["type"]) if isinstance(schema["type"], list) else schema["type"]
    if kind == "object":
        return {name: fullest(member, chance, refs) for name, member in schema.get("properties", {}).items()}
    if kind == "array":
        return [fullest(schema["items"], chance, refs)]
    if pattern := schema.get("pattern"):
        return {"^ui": "ui://a/b", "^ht": "https://a.example"}.get(pattern[:3], "example.a")
    return {"string": FORMATS.get(schema.get("format"), "x"), "boolean": True}.get(kind, 1)


def variations(document, values):
    """The document with each member dropped, doubled and replaced, in turn. It is changed in place."""
    for _, holder in list(walk(document)):
        for key in list(holder) if isinstance(holder, dict) else range(len(holder)) if isinstance(holder, list) else ():
            kept = holder[key]
            for value in [*values, *([kept * 2] if isinstance(kept, list) else [])]:
                holder[key] = value
                yield document
            if isinstance(holder, dict):
                del holder[key]
                yield document
            holder[key] = kept


@pytest.mark.parametrize("kind", PUBLISHED)
def test_our_schema_accepts_and_refuses_what_the_published_one_does(kind):
    published = published_schemas()
    assert set(published) == set(PUBLISHED)
    by_id = {schema["$id"]: schema for schema in published.values()}
    refs = by_id | {"#/$defs/ApplyPath": published["job-posting"]["$defs"]["ApplyPath"]}
    registry = jsonschema_rs.Registry(list(by_id.items()))
    theirs = jsonschema_rs.validator_for(published[kind], registry=registry, validate_formats=True, offline=True)
    words = {word for place, one in walk([published, SCHEMAS]) if place.endswith("/enum") for word in one}
    values = [*ODD_VALUES, *FORMATS.values(), *sorted(words), "Place", "JobPosting", "Organization"]
    chance, verdicts = random.Random(kind), set()
    for schema in [published[kind], SCHEMAS[kind]] * 2:  # from both, so that neither can have a member too many
        for document in variations(fullest(schema, chance, refs), values):
            verdicts.add(verdict := theirs.is_valid(document))
            assert SHAPES[kind].accepts(document) == verdict, document
    assert verdicts == {True, False}


@pytest.mark.parametrize("kind", SCHEMAS)
def test_each_schema_is_sound_and_its_type_is_detected(kind):
    jsonschema.Draft202012Validator.check_schema(SCHEMAS[kind])
    document = fullest(SCHEMAS[kind], random.Random(1))
    if kind == "upload-error":
        document["error_code"] = "upload_too_large"
    assert validate(document, kind) == []
    assert detect(document) == kind


@pytest.mark.parametrize("kind", PUBLISHED)
def test_a_document_that_lacks_a_member_is_still_told_what_it_lacks(kind):
    whole = fullest(SCHEMAS[kind], random.Random(1))
    for name in SCHEMAS[kind]["required"]:
        lacking = {member: value for member, value in whole.items() if member != name}
        assert [(one.pointer, one.is_missing) for one in validate(lacking)] == [(f"/{name}", True)]


def test_a_pattern_does_not_overlook_a_final_newline():
    assert validate({"agent_id": "example.a\n", "signers": ["https://a.example"]})[0].pointer == "/agent_id"


@pytest.fixture
def run(tmp_path, capsys):
    def run(document, *arguments):
        (tmp_path / "a.json").write_text(document if isinstance(document, str) else json.dumps(document))
        status = dispatch(["validate", "ojcp", str(tmp_path / "a.json"), *map(str, arguments)])
        return status, "".join(capsys.readouterr())

    return run


def test_a_posting_without_a_title_is_reported_as_just_that(run):
    status, output = run([POSTING, {name: value for name, value in POSTING.items() if name != "title"}])
    assert status == 1
    assert output.splitlines()[0].endswith("error: job-posting: /1/title is missing: this member is required")


def test_a_fault_in_one_of_several_locations_is_pointed_at(run):
    posting = copy.deepcopy(POSTING)
    posting["jobLocation"][1]["address"]["addressCountry"] = 32
    assert "/jobLocation/1/address/addressCountry is 32: expected a string" in run(posting)[1]


def test_what_only_the_text_forbids_is_a_warning(run):
    status, output = run(POSTING | {"official_job_url": "http://harbor.example/"})
    assert status == 0
    assert "warning: job-posting: /official_job_url" in output


@pytest.mark.parametrize("value", ["1e999", "9" * 400, "[" * 600 + "]" * 600, '"\\ud800"', "{}"], ids=range(5))
@pytest.mark.parametrize("member", ["datePosted", "urgency", "error_code", "status"])
def test_odd_json_is_judged_and_crashes_nothing(run, member, value):
    text = f'{{"application_id": "a", "title": "a", "{member}": {value}}}'
    assert run(text)[0] in (0, 1)
    assert json.loads(run(text, "--json", "--type", "job-posting")[1])["valid"] is False


def test_a_users_copy_of_the_schemas_replaces_ours(run):
    early = upstream_data("ojcp", "schemas-v0.1")
    detail = {"ojcp_version": "0.3", "job": POSTING}
    assert run(detail)[0] == 0
    status, output = run(detail, "--schemas", early)
    assert status == 1
    assert "/job/jobLocation" in output  # through a $ref to another file


@pytest.mark.parametrize(
    "schema",
    ["{", '{"$id": "x:y", "type": 7}', '{"$id": "x:y", "$ref": "other.json"}', "{}", '{"$id": 7, "$schema": "x"}'],
)
def test_schemas_that_cannot_be_used_are_a_usage_error(run, tmp_path, schema):
    (tmp_path / "schemas").mkdir()
    (tmp_path / "schemas" / "job-posting.json").write_text(schema)
    status, output = run(POSTING, "--schemas", tmp_path / "schemas")
    assert (status, len(output.splitlines())) == (2, 1)
