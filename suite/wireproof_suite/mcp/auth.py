"""The challenge of a protected server. Needing credentials is no fault."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from wireproof import Concern, NotApplicable, NotTested, Violation, check, probe, show
from wireproof.rawjson import strings_at, text_at
from wireproof.wire.exchange import Exchange
from wireproof.wire.origins import origin_of
from wireproof_spec.mcp.names import LEGACY, MODERN
from wireproof_suite.mcp.client import FEELER
from wireproof_suite.mcp.evidence import finding, got, seen
from wireproof_suite.mcp.http import HTTP
from wireproof_suite.mcp.replies import Reply
from wireproof_suite.mcp.session import Session
from wireproof_suite.mcp.spec import modern

_AUTHORIZATION = modern("basic/authorization")
_METADATA_URL = re.compile(r'resource_metadata\s*=\s*(?:"([^"]+)"|([^\s,"]+))', re.I)
_WELL_KNOWN = "/.well-known/oauth-protected-resource"


class Metadata(NamedTuple):
    url: str
    exchange: Exchange | None  # None if it is on another origin, where we do not go


async def open_with(session: Session, authorization: str | None) -> Reply:
    """The opening request, with none of the user's headers."""
    is_modern = (await session.survey()).has_modern or session.options.spec_version == MODERN
    headers = {"Authorization": authorization}
    connection = await session.connect(
        MODERN if is_modern else LEGACY[0], credentials=False, headers=headers, tags=FEELER
    )
    return await (connection.discover() if is_modern else connection.initialize())


@probe
async def challenge(session: Session) -> Reply:
    openings = [one.reply for one in (await session.survey()).attempts]
    anonymous = [await open_with(session, None)] if session.run.headers else openings
    if refused := [reply for reply in anonymous if reply.status == 401]:
        return refused[0]
    raise NotApplicable(f"a request with no credentials got {anonymous[0].describe()}, not a 401")


@probe
async def metadata(session: Session) -> Metadata | None:
    """What the challenge names; failing that, what is at a well-known address."""
    run = session.run
    if named := _METADATA_URL.search((await challenge(session)).exchange.headers.get("www-authenticate", "")):
        url = named[1] or named[2]
        is_here = origin_of(url) == origin_of(run.url)
        return Metadata(url, await run.http.request("GET", url, credentials=False) if is_here else None)
    parts = urlsplit(run.url)
    for path in dict.fromkeys([_WELL_KNOWN + parts.path.rstrip("/"), _WELL_KNOWN]):
        url = parts._replace(path=path, query="", fragment="").geturl()
        exchange = await run.http.request("GET", url, credentials=False, tags=FEELER)
        if exchange.status == 200 and exchange.object.keys() & {"resource", "authorization_servers"}:
            return Metadata(url, exchange)
    return None


@check(
    "auth-challenge",
    spec=_AUTHORIZATION,
    transports=HTTP,
    fix='Send `WWW-Authenticate: Bearer resource_metadata="URL"` with the 401.',
)
async def auth_challenge(session: Session) -> str:
    """A 401 leads to the server's resource metadata: in `WWW-Authenticate`, or at the well-known address.

    A server may have a scheme of its own, so this is a warning unless --oauth is given.
    """
    found = await metadata(session)
    if found is None:
        expected = f"resource_metadata in WWW-Authenticate, or a document at {_WELL_KNOWN}"
        evidence = seen("the 401 leads to", "no resource metadata", expected, (await challenge(session)).exchange)
        if session.options.oauth:
            raise Violation(**evidence)
        raise Concern(**evidence)
    return f"the 401 leads to {show(found.url)}"


@check(
    "auth-metadata",
    spec=_AUTHORIZATION,
    transports=HTTP,
    fix="Serve RFC 9728 metadata with `resource` and at least one of `authorization_servers`.",
)
async def auth_metadata(session: Session) -> str:
    """The resource metadata has `resource` and an authorization server, which is not contacted."""
    found = await metadata(session)
    if found is None:
        raise NotApplicable("the server publishes no resource metadata; see auth-challenge")
    if found.exchange is None:
        raise NotTested(f"the metadata is on another origin, {show(found.url)}, so it was not fetched")
    document, status = found.exchange.json, found.exchange.status
    if status != 200 or not text_at(document, "resource") or not strings_at(document, "authorization_servers"):
        observed = show(document, 100) if status == 200 else f"HTTP {status}"
        raise Violation(
            **seen(
                "the resource metadata is",
                observed,
                "resource and at least one of authorization_servers",
                found.exchange,
            )
        )
    return f"the metadata names {show(strings_at(document, 'authorization_servers'))}"


@check(
    "auth-bad-token",
    spec=_AUTHORIZATION,
    transports=HTTP,
    fix="Validate every bearer token, and answer 401 to one that fails.",
)
async def auth_bad_token(session: Session) -> str:
    """A protected server answers an invented bearer token with 401. With no sign of OAuth this is a warning."""
    is_oauth = await metadata(session) is not None or session.options.oauth
    reply = await open_with(session, f"Bearer wireproof-invalid-{session.run.token()}")
    if reply.status != 401:
        raise finding(is_oauth)(**got("an invented bearer token", reply, "HTTP 401"))
    return "an invented bearer token got HTTP 401"
