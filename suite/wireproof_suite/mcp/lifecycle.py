"""Opening a session, and the legacy handshake."""

import re
from collections.abc import Callable

from wireproof import Concern, Level, NotApplicable, NotTested, Violation, check, count, probe, show
from wireproof.wire.exchange import Exited
from wireproof_spec.mcp.names import LEGACY, MODERN
from wireproof_suite.mcp.client import FEELER, CredentialsNeeded
from wireproof_suite.mcp.detection import Attempt, attempt, initialize
from wireproof_suite.mcp.era import Era, in_legacy
from wireproof_suite.mcp.evidence import got, misshapen, problems, seen, unanswered
from wireproof_suite.mcp.links import StdioLink
from wireproof_suite.mcp.session import Session
from wireproof_suite.mcp.spec import legacy, modern

ANCIENT = "1999-01-01"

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


@probe
async def after_discovery(session: Session) -> Attempt | None:
    """A legacy stdio server's second process, which has seen only `server/discover`, is asked to initialize."""
    found = await session.survey()
    if found.has_modern or not found.discover or not isinstance(found.discover.connection.link, StdioLink):
        return None
    connection = found.discover.connection
    connection.revision, connection.link.answers_requests = LEGACY[0], True
    return await initialize(connection, ANCIENT)


@probe
async def afresh(session: Session, version: str) -> Attempt:
    """`initialize` on a new connection, which is never told `notifications/initialized`."""
    answer = await initialize(await session.connect(LEGACY[0]), version)
    if answer.reply.needs_credentials:
        raise CredentialsNeeded(answer.exchange)
    return answer


async def require_second_copy(session: Session) -> None:
    if isinstance((await afresh(session, LEGACY[0])).failure, Exited):
        raise NotTested("a second copy of the server exits while the first runs, so this probe has no process")


@probe
async def fallback(session: Session) -> Attempt:
    """The answer to a version that never existed."""
    reused = await after_discovery(session)
    answer = reused if reused and reused.reply.has_result else await afresh(session, ANCIENT)
    if isinstance(answer.failure, Exited):
        await require_second_copy(session)
    return answer


async def negotiate(session: Session, version: str, is_fine: Callable[[str], bool]) -> Attempt:
    """To spare a launch, first ask a used process again. A server need not allow that, so only good news counts."""
    spare = await fallback(session)
    if session.run.transport == "stdio" and spare.reply.has_result:
        async with session.spare_turn:
            again = await attempt(spare.connection, spare.connection.initialize(version, tags=FEELER, timeout=1))
        if again.version and is_fine(again.version):
            return again
    return await afresh(session, version)


@check(
    "init-version-unknown",
    spec=_LIFECYCLE,
    fix="Echo the client's version only if you implement it; otherwise answer with the newest that you do.",
)
@in_legacy
async def init_version_unknown(era: Era) -> str:
    """Asked for a version that it does not support, the server answers with one that it does, or with an error.

    Asks for 1999-01-01.
    """
    answer = await fallback(era.session)
    if answer.failure:
        raise Violation(**unanswered(f"initialize asking for {ANCIENT}", answer.failure))
    if answer.version == ANCIENT:
        raise Violation(
            **seen(f"asked for {ANCIENT}, the server", "agreed to it", "a version that it supports", answer.exchange)
        )
    return f"asked for {ANCIENT}, got {show(answer.version) if answer.version else answer.describe()}"


@check("init-version-stable", spec=_LIFECYCLE, fix="When the client asks for a version that you support, echo it.")
@in_legacy
async def init_version_stable(era: Era) -> str:
    """A version that the server has offered comes back unchanged when a client asks for it."""
    offered = sorted({era.revision, (await fallback(era.session)).version or era.revision} & set(LEGACY))
    for version in offered:
        if version == era.opening.sent["params"]["protocolVersion"]:
            answer = Attempt(era.connection, era.opening)
        else:
            answer = await negotiate(era.session, version, version.__eq__)
        if answer.version not in LEGACY:
            raise NotTested(f"initialize asking for {version} named no known revision: {answer.describe()}")
        if answer.version != version:
            raise Violation(
                **seen(
                    f"asked for {version}, which it had offered, the server answered",
                    show(answer.version),
                    version,
                    answer.exchange,
                )
            )
    return f"{' and '.join(offered)} came back unchanged"


@check("init-version-latest", spec=_LIFECYCLE, level=Level.SHOULD, fix="Fall back to your newest legacy revision.")
@in_legacy
async def init_version_latest(era: Era) -> str:
    """The version that the server falls back to is the newest legacy one that it accepts."""
    answer = await fallback(era.session)
    if answer.version not in LEGACY:
        raise NotApplicable("the server does not fall back to a known revision")
    asked = era.opening.sent["params"]["protocolVersion"]
    for newer in (version for version in LEGACY if version > answer.version):
        accepted = (
            era.opening.result.get("protocolVersion")
            if newer == asked
            else (await negotiate(era.session, newer, newer.__ne__)).version
        )
        if accepted == newer:
            raise Violation(
                **seen("the server falls back to", answer.version, f"{newer}, which it accepts", answer.exchange)
            )
    return f"falls back to {answer.version}, and accepts nothing newer"


@check(
    "init-no-modern-handshake",
    spec=modern("basic/versioning"),
    needs=("init-version-unknown",),
    fix="Leave 2026-07-28 out of the versions that `initialize` can agree to.",
)
@in_legacy
async def init_no_modern_handshake(era: Era) -> str:
    """`initialize` never agrees to 2026-07-28, which has no handshake. An error is fine."""
    answer = await negotiate(era.session, MODERN, MODERN.__ne__)
    if answer.failure:
        raise NotTested(f"initialize asking for {MODERN}: {answer.describe()}")
    if answer.version == MODERN:
        raise Violation(**seen("initialize agreed to", MODERN, "a revision that has a handshake", answer.exchange))
    return f"asked for {MODERN}, got {show(answer.version) if answer.version else answer.describe()}"


async def uninitialized(session: Session) -> None:
    """Give a connection that was never told `notifications/initialized` the time to speak too soon."""
    await session.eras(until=LEGACY[0])
    spare = await fallback(session)
    if session.run.transport == "stdio" and spare.reply.has_result:
        async with session.spare_turn:
            await attempt(spare.connection, spare.connection.request("ping", tags=FEELER, timeout=1))


@check(
    "init-no-early-requests",
    spec=_LIFECYCLE,
    level=Level.SHOULD,
    watch=True,
    probes=(uninitialized,),
    fix="Wait for `notifications/initialized` before you ask the client for anything.",
)
async def init_no_early_requests(session: Session) -> str:
    """Until `notifications/initialized` arrives, the server sends no request but `ping`.

    Withholds that notification on a spare connection.
    """
    early = [said for said in await session.heard(until=LEGACY[0]) if not said.connection.greeting]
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
    if not early:
        raise NotTested("no spare connection opened; see init-version-unknown")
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
