"""The modern era: discovery, and what each request must bring."""

from wireproof import Level, NotApplicable, NotTested, Outcome, Violation, check, count, each, probe, show
from wireproof.rawjson import JsonObject, dig, encode, object_at, strings_at
from wireproof.wire.exchange import MALFORMED
from wireproof_spec.mcp import names
from wireproof_spec.mcp.formats import META_KEY
from wireproof_spec.mcp.names import INVALID_PARAMS, METHOD_NOT_FOUND, MODERN
from wireproof_suite.mcp.client import FEELER
from wireproof_suite.mcp.detection import FUTURE, attempt
from wireproof_suite.mcp.era import FEATURES, Era, in_modern, without
from wireproof_suite.mcp.evidence import got, misshapen, problems, seen, unanswered
from wireproof_suite.mcp.replies import Reply
from wireproof_suite.mcp.session import Session
from wireproof_suite.mcp.spec import modern

_BASE = modern("basic")
_VERSIONING = modern("basic/versioning")


def is_refused_with(reply: Reply, *codes: int) -> bool:
    return reply.status in (0, 400) and not reply.lacks_code(*codes)


@check(
    "modern-discover",
    spec=modern("server/discover"),
    fix="Answer `server/discover` with supportedVersions and capabilities.",
)
async def modern_discover(session: Session) -> str:
    """A modern server answers `server/discover` with a result of the right shape, which lists the version in use."""
    found = await session.survey()
    if found.discover and found.claims_modern and not found.has_modern:
        subject = f"the server says that it supports {MODERN}, but server/discover ended so:"
        raise Violation(**seen(subject, found.discover.describe(), "a result", found.discover.exchange))
    (era,) = await session.eras(since=MODERN)
    for problem in problems(era.opening, MODERN):
        raise Violation(**misshapen("the discover result", problem, era.opening.exchange))
    versions = era.opening.result["supportedVersions"]
    if MODERN not in versions:
        raise Violation(
            **seen(
                "supportedVersions is",
                show(versions),
                f"{MODERN}, which it just served, among them",
                era.opening.exchange,
            )
        )
    return f"supports {show(versions)}, with the capabilities {show(sorted(era.capabilities))}"


@check(
    "modern-no-handshake",
    spec=_BASE,
    transports=("stdio",),
    fix="Serve any request that has its `_meta`, whether or not discovery came first.",
)
@in_modern
async def modern_no_handshake(era: Era) -> str:
    """A request is served without discovery before it."""
    feature = next(filter(era.declares, FEATURES), None)
    if feature is None:
        raise NotApplicable("the server declares no tools, resources or prompts")
    await era.listing(f"{feature}/list")
    first = (await era.session.survey()).first_list
    if first is None or feature != "tools":
        connection = await era.session.connect(MODERN)
        first = await attempt(connection, connection.request(f"{feature}/list", tags=FEELER))
    if not first.reply.has_result:
        raise Violation(
            **seen(f"{feature}/list before discovery ended so:", first.describe(), "a result", first.exchange)
        )
    return f"{feature}/list was served before any discovery"


@check(
    "modern-meta-required",
    spec=_BASE,
    fix="Refuse a request whose `_meta` lacks the version or the capabilities, with -32602 (HTTP 400).",
)
@in_modern
async def modern_meta_required(era: Era) -> Outcome:
    """A request that lacks a required `_meta` key gets error -32602, whatever earlier requests said.

    On stdio, a server of both eras may take a request with no version for a legacy one, so it is sent none.
    """
    lacks: dict[str, tuple[str, ...]] = {"clientCapabilities": ("_meta", names.CAPABILITIES_KEY)}
    if era.is_http or await era.session.is_modern_only():
        lacks |= {"protocolVersion": ("_meta", names.VERSION_KEY), "_meta": ("_meta",)}

    async def judge(what: str) -> str:
        reply = await era.send(without(await era.plain(), "params", *lacks[what]), tags=[MALFORMED])
        # With no version in the body, the version header also fails to match it.
        lawful = [INVALID_PARAMS, *([names.HEADER_MISMATCH] if era.is_http and what != "clientCapabilities" else [])]
        if not is_refused_with(reply, *lawful):
            raise Violation(**got(f"a request with no {what}", reply, "HTTP 400 with " * era.is_http + "error -32602"))
        return f"got {reply.describe()}"

    return (await each(lacks, judge)).conclude(f"refused without {', '.join(lacks)}")


@check("modern-client-info-optional", spec=_BASE, fix="Do not require `clientInfo`.")
@in_modern
async def modern_client_info_optional(era: Era) -> str:
    """A request with no `clientInfo` is served."""
    reply = (await era.send(without(await era.plain(), "params", "_meta", names.CLIENT_KEY))).required()
    if not reply.has_result:
        raise Violation(**got("a request with no clientInfo", reply, "a result"))
    return "a request with no clientInfo was served"


@probe
async def from_the_future(era: Era) -> list[Reply]:
    """The replies to an unknown version: as the first request and, on stdio, after good ones."""
    first = (await era.session.survey()).future
    replies = [first.reply] if first and not first.failure else []
    if not era.is_http or not replies:
        replies.append(await era.send(await era.plain({"_meta": {names.VERSION_KEY: FUTURE}}), tags=[MALFORMED]))
    return replies


@check(
    "modern-unsupported-version",
    spec=_VERSIONING,
    fix="Check the version of every request; refuse with -32022 and `data.supported` and `data.requested`.",
)
@in_modern
async def modern_unsupported_version(era: Era) -> str:
    """A version that the server does not support gets error -32022, with the versions that it does.

    Asks for 2099-01-01, as the first request and after good ones.
    """
    for number, reply in enumerate(await from_the_future(era)):
        asked = f"the version {FUTURE}{', after requests in a supported one,' * number}"
        if not is_refused_with(reply, names.UNSUPPORTED_VERSION):
            raise Violation(**got(asked, reply, "HTTP 400 with " * era.is_http + "error -32022"))
        if reply.code and (
            not strings_at(reply.error, "data", "supported") or dig(reply.error, "data", "requested") != FUTURE
        ):
            expected = f'supported (a list of versions) and requested ("{FUTURE}")'
            raise Violation(
                **seen("the data of error -32022 is", show(reply.error.get("data")), expected, reply.exchange)
            )
    return f"the version {FUTURE} got error -32022, with the supported versions"


@check(
    "modern-versions-agree",
    spec=_VERSIONING,
    level=Level.SHOULD,
    needs=("modern-discover",),
    fix="Build `supportedVersions` and `data.supported` from one list.",
)
@in_modern
async def modern_versions_agree(era: Era) -> str:
    """Discovery and error -32022 name the same modern revisions. Either may leave the legacy ones out."""
    refusal = (await from_the_future(era))[0]
    named, discovered = (
        sorted({version for version in versions if version >= MODERN})
        for versions in (
            strings_at(refusal.error, "data", "supported"),
            strings_at(era.opening.result, "supportedVersions"),
        )
    )
    if not strings_at(refusal.error, "data", "supported"):
        raise NotTested("no error named the supported versions; see modern-unsupported-version")
    if named != discovered:
        raise Violation(
            **seen("error -32022 names", show(named), f"{show(discovered)}, as in discovery", refusal.exchange)
        )
    return f"both name {show(named)}"


@check(
    "modern-removed-methods",
    spec=modern("changelog"),
    level=Level.SHOULD,
    needs=("rpc-unknown-method",),
    fix="Answer the methods that 2026-07-28 removed with -32601, when the request is of that revision.",
)
@in_modern
async def modern_removed_methods(era: Era) -> Outcome:
    """`ping` and `logging/setLevel`, which 2026-07-28 removed, get error -32601."""
    removed: dict[str, JsonObject] = {"ping": {}, "logging/setLevel": {"level": "info"}}

    async def judge(method: str) -> str:
        reply = await era.ask_wrongly(method, removed[method])
        if reply.lacks_code(METHOD_NOT_FOUND):
            raise Violation(**got(f"the removed method {method}", reply, "error -32601"))
        return "got error -32601"

    return (await each(removed, judge)).conclude("ping and logging/setLevel got error -32601")


@check("modern-extension-ids", spec=_VERSIONING, fix="Name each extension with a prefix, as in `com.example/name`.")
@in_modern
async def modern_extension_ids(era: Era) -> str:
    """Each key of `capabilities.extensions` is a `_meta` key with a prefix."""
    extensions = object_at(era.capabilities, "extensions")
    if not extensions:
        raise NotApplicable("the server declares no extension")
    for id in extensions:
        if "/" not in id or not META_KEY.fullmatch(id[:1000]):
            raise Violation(**seen("an extension is named", show(id), "prefix/name", era.opening.exchange))
    return f"{count(len(extensions), 'extension')}, each with a prefix"


@check(
    "modern-initialize-hint",
    spec=_VERSIONING,
    level=Level.SHOULD,
    fix="Name your versions in the error for `initialize`: it is all that a legacy client can show its user.",
)
@in_modern
async def modern_initialize_hint(era: Era) -> str:
    """A server of the modern era only names its versions when it refuses `initialize`."""
    refusal = (await era.session.survey()).initialize
    if refusal is None or not await era.session.is_modern_only():
        raise NotApplicable("the server was not seen to refuse initialize")
    if refusal.failure:
        raise Violation(**unanswered("initialize", refusal.failure))
    if MODERN.encode() not in (
        encode(refusal.reply.error) if refusal.reply.has_error else refusal.exchange.answer.body
    ):
        raise Violation(**got("initialize", refusal.reply, f"an error that names {MODERN}"))
    return f"the refusal of initialize names {MODERN}"
