"""Legacy version negotiation. These checks run late, since on stdio they may initialize a used process again."""

from collections.abc import Callable

from wireproof import Isolation, Level, NotApplicable, NotTested, Violation, check, probe, show
from wireproof.wire.exchange import Exited
from wireproof_spec.mcp.names import LEGACY, MODERN
from wireproof_suite.mcp.client import FEELER, Connection, CredentialsNeeded, hello
from wireproof_suite.mcp.detection import Attempt, attempt, initialize
from wireproof_suite.mcp.era import Era, in_legacy
from wireproof_suite.mcp.evidence import got, seen, unanswered
from wireproof_suite.mcp.links import StdioLink
from wireproof_suite.mcp.session import Session
from wireproof_suite.mcp.spec import legacy, modern

ANCIENT = "1999-01-01"

_LIFECYCLE = legacy("basic/lifecycle")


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


async def again(era: Era, version: str) -> Attempt:
    """To spare a launch, ask a used process. A server need not allow that, so only good news counts."""

    async def ask(connection: Connection) -> Attempt:
        return await attempt(connection, connection.request("initialize", hello(version), tags=FEELER, timeout=1))

    spare = await after_discovery(era.session)
    if spare and spare.reply.has_result:
        return await ask(spare.connection)
    async with era.turn() as connection:
        answer = await ask(connection)
    if answer.failure:
        era.replace_process(answer.failure)
    return answer


async def negotiate(era: Era, version: str, is_fine: Callable[[str], bool]) -> Attempt:
    if not era.is_http and (answer := await again(era, version)).version and is_fine(str(answer.version)):
        return answer
    answer = await afresh(era.session, version)
    if isinstance(answer.failure, Exited):
        await require_second_copy(era.session)
    return answer


@probe
async def fallback(era: Era) -> Attempt:
    """The answer to a version that never existed."""
    reused = await after_discovery(era.session)
    if reused and reused.reply.has_result:
        return reused
    # A used process that repeats an old first answer is not falling back.
    is_newest = era.opening.sent["params"]["protocolVersion"] == LEGACY[0]
    return await negotiate(era, ANCIENT, lambda got: not reused and got == (era.revision if is_newest else LEGACY[0]))


@check(
    "init-version-unknown",
    spec=_LIFECYCLE,
    isolation=Isolation.ALONE,
    fix="Echo the client's version only if you implement it; otherwise answer with the newest that you do.",
)
@in_legacy
async def init_version_unknown(era: Era) -> str:
    """Asked for a version that it does not support, the server answers with one that it does, or with an error.

    Asks for 1999-01-01.
    """
    answer = await fallback(era)
    if answer.failure:
        raise Violation(**unanswered(f"initialize asking for {ANCIENT}", answer.failure))
    if answer.reply.is_crash:
        raise Violation(**got(f"initialize asking for {ANCIENT}", answer.reply, "a version that it supports"))
    if answer.version == ANCIENT:
        raise Violation(
            **seen(f"asked for {ANCIENT}, the server", "agreed to it", "a version that it supports", answer.exchange)
        )
    return f"asked for {ANCIENT}, got {show(answer.version) if answer.version else answer.describe()}"


@check(
    "init-version-stable",
    spec=_LIFECYCLE,
    isolation=Isolation.ALONE,
    fix="When the client asks for a version that you support, echo it.",
)
@in_legacy
async def init_version_stable(era: Era) -> str:
    """A version that the server has offered comes back unchanged when a client asks for it."""
    offered = sorted({era.revision, (await fallback(era)).version or era.revision} & set(LEGACY))
    for version in offered:
        if version == era.opening.sent["params"]["protocolVersion"]:
            answer = Attempt(era.connection, era.opening)
        else:
            answer = await negotiate(era, version, version.__eq__)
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


@check(
    "init-version-latest",
    spec=_LIFECYCLE,
    isolation=Isolation.ALONE,
    level=Level.SHOULD,
    fix="Fall back to your newest legacy revision.",
)
@in_legacy
async def init_version_latest(era: Era) -> str:
    """The version that the server falls back to is the newest legacy one that it accepts."""
    answer = await fallback(era)
    if answer.version not in LEGACY:
        raise NotApplicable("the server does not fall back to a known revision")
    asked = era.opening.sent["params"]["protocolVersion"]
    for newer in (version for version in LEGACY if version > answer.version):
        accepted = (
            era.opening.result.get("protocolVersion")
            if newer == asked
            else (await negotiate(era, newer, newer.__ne__)).version
        )
        if accepted == newer:
            raise Violation(
                **seen("the server falls back to", answer.version, f"{newer}, which it accepts", answer.exchange)
            )
    return f"falls back to {answer.version}, and accepts nothing newer"


@check(
    "init-no-modern-handshake",
    spec=modern("basic/versioning"),
    isolation=Isolation.ALONE,
    needs=("init-version-unknown",),
    fix="Leave 2026-07-28 out of the versions that `initialize` can agree to.",
)
@in_legacy
async def init_no_modern_handshake(era: Era) -> str:
    """`initialize` never agrees to 2026-07-28, which has no handshake. An error is fine."""
    answer = await negotiate(era, MODERN, MODERN.__ne__)
    if answer.failure or answer.reply.is_crash:
        raise NotTested(f"initialize asking for {MODERN}: {answer.describe()}")
    if answer.version == MODERN:
        raise Violation(**seen("initialize agreed to", MODERN, "a revision that has a handshake", answer.exchange))
    return f"asked for {MODERN}, got {show(answer.version) if answer.version else answer.describe()}"
