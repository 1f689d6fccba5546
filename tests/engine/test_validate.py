"""`wireproof validate`, with a validator of the test's own."""

import io
import json
import random
import tracemalloc
from dataclasses import dataclass

import pytest

from wireproof import option
from wireproof.cli import dispatch, validate
from wireproof.validation import Defect, Judge, Judgement, Validator, reading
from wireproof.validation.reading import Broken, Document, documents


@dataclass(frozen=True)
class Options:
    most: int = option(9, "the largest n", parse=int)


class Rising(Judge):
    """Each document has an `n`, which should rise."""

    def __init__(self, type, options):
        self.type, self.most, self.last = type or "step", options.most, 0

    def judge(self, document):
        if "n" not in document:
            return Judgement(self.type, [Defect("/n", "n is required")])
        if not isinstance(document["n"], int) or document["n"] > self.most:
            return Judgement(self.type, [Defect("/n", "expected a small number", document["n"])])
        before, self.last = self.last, document["n"]
        return Judgement(self.type, [Defect("/n", "it should rise", self.last, True)] if self.last < before else [])

    def finish(self):
        return [Defect("", "the last step is 7")] if self.last == 7 else []


@pytest.fixture
def run(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(validate, "command_for", lambda *_: Validator(["step", "stair"], Rising, Options))
    monkeypatch.chdir(tmp_path)

    def run(files, *arguments):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        status = dispatch(["validate", "steps", *(arguments or files)])
        return status, "".join(capsys.readouterr())

    return run


def read(data):
    return list(documents(io.BytesIO(data)))


def test_an_error_gives_the_file_the_pointer_the_value_and_the_rule(run):
    status, output = run({"a.json": '[{"n": 1},\n {"n": "x"},\n {}]', "b.json": '{"n": 1}'})
    assert status == 1
    assert output.splitlines() == [
        'a.json:2: error: step: /1/n is "x": expected a small number',
        "a.json:3: error: step: /2/n is missing: n is required",
        "b.json: valid (step)",
        "4 documents in 2 files: 2 invalid, 2 errors, 0 warnings",
    ]


def test_state_lasts_for_one_file_and_a_warning_leaves_it_valid(run):
    status, output = run({"a.jsonl": '{"n": 5}\n{"n": 2}\n', "b.json": '{"n": 1}'})
    assert status == 0
    assert [line for line in output.splitlines() if "warning:" in line] == [
        "a.jsonl:2: warning: step: /n is 2: it should rise"
    ]


def test_an_array_is_read_as_one_whatever_the_file_is_called(run):
    assert run({"a.jsonl": '[\n{"n": 1},\n{"n": 2}\n]\n'})[1].startswith("a.jsonl: valid (2 × step)")


def test_a_judge_may_fault_the_whole_file(run):
    assert run({"a.json": '{"n": 7}'})[1].startswith("a.json: error: the last step is 7")


def test_json_output_is_one_document(run):
    status, output = run(
        {"a.jsonl": '{"n": 3}\n{"n":\n{"n": 1e999}\n'}, "a.jsonl", "--json", "--most", "2", "-t", "stair"
    )
    result = json.loads(output, parse_constant=pytest.fail)
    assert (status, result["valid"], result["counts"]["invalid"]) == (1, False, 3)
    assert [(one["line"], one["column"], one["type"], one.get("value")) for one in result["problems"]] == [
        (1, None, "stair", 3),
        (2, 6, None, None),
        (3, None, "stair", None),
    ]


def test_folders_are_searched_and_stdin_is_read(run, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b'{"n": 1}\n{"n": 2}\n')))
    files = {"site/.well-known/a.json": '{"n": 1}', "site/node_modules/b.json": "{}", "site/notes.txt": "x"}
    status, output = run(files, "site", "-")
    assert status == 0
    assert output.splitlines()[:2] == ["site/.well-known/a.json: valid (step)", "<stdin>: valid (2 × step)"]


@pytest.mark.parametrize(
    "arguments", [["nowhere.json"], ["a.json", "--type", "stpe"], ["empty"], ["--json"], ["a.json", "--most", "x"]]
)
def test_bad_usage_is_one_line_and_exit_2(run, arguments):
    status, output = run({"a.json": '{"n": 1}', "empty/notes.txt": ""}, *arguments)
    assert (status, len(output.splitlines())) == (2, 1)


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize("content", ["", "\n"])
def test_an_empty_file_is_not_valid(run, name, content):
    assert run({name: content})[0] == 1


def test_a_documents_text_cannot_act(run):
    _, output = run({"::error a.json": json.dumps({"n": "\x1b[2J\n::error x\u202e\ud800"})})
    assert not set("\x1b\u202e") & set(output)
    assert not any(line.startswith("::") for line in output.splitlines())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", ['{\n"n": "é"\n}\n', '[\n{"n": "é"},\n{}\n]', '{"n": "é"}\n\n{"n":\n{}\n'])
def test_a_file_as_people_save_it_reads_as_the_clean_one(encoding, text):
    assert read(text.replace("\n", "\r\n").encode(encoding)) == read(text.encode())


@pytest.mark.parametrize(
    ("data", "line", "column"),
    [
        (b'{\n  "a": 1,\n}', 2, 9),
        (b'{\n  "NaN": NaN}', 2, 10),
        (b'{\n "a": "caf\xe9"}', 2, 11),
        (b'{\n"a": 1} x', 2, 9),
        (b"[{},\n {},\n]", 3, 1),
        (b"[{}\n {}]", 2, 2),
        (b"[{}] []", 1, 6),
        (b"[{}", 1, 4),
        (b"[" * 100_000, 1, 2),
    ],
    ids=range(9),
)
def test_broken_json_gives_line_and_column(data, line, column):
    assert read(data)[-1][:2] == (line, column)


def test_an_array_reads_as_the_standard_parser_does_wherever_the_window_cuts_it(monkeypatch):
    chance = random.Random(4)
    items = [12345.5e10, 'a "quoted" é, ]', {"k": [True, None, "x" * 40]}, [], -7]
    for _ in range(400):
        monkeypatch.setattr(reading, "_CHUNK", chance.randrange(4, 60))
        text = json.dumps(chance.choices(items, k=8), indent=chance.choice([None, 1]))
        if chance.random() < 0.5:
            cut = chance.randrange(1, len(text))
            text = text[:cut] + chance.choice(["", "?", ","]) + text[cut + 1 :]
        got = read(text.encode())
        try:
            expected = json.loads(text)
        except json.JSONDecodeError as error:
            assert isinstance(got[-1], Broken), text
            assert "trailing comma" in error.msg or got[-1][:2] == (error.lineno, error.colno), text
        else:
            assert [item.value for item in got] == expected


@pytest.mark.parametrize("layout", ["[{}]", "{}"], ids=["array", "lines"])
def test_memory_does_not_grow_with_the_file(layout):
    data = layout.format(("," if "[" in layout else "\n").join([json.dumps({"text": "x" * 2000})] * 5000)).encode()
    tracemalloc.start()
    try:
        assert sum(isinstance(item, Document) for item in documents(io.BytesIO(data))) == 5000
        assert tracemalloc.get_traced_memory()[1] < len(data) / 4
    finally:
        tracemalloc.stop()
