"""Python parses JSON that is nested too deep for it to walk or write, so each reader needs a limit of its own."""

import pytest

from tests.support import cli, free_port
from wireproof import limits, rawjson

NOWHERE = ["--", "true"]
READERS = {
    "posting": ('{"title": @}', ["validate", "ojcp", "--type", "job-posting", "FILE"], 1, "limit of 200 levels"),
    "frame": ('{"id": "a", "kind": @}', ["validate", "cgp", "--json", "FILE"], 1, "limit of 200 levels"),
    "value": ('{"id": "a", "score": @}', ["validate", "cgp", "--json", "FILE"], 1, '"valid": false'),
    "report": ('{"format": @}', ["diff", "FILE", "FILE"], 2, "is not a wireproof report"),
    "baseline": ('{"format": @}', ["run", "cgp", "--baseline", "FILE", *NOWHERE], 2, "is not a wireproof baseline"),
    "recording": ('{"format": @}', ["run", "cgp", "--replay", "FILE"], 2, "has the format"),
    "keyring": ('{"agents": @}', ["run", "ojcp", "--keyring", "FILE", "URL"], 2, "deeper than 200"),
    "servers": ('{"mcpServers": @}', ["run", "mcp", "--client-config", "FILE"], 2, "deeper than 200"),
    "manifest": ('{"turn": @}', ["run", "agent-post-runtime", "FILE"], 2, "deeper than 200"),
    "tasks": ("[@]", ["run", "webmcp", "--tasks", "FILE", "FILE"], 2, "deeper than 200"),
}


def nested(depth):
    return '{"a":' * depth + "1" + "}" * depth


@pytest.mark.parametrize("reader", READERS)
def test_a_deep_file_gets_a_short_refusal(reader, tmp_path):
    template, command, status, said = READERS[reader]
    (path := tmp_path / "deep.json").write_text(template.replace("@", nested(40_000)))
    words = {"FILE": path, "URL": f"http://127.0.0.1:{free_port()}"}

    done = cli(*(words.get(word, word) for word in command))

    output = done.stdout + done.stderr
    assert len(output) < 2000
    assert (done.returncode, said in output) == (status, True), output


def test_the_limit_on_nesting_is_exact():
    assert rawjson.parse(nested(limits.JSON_DEPTH))
    with pytest.raises(ValueError, match="nested deeper than 200 levels"):
        rawjson.parse(nested(limits.JSON_DEPTH + 1))
