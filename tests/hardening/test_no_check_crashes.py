"""Damaged replies give findings, never an `error`; and our framing holds however bytes are cut."""

import json
import os

import anyio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engine.toy import judged
from tests.hardening.mutation import scattered_damage
from tests.hardening.support import TARGETS
from wireproof import InProcess, limits, rawjson

SEEDS = int(os.environ.get("MUTATION_SEEDS", "8"))


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize(("protocol", "transport"), TARGETS)
def test_no_result_is_an_error(protocol, transport, seed):
    report = scattered_damage(protocol, transport, seed)
    assert {result.id: result.evidence for result in report.having("error")} == {}


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.lists(st.sampled_from([b"\n", b"\r", b"a", b"{", b"\xe2\x80\xa8", b"\xff"])).map(b"".join)))
def test_lines_do_not_depend_on_how_the_bytes_were_cut(chunks):
    class Chunked:
        async def serve_stdio(self, stdin, stdout):
            for chunk in filter(None, chunks):
                await stdout.send(chunk)
                await anyio.sleep(len(chunk) % 2 * 0.001)

    seen = []

    async def read_all(run):
        pipe = await run.launch()
        await pipe.exit_status(30)
        seen.extend(line.body for line in pipe.lines)
        return "read"

    judged(read_all, InProcess(Chunked))
    whole = b"".join(chunks)
    assert seen == (whole.removesuffix(b"\n").split(b"\n") if whole else [])


DOCUMENTS = st.recursive(
    st.none() | st.text(alphabet='[]{}",\\a'),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(alphabet='[{"\\'), inner),
    max_leaves=8,
)


def depth(value):
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(depth, value.values() if isinstance(value, dict) else value), default=0)


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(DOCUMENTS, st.integers(limits.JSON_DEPTH - 4, limits.JSON_DEPTH + 1))
def test_depth_is_measured_without_being_fooled_by_strings(document, wrappers):
    data = b"[" * wrappers + json.dumps(document).encode() + b"]" * wrappers
    assert rawjson.measure(data)[1] == (wrappers + depth(document) > limits.JSON_DEPTH)
