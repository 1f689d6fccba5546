"""`render`, `diff`, a baseline, the library and the pytest plugin."""

import json
import sys

from tests.bench.harness import timed
from tests.support import WIREPROOF, cli, serving

PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]


def rows(scratch):
    with serving("cgp", "ignore-kinds") as broken, serving("cgp") as honest:
        baseline = ["--baseline", scratch / "known.json"]
        report = json.loads(cli("run", "cgp", broken, "--json", *baseline, "--update-baseline").stdout)
        yield timed("`run cgp --baseline`", [*WIREPROOF, "run", "cgp", broken, *baseline])
        script = f"import wireproof; assert wireproof.run('cgp', {honest!r}).passed"
        yield timed("`wireproof.run('cgp', url)`", [sys.executable, "-c", script])
        test = f"from wireproof.testing import conformance\ntest_provider = conformance('cgp', {honest!r})"
        (scratch / "test_provider.py").write_text(test)
        yield timed("pytest, an item per cgp check", [*PYTEST, "test_provider.py"], cwd=scratch)

    (scratch / "test_other.py").write_text("def test_sum(): assert 1 + 1 == 2")
    yield timed(
        "pytest in a project that does not use the plugin",
        [*PYTEST, "test_other.py"],
        peer_name="`-p no:wireproof`",
        peer=[*PYTEST, "-p", "no:wireproof", "test_other.py"],
        cwd=scratch,
    )

    [failure] = (result for result in report["results"] if result["status"] == "fail")
    for size in (10, 500, 5000):
        path = scratch / f"{size}.json"
        results = [failure | {"id": f"check-{number}"} for number in range(size)]
        path.write_text(json.dumps(report | {"results": results, "baseline": None}))
        formats = [f"--report={scratch / 'out'}.{suffix}" for suffix in ("html", "md", "xml")]
        yield timed(f"`render` {size:,} failures as HTML, Markdown and JUnit", [*WIREPROOF, "render", path, *formats])
        yield timed(f"`diff`, {size:,} failures a side", [*WIREPROOF, "diff", path, path])
