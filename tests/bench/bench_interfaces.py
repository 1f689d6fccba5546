"""The same run through the library, the pytest plugin and a recording."""

import sys

from tests.bench.harness import timed
from tests.support import WIREPROOF, cli, serving

PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]


def rows(scratch):
    for protocol in ("cgp", "mcp", "ojcp"):
        rest = protocol == "ojcp"  # its site limits the rate
        recording = scratch / f"{protocol}.json"
        with serving(protocol) as url:
            assert cli("run", protocol, url, "--record", recording).returncode == 0
            script = f"import wireproof; assert wireproof.run({protocol!r}, {url!r}).passed"
            yield timed(f"{protocol}, `wireproof.run`", [sys.executable, "-c", script], rest=rest)
            test = f"from wireproof.testing import conformance\ntest_provider = conformance({protocol!r}, {url!r})"
            (scratch / "test_provider.py").write_text(test)
            yield timed(f"{protocol}, pytest, an item per check", [*PYTEST, "test_provider.py"], cwd=scratch, rest=rest)
        yield timed(f"{protocol}, `--replay`", [*WIREPROOF, "run", protocol, "--replay", recording])

    (scratch / "test_other.py").write_text("def test_sum(): assert 1 + 1 == 2")
    yield timed(
        "pytest in a project that does not use the plugin",
        [*PYTEST, "test_other.py"],
        peer_name="`-p no:wireproof`",
        peer=[*PYTEST, "-p", "no:wireproof", "test_other.py"],
        cwd=scratch,
    )
