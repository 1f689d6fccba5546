"""Whole runs, browser launch included. Upstream has no command to compare with: a person clicks through its page."""

from tests.bench.harness import timed
from tests.bench.latency import delayed
from tests.support import WIREPROOF, serving

RUN = [*WIREPROOF, "run", "webmcp"]
PAGE = """<!doctype html><script>
for (let number = 0; number < %d; number++) document.modelContext.registerTool({
  name: `find_${number}`,
  description: "Finds something.",
  inputSchema: {
    type: "object",
    properties: { query: { type: "string" }, limit: { type: "integer", minimum: 1 } },
    required: ["query"],
  },
  annotations: { readOnlyHint: true },
  execute: ({ query }) => (typeof query === "string" ? { found: [query] } : { error: "query must be text" }),
});
</script>"""


def rows(scratch):
    for tools in (10, 100):
        (page := scratch / f"webmcp-{tools}.html").write_text(PAGE % tools)
        yield timed(
            f"webmcp: a page of {tools} read-only tools", [*RUN, page], note="includes the 1 s wait for late tools"
        )
    with serving("webmcp") as url:
        everything = ["--allow", "disposable", "--profile", "upstream"]
        yield timed("webmcp: the shop, every tool, loopback", [*RUN, url, *everything])
        with delayed(url) as far:
            yield timed("webmcp: the shop, every tool, 50 ms away", [*RUN, far, *everything])
