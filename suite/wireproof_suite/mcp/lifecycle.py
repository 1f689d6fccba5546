"""Opening a session."""

import re

from wireproof import Concern, Level, NotTested, Violation, check, count, show
from wireproof_spec.mcp.names import LEGACY
from wireproof_suite.mcp.era import Era, in_legacy
from wireproof_suite.mcp.evidence import got, misshapen, problems, seen, unanswered
from wireproof_suite.mcp.session import Session
from wireproof_suite.mcp.spec import legacy, modern

_LIFECYCLE = legacy("basic/lifecycle")


@check(
    "handshake",
    spec=modern("basic/versioning"),
    core=True,
    always=True,
    fix="Answer `initialize`, `server/discover` or both with a result; the server's stderr may say why it did not.",
)
async def handshake(session: Session) -> str:
    """The server opens at least one era: the legacy one with `initialize`, or the modern one with `server/discover`.

    Tries both. Every other check then runs in the newest revision of each era that opened.
    """
    if eras := await session.served_eras():
        return "serves " + " and ".join(f"{era.revision} ({'modern' if era.is_modern else 'legacy'})" for era in eras)
    found = await session.survey()
    first = found.attempts[0]
    if found.claims_modern:
        raise NotTested("the server names a modern revision, but discovery failed; see modern-discover")
    if first.failure:
        raise Violation(**unanswered("initialize" if found.initialize else "server/discover", first.failure))
    raise Violation(**got(first.reply.method, first.reply, "a result, here or from the other era's opening request"))


@check("init-result", spec=_LIFECYCLE, fix="Return protocolVersion, capabilities and serverInfo, with the right types.")
@in_legacy
async def init_result(era: Era) -> str:
    """The result of `initialize` has its required members, and names a revision that exists."""
    for problem in problems(era.opening, era.revision):
        raise Violation(**misshapen("the initialize result", problem, era.opening.exchange))
    version = era.opening.result["protocolVersion"]
    if version not in LEGACY:
        evidence = seen("protocolVersion is", show(version), "one of " + ", ".join(LEGACY), era.opening.exchange)
        if re.fullmatch(r"\d{4}-\d\d-\d\d", version):
            raise Concern(**evidence)
        raise Violation(**evidence)
    return f"negotiated {version}, with the capabilities {show(sorted(era.capabilities))}"


@check(
    "init-no-early-requests",
    spec=_LIFECYCLE,
    level=Level.SHOULD,
    watch=True,
    replayable=False,
    fix="Wait for `notifications/initialized` before you ask the client for anything.",
)
async def init_no_early_requests(session: Session) -> str:
    """Until `notifications/initialized` arrives, the server sends no request but `ping`.

    Holds that notification back while the other era is tried, and for good on spare connections.
    """
    early = [said for said in await session.heard(until=LEGACY[0]) if said.is_early]
    for said in early:
        if said.is_request and said.method != "ping":
            raise Violation(
                **seen(
                    "before notifications/initialized the server sent",
                    show(said.method),
                    "no request but ping",
                    said.exchange,
                )
            )
    return f"{count(len(early), 'message')} before notifications/initialized, and no request among them"


@check("ping-empty", spec=legacy("basic/utilities/ping"), fix="Answer `ping` with the result `{}`.")
@in_legacy
async def ping_empty(era: Era) -> str:
    """`ping` gets an empty result."""
    reply = await era.ping()
    if reply.has_error:
        raise Violation(**got("ping", reply, "an empty result"))
    if any(problems(reply, era.revision)) or reply.result.keys() - {"_meta", "resultType"}:
        raise Violation(**seen("the result of ping is", show(reply.result), "{}", reply.exchange))
    return "ping got an empty result"
