"""Running the suite on a server class, in this process and on the proof's fast clock."""

import anyio

from wireproof import App, InProcess, Settings
from wireproof.proof.fast_clock import FastLoop
from wireproof.registry import suite_for
from wireproof.runner import Runner


def run_on(server, transport="stdio", *, only=(), settings=None, **options):
    target = InProcess(server) if transport == "stdio" else App(server().http_app(), "/mcp")

    async def run():
        return await Runner(suite_for("mcp"), Settings(target, only=only, options=options, **(settings or {}))).report()

    return anyio.run(run, backend_options={"loop_factory": FastLoop})


def findings(report):
    return {result.id: result.evidence for result in report.having("fail", "warn", "error")}
