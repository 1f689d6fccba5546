"""Detecting eras, and staying frugal whatever the server's size."""

from dataclasses import replace
from functools import cached_property

import pytest

from tests.mcp.running import findings, run_on
from wireproof_misbehave.mcp.http import AnyOrigin
from wireproof_misbehave.mcp.overlays import Legacy, Modern
from wireproof_providers.mcp.features import Resource
from wireproof_providers.mcp.harbour import HarbourServer
from wireproof_providers.mcp.server import HttpRefusal
from wireproof_spec.mcp.names import REVISIONS


@pytest.mark.parametrize(
    ("server", "revisions"),
    [(HarbourServer, ["2026-07-28", "2025-11-25"]), (Legacy, ["2025-11-25"]), (Modern, ["2026-07-28"])],
)
def test_two_launches_find_and_test_the_eras(server, revisions):
    launches = []
    report = run_on(lambda: launches.append(1) or server())
    assert (report.run.revisions, report.verdict, len(launches)) == (revisions, "conformant", 2)


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize("revision", REVISIONS)
def test_a_pinned_revision_is_the_only_one_tested(revision, transport):
    report = run_on(HarbourServer, transport, spec_version=revision)
    assert (report.run.revisions, report.verdict, findings(report)) == ([revision], "conformant", {})


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize(("server", "revision"), [(Legacy, "2026-07-28"), (Modern, "2025-06-18")])
def test_a_pinned_revision_that_is_not_served_is_no_failure(server, revision, transport):
    report = run_on(server, transport, spec_version=revision)
    assert report.verdict == "untested" and f"does not serve {revision}" in report.reason


def test_an_old_sse_endpoint_is_named():
    class Old(HarbourServer):
        async def admit(self, call):
            if call.request.method != "GET":
                raise HttpRefusal(405)

        async def get(self, call):
            await call.write(b"event: endpoint\ndata: /messages\n\n")
            await call.wait_closed()

    report = run_on(Old, "http")
    assert report.verdict == "untested" and "HTTP+SSE" in report.reason


def test_a_url_that_is_not_mcp_is_untested():
    class Elsewhere(HarbourServer):
        path = "/other"

    report = run_on(Elsewhere, "http")
    assert report.verdict == "untested" and "HTTP 404" in report.reason


@pytest.mark.parametrize("loser", [0, 1])
def test_a_server_that_cannot_run_twice_at_once_fails_nothing(loser):
    running, launches = [], []

    class Exclusive(Legacy):
        async def serve_stdio(self, stdin, stdout):
            launches.append(self)
            if running or len(launches) == loser:
                return 1
            running.append(self)
            try:
                return await super().serve_stdio(stdin, stdout)
            finally:
                running.clear()

    report = run_on(Exclusive)
    assert findings(report) == {} and report["tools-list-shape"].status == "pass"


def test_serving_any_origin_is_only_a_warning_off_loopback(monkeypatch):
    monkeypatch.setattr("wireproof_suite.mcp.http.is_loopback", lambda url: False)
    assert run_on(AnyOrigin, "http", only=["http-origin"])["http-origin"].status == "warn"


def test_five_thousand_tools():
    class Many(HarbourServer):
        page_size = 5000

        @cached_property
        def own_tools(self):
            return [replace(tool, name=f"tool_{n}") for tool in HarbourServer().own_tools[:1] for n in range(5000)]

    report = run_on(Many)
    assert report.verdict == "conformant" and report["tools-input-valid"].evidence.startswith("5000 tools")


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_resources_of_twenty_megabytes(transport):
    class Large(HarbourServer):
        def resources(self):
            return [Resource(f"harbour://large/{n}", "large", "text/plain", text) for n in range(5)]

    text = "x" * 20_000_000
    report = run_on(Large, transport)
    assert report.verdict == "conformant" and report["resources-read-shape"].evidence == "1 resource read"
