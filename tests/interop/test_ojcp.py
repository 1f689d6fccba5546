"""The official MCP client against our careers site, and our checks against a site on the official SDK."""

import json
import os
import shlex
import subprocess

import pytest

from tests.interop.peers import python_peer
from tests.support import cli, listening, serving

pytestmark = pytest.mark.interop

APPLICANT = """
import json, sys, anyio
from mcp import Client, MCPError

async def main():
    async with Client(sys.argv[1]) as client:
        async def call(tool, **arguments):
            return (await client.call_tool(tool, arguments)).structured_content

        agent = {"agent_id": "test.wireproof.interop", "acting_on_behalf_of": "human_user"}
        job = (await call("search_jobs", query="platform engineer"))["jobs"][0]
        opened = await call("begin_application", job_id=job["ojcp_id"], agent_declaration=agent)
        session = {name: opened[name] for name in ("application_id", "session_token")}
        submitted = await call("submit_application", **session, application_data={"answers": {"may-work": True}})
        polled = await call("check_application_status", application_id=opened["application_id"])
        try:
            await call("get_job_detail", job_id="none")
        except MCPError as error:
            refusal = [error.code, error.data["error_code"]]
        print(json.dumps([opened["status"], submitted["status"], polled["status"], refusal]))

anyio.run(main)
"""

# As a provider's author would first write it: the SDK's own errors, sessions and event streams.
SDK_SITE = """
import json, socket, sys, uvicorn
from mcp.server.mcpserver import MCPServer
from starlette.responses import JSONResponse

listener = socket.create_server(("127.0.0.1", 0))
origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
server = MCPServer("careers")
JOBS = [{"ojcp_id": id, "title": "Nurse", "employer": {"name": "A"}, "datePosted": "2026-01-05"} for id in "abc"]

@server.custom_route("/.well-known/ojcp.json", ["GET"])
async def manifest(request):
    offer = {"tools": ["search_jobs", "get_job_detail"], "mcp_endpoint": origin + "/mcp"}
    return JSONResponse({"ojcp_version": "0.2", "provider": {"name": "A"}, **offer})

@server.tool()
def search_jobs(query: str, pagination: dict | None = None) -> str:
    found = [job for job in JOBS if query in job["title"].lower()]
    offset, limit = (pagination or {}).get("offset", 0), (pagination or {}).get("limit", 10)
    page = found[offset : offset + limit]
    counts = {"total_results": len(found), "returned": len(page), "offset": offset}
    return json.dumps({"ojcp_version": "0.2", "query": query, **counts, "jobs": page})

@server.tool()
def get_job_detail(job_id: str) -> dict:
    job = {job["ojcp_id"]: job for job in JOBS}[job_id]
    return {"ojcp_version": "0.2", "job": job, "employer_context": job["employer"]}

print("listening on", origin, file=sys.stderr, flush=True)
uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error")).run([listener])
"""


@pytest.fixture(scope="module")
def sdk_python():
    return python_peer("ojcp-mcp", "mcp==2.4.1") / "python"


@pytest.fixture(scope="module")
def site():
    with serving("ojcp") as url:
        yield url


def test_the_official_mcp_client_searches_begins_submits_and_polls(site, sdk_python):
    done = subprocess.run([sdk_python, "-c", APPLICANT, f"{site}/mcp"], capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == ["pending_submission", "submitted", "submitted", [-32000, "job_not_found"]]


def test_the_mcp_checks_fail_nothing_on_our_site(site):
    report = json.loads(cli("run", "mcp", f"{site}/mcp", "--allow", "disposable", "--json").stdout)
    assert report["counts"]["pass"] > 10
    assert [(one["id"], one["evidence"]) for one in report["results"] if one["status"] in ("fail", "error")] == []


def test_a_site_on_the_official_sdk_fails_only_for_the_form_of_its_errors(sdk_python):
    with listening([sdk_python, "-c", SDK_SITE]) as url:
        results = json.loads(cli("run", "ojcp", url, "--json").stdout)["results"]
    status = {one["id"]: one["status"] for one in results}
    assert status["search-paging"] == status["job-detail-valid"] == "pass"
    assert {id for id in status if status[id] in ("fail", "error")} == {"error-envelope"}


def test_upstreams_suite_against_our_site(site):
    """Its 0.1.0 knows neither 0.3 nor a job in two places, and begins without the declaration that sites should ask."""
    if not (command := shlex.split(os.environ.get("WIREPROOF_OJCP_UPSTREAM", ""))):
        pytest.skip("not run: set WIREPROOF_OJCP_UPSTREAM to the command of ojcp-conformance, which is in no registry")
    output = subprocess.run([*command, "test", site, "--json"], capture_output=True, text=True, timeout=60).stdout
    report = json.loads(output[output.index("{") :])
    failed = {one["test"] for one in report["results"] if one["status"] == "failed"}
    assert report["passed"] >= 7
    assert failed <= {"manifest-valid", "search-jobs-valid-schema", "begin-application-returns-session"}
