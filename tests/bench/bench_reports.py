"""`render`, `diff` and a baseline."""

import json

from tests.bench.harness import timed
from tests.support import WIREPROOF, cli, serving


def rows(scratch):
    with serving("cgp", "ignore-kinds") as broken:
        baseline = ["--baseline", scratch / "known.json"]
        report = json.loads(cli("run", "cgp", broken, "--json", *baseline, "--update-baseline").stdout)
        yield timed("`run cgp --baseline`", [*WIREPROOF, "run", "cgp", broken, *baseline])

    [failure] = (result for result in report["results"] if result["status"] == "fail")
    for size in (10, 500, 5000):
        path = scratch / f"{size}.json"
        results = [failure | {"id": f"check-{number}"} for number in range(size)]
        path.write_text(json.dumps(report | {"results": results, "baseline": None}))
        formats = [f"--report={scratch / 'out'}.{suffix}" for suffix in ("html", "md", "xml")]
        yield timed(f"`render` {size:,} failures as HTML, Markdown and JUnit", [*WIREPROOF, "render", path, *formats])
        yield timed(f"`diff`, {size:,} failures a side", [*WIREPROOF, "diff", path, path])
