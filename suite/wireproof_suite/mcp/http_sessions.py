"""Legacy HTTP sessions. A server need not have any."""

from itertools import zip_longest

from wireproof import Level, NotApplicable, NotTested, Violation, check, gather, probe, show
from wireproof.wire.exchange import MALFORMED
from wireproof_spec.mcp.formats import SESSION_ID
from wireproof_spec.mcp.names import MODERN
from wireproof_suite.mcp.client import Connection
from wireproof_suite.mcp.era import Era, in_legacy
from wireproof_suite.mcp.evidence import got, seen
from wireproof_suite.mcp.http import HTTP, TRANSPORTS
from wireproof_suite.mcp.negotiation import ANCIENT, afresh
from wireproof_suite.mcp.replies import Reply

_FEWEST_VARYING = 6  # characters in which ids must differ to be anything but a counter or a clock


def session_id(era: Era) -> str:
    if era.connection.session_id is None:
        raise NotApplicable("the server issues no session id")
    return era.connection.session_id


@probe
async def spare(era: Era) -> Connection:
    """A session that was opened only to be deleted."""
    session_id(era)
    connection = await era.session.open(era.revision)
    if connection.session_id == session_id(era):
        raise NotTested("every client gets the same session id, so none can be ended; see http-session-unique")
    await connection.close()
    return connection


async def deletion(era: Era) -> Reply:
    if farewell := (await spare(era)).farewell:
        return farewell
    raise NotTested("DELETE of a spare session got no reply")


@check(
    "http-session-charset",
    spec=TRANSPORTS,
    transports=HTTP,
    fix="Use only visible ASCII in a session id, as a UUID does.",
)
@in_legacy
async def http_session_charset(era: Era) -> str:
    """A session id has only the characters 0x21 to 0x7E."""
    if bad := [character for character in session_id(era) if not SESSION_ID.fullmatch(character)]:
        raise Violation(
            **seen("the session id has the character", show(bad[0]), "only 0x21 to 0x7E", era.opening.exchange)
        )
    return f"the session id is {len(session_id(era))} visible ASCII characters"


@check(
    "http-session-unique",
    spec=TRANSPORTS,
    level=Level.SHOULD,
    transports=HTTP,
    replayable=False,  # a recording keeps no session id
    fix="Draw each session id from a secure random source.",
)
@in_legacy
async def http_session_unique(era: Era) -> str:
    """Sessions get different ids, which are no counter."""
    ids = [session_id(era)]
    others = await gather(afresh(era.session, ANCIENT), afresh(era.session, MODERN))
    ids += [one.connection.session_id for one in others if one.connection.session_id]
    if len(ids) < 2:
        ids += filter(None, [(await afresh(era.session, era.revision)).connection.session_id])
    if len(ids) < 2:
        raise NotTested("no second session opened")
    varying = sum(len(set(column)) > 1 for column in zip_longest(*ids))
    if len(set(ids)) < len(ids) or varying < _FEWEST_VARYING:
        observed = f"in only {varying} of their characters" if len(set(ids)) == len(ids) else "not at all"
        raise Violation(**seen("session ids differ", observed, "ids that cannot be guessed", era.opening.exchange))
    return f"{len(ids)} sessions have unrelated ids"


@check(
    "http-session-missing",
    spec=TRANSPORTS,
    level=Level.SHOULD,
    transports=HTTP,
    fix="Answer 400 to a request that lacks the session id.",
)
@in_legacy
async def http_session_missing(era: Era) -> str:
    """A server that needs the session id answers a request without it with 400."""
    session_id(era)
    reply = await era.send(await era.plain(), headers={"Mcp-Session-Id": None}, tags=[MALFORMED])
    if reply.has_result:
        raise NotApplicable("the server serves requests that have no session id")
    if reply.status != 400:
        raise Violation(**got("a request with no session id", reply, "HTTP 400"))
    return "a request with no session id got HTTP 400"


@check(
    "http-session-delete",
    spec=TRANSPORTS,
    level=Level.SHOULD,
    transports=HTTP,
    fix="End the session on DELETE and answer 2xx, or answer 405.",
)
@in_legacy
async def http_session_delete(era: Era) -> str:
    """DELETE with a session id gives a success status, or 405."""
    reply = await deletion(era)
    if reply.status != 405 and not 200 <= reply.status < 300:
        raise Violation(**got("DELETE of a session", reply, "HTTP 2xx or 405"))
    return f"DELETE got HTTP {reply.status}"


@check(
    "http-session-terminated",
    spec=TRANSPORTS,
    transports=HTTP,
    fix="Answer 404 to the id of a session that has ended: that is the client's signal to start again.",
)
@in_legacy
async def http_session_terminated(era: Era) -> str:
    """After a session is deleted, a request with its id gets 404."""
    if not 200 <= (status := (await deletion(era)).status) < 300:
        raise NotApplicable(f"DELETE got HTTP {status}, so the session has not ended")
    reply = await (await spare(era)).request(await era.plain_method(), tags=[MALFORMED])
    if reply.status != 404:
        raise Violation(**got("a request in a deleted session", reply, "HTTP 404"))
    return "a request in a deleted session got HTTP 404"


@check(
    "http-session-unknown",
    spec=TRANSPORTS,
    level=Level.SHOULD,
    transports=HTTP,
    fix="Answer 404 to a session id that you do not know, as after a restart.",
)
@in_legacy
async def http_session_unknown(era: Era) -> str:
    """A session id that was never issued gets 404."""
    session_id(era)
    invented = "-".join(era.run.token(digits) for digits in (8, 4, 4, 4, 12))
    reply = await era.send(await era.plain(), headers={"Mcp-Session-Id": invented}, tags=[MALFORMED])
    if reply.status != 404:
        raise Violation(**got("a session id that was never issued", reply, "HTTP 404"))
    return "a session id that was never issued got HTTP 404"
