"""Our checks against pages that use other people's polyfills, and against other people's pages."""

import os
import shutil
from pathlib import Path

import pytest

from tests.interop.peers import node_peer
from tests.webmcp.support import findings, in_browser

pytestmark = pytest.mark.interop

POLYFILLS = ("@mcp-b/webmcp-polyfill@5.1.0", "@mcp-b/global@5.1.0", "global-1@npm:@mcp-b/global@1.2.1")
WITHOUT_NATIVE = "delete Document.prototype.modelContext"
PAGE = """<!doctype html><script>{first}</script><script src="polyfill.js"></script><script>
  let calls = 0;
  {context}.registerTool({{
    name: "greet",
    description: "Greets someone.",
    inputSchema: {{ type: "object", properties: {{ name: {{ type: "string" }} }}, required: ["name"] }},
    annotations: {{ readOnlyHint: true }},
    async execute({{ name }}) {{
      if (name === "wireproof") {fault};
      return {{ content: [{{ type: "text", text: `Hello, ${{name}}.` }}] }};
    }},
  }});
</script>"""


@pytest.mark.parametrize(("fault", "expected"), [("0", {}), ("localStorage.n = ++calls", {"read-only-honest": "fail"})])
@pytest.mark.parametrize(
    ("package", "first", "context"),
    [
        ("@mcp-b/webmcp-polyfill", "", "document.modelContext"),
        ("@mcp-b/webmcp-polyfill", WITHOUT_NATIVE, "document.modelContext"),
        ("@mcp-b/global", "", "navigator.modelContext"),
        ("@mcp-b/global", WITHOUT_NATIVE, "document.modelContext"),
        ("global-1", "", "navigator.modelContext"),
    ],
)
def test_a_polyfilled_page_is_judged_by_its_tools(tmp_path, package, first, context, fault, expected):
    modules = node_peer("webmcp-polyfills", *POLYFILLS) / "node_modules"
    shutil.copy(modules / package / "dist" / "index.iife.js", tmp_path / "polyfill.js")
    (tmp_path / "index.html").write_text(PAGE.format(first=first, context=context, fault=fault))
    report = in_browser(tmp_path, offline=True, wait=0.2, allow="disposable", skip="stable-surface")

    assert (findings(report), report["valid-input"].status) == (expected, "pass")


@pytest.mark.nightly
@pytest.mark.parametrize(
    "demo",
    [
        "coffee-shop",
        "doors",
        "explainer",
        "french-bistro",
        "order-tracking",
        "pizza-maker",
        "real-estate-map",
        "ticket-booking",
    ],
)
def test_chromes_demonstration_pages_fail_nothing(demo):
    if not (demos := os.environ.get("WEBMCP_DEMOS")):
        pytest.skip("not run: set WEBMCP_DEMOS to the demos folder of GoogleChromeLabs/webmcp-tools at 9626f8d")
    report = in_browser(Path(demos, demo), offline=True, wait=1, allow="disposable")

    assert report.passed
    assert report["tools-discovered"].status == "pass"
