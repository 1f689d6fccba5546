"""What happens before the first check and after the last."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from wireproof import Run, gather
from wireproof.rawjson import text_at
from wireproof.wire.exchange import MAY_GO_UNANSWERED, WireFailure, succeeded
from wireproof_suite.algenta import matrix, plans
from wireproof_suite.algenta.adapters import start_adapters
from wireproof_suite.algenta.session import MAY_FAIL, Session


@asynccontextmanager
async def open_session(run: Run) -> AsyncIterator[Session]:
    engine = Session(run)
    run.source_revision = engine.options.engine_build
    run.details["engine"] = engine.base
    run.http.trust(engine.mcp_url)
    # First, so that a framework that is not installed leaves no record behind.
    engine.adapters = await start_adapters(engine)
    await gather(_make_contact(engine), _identify(engine))
    yield engine
    await gather(*(adapter.close() for adapter in engine.adapters))
    matrix.report(engine)


async def _make_contact(engine: Session) -> None:
    """One case goes ahead of the rest, so that a wrong key is not tried dozens of times, nor a silence waited out."""
    try:
        await plans.first_case(engine)
    except WireFailure as failure:
        engine.out_of_reach = failure


async def _identify(engine: Session) -> None:
    """The vendor publishes this route, but not its members, so nothing is asked of the answer."""
    with suppress(WireFailure):
        answer = await engine.call("GET /v1/version", tags=[MAY_FAIL, MAY_GO_UNANSWERED])

        def first(*names: str) -> str | None:
            return next(filter(None, (text_at(answer.json, name) for name in names)), None)

        if succeeded(answer):
            engine.run.provider_name = first("name")
            engine.run.provider_version = first("engine_version", "version", "api_version")
            engine.run.source_revision = engine.run.source_revision or first("git_sha", "commit", "build")
