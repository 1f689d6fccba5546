"""The manifest: that it is there, valid and complete."""

import re
from collections.abc import Iterator

from wireproof import Level, Violation, check, count, show
from wireproof.rawjson import JsonObject, dig, object_at, objects_at, strings_at
from wireproof.wire.exchange import Exchange
from wireproof.wire.origins import is_loopback
from wireproof_spec.ojcp.tools import TOOLS
from wireproof_spec.ojcp.validation import SHAPES
from wireproof_suite.ojcp.judging import require_shape
from wireproof_suite.ojcp.session import Session
from wireproof_suite.ojcp.spec import cite

_RECOMMENDED = ("feed_endpoints", "apply_paths", "auth", "rate_limits")


@check(
    "manifest-fetch",
    spec=cite("manifest-discovery"),
    core=True,
    fix="Serve the manifest, a JSON object, at /.well-known/ojcp.json.",
)
async def manifest_fetch(site: Session) -> str:
    """A provider serves a JSON object at /.well-known/ojcp.json."""
    exchange = await site.discovery()
    if exchange.status // 100 != 2:
        seen = f"HTTP {exchange.status}"
    elif problem := exchange.answer.json_error or exchange.answer.utf8_error:
        seen = f"a body that is not JSON ({problem})"
    elif not isinstance(exchange.json, dict):
        seen = show(exchange.json, 60)
    else:
        return f"HTTP {exchange.status} with a JSON object"
    raise Violation(
        f"GET {served_from(exchange)} gave {seen}, expected a JSON object",
        expected="a JSON object",
        observed=seen,
        exchange=exchange,
    )


@check(
    "manifest-valid",
    spec=cite("manifest-format"),
    fix="Mend the member named; `wireproof validate ojcp` lists every fault.",
)
async def manifest_valid(site: Session) -> str:
    """The manifest fits its schema."""
    manifest = await site.manifest()
    require_shape("the manifest", SHAPES["manifest"], manifest, await site.discovery())
    return f"a valid manifest of OJCP {manifest['ojcp_version']}"


async def _require_member(site: Session, name: str, holds: bool, expected: str) -> str:
    manifest = await site.manifest()
    seen = show(manifest[name]) if name in manifest else "missing"
    if not holds:
        raise Violation(
            f"the manifest's {name} is {seen}, expected {expected}",
            expected=expected,
            observed=seen,
            exchange=await site.discovery(),
        )
    return f"{name} is {seen}"


@check("manifest-has-version", spec=cite("manifest-format"), fix='Add "ojcp_version": "0.3".')
async def manifest_has_version(site: Session) -> str:
    """The manifest names its version of the protocol."""
    return await _require_member(site, "ojcp_version", bool((await site.manifest()).get("ojcp_version")), "a version")


@check("manifest-has-tools", spec=cite("manifest-format"), fix="List the names of the tools in `tools`.")
async def manifest_has_tools(site: Session) -> str:
    """The manifest has an array of tools."""
    return await _require_member(site, "tools", isinstance((await site.manifest()).get("tools"), list), "an array")


@check(
    "manifest-has-search-jobs",
    spec=cite("tools"),
    needs=("manifest-has-tools",),
    fix="Implement search_jobs, and declare it.",
)
async def manifest_has_search_jobs(site: Session) -> str:
    """The manifest declares search_jobs, the one tool that every provider must have."""
    declared = strings_at(await site.manifest(), "tools")
    return await _require_member(site, "tools", "search_jobs" in declared, "search_jobs among them")


@check("manifest-has-mcp-endpoint", spec=cite("manifest-format"), level=Level.SHOULD, fix="Add mcp_endpoint.")
async def manifest_has_mcp_endpoint(site: Session) -> str:
    """The manifest names an MCP endpoint."""
    return await _require_member(site, "mcp_endpoint", bool((await site.manifest()).get("mcp_endpoint")), "a URL")


@check(
    "manifest-recommended-members",
    spec=cite("conformance-provider"),
    level=Level.SHOULD,
    fix="Add what is named, so that agents need not guess.",
)
async def manifest_recommended_members(site: Session) -> str:
    """The manifest has the recommended members, and declares the five recommended tools."""
    manifest = await site.manifest()
    lacking = [name for name in _RECOMMENDED if name not in manifest]
    if declared := strings_at(manifest, "tools"):
        lacking += [f"the tool {name}" for name in list(TOOLS)[1:] if name not in declared]
    if lacking:
        seen = ", ".join(lacking)
        raise Violation(
            f"the manifest lacks {seen}, which the protocol recommends",
            expected="every recommended member",
            observed=f"no {seen}",
            exchange=await site.discovery(),
        )
    return f"it has {', '.join(_RECOMMENDED)} and the recommended tools"


def require_media_type(subject: str, exchange: Exchange, *allowed: str) -> str:
    seen = exchange.answer.media_type
    if seen not in allowed:
        expected = " or ".join(allowed)
        raise Violation(
            f"{subject} is served as {show(seen)}, expected {expected}",
            expected=expected,
            observed=show(seen),
            exchange=exchange,
        )
    return f"{subject} is served as {seen}"


def require_max_age(subject: str, exchange: Exchange, recommended: int) -> str:
    """A shorter life is the provider's to choose."""
    header = exchange.headers.get("cache-control", "")
    age = re.search(r'(?<![\w-])max-age="?(\d{1,12})', header, re.I)
    if not age or int(age[1]) > recommended:
        seen, expected = show(header) if header else "missing", f"max-age={recommended}"
        raise Violation(
            f"Cache-Control on {subject} is {seen}, expected {expected}",
            expected=expected,
            observed=seen,
            exchange=exchange,
        )
    return f"Cache-Control is {show(header)}"


def require_https(site: Session, subject: str, url: object, exchange: Exchange) -> None:
    """A site that is tested on loopback may point to loopback."""
    if not isinstance(url, str) or url.lower().startswith("https://"):
        return
    if not (is_loopback(url) and is_loopback(site.run.url)):
        raise Violation(
            f"{subject} is {show(url)}, expected an https URL", expected="https", observed=show(url), exchange=exchange
        )


@check("manifest-content-type", spec=cite("manifest-discovery"), fix="Send Content-Type: application/json.")
async def manifest_content_type(site: Session) -> str:
    """The manifest is served as application/json."""
    await site.manifest()
    return require_media_type("the manifest", await site.discovery(), "application/json")


@check(
    "manifest-cache-header",
    spec=cite("security-data-freshness"),
    level=Level.SHOULD,
    fix="Send Cache-Control: max-age=3600.",
)
async def manifest_cache_header(site: Session) -> str:
    """The manifest may be cached, for an hour at most."""
    await site.manifest()
    return require_max_age("the manifest", await site.discovery(), 3600)


def _endpoints(manifest: JsonObject) -> Iterator[tuple[str, object]]:
    yield "mcp_endpoint", manifest.get("mcp_endpoint")
    for name in ("search", "detail", "apply_init"):
        yield f"feed_endpoints.{name}", object_at(manifest, "feed_endpoints").get(name)
    yield "resume_upload.endpoint", dig(manifest, "resume_upload", "endpoint")
    for verifier in objects_at(manifest, "supported_verifiers"):
        yield "a verifier_manifest_url", verifier.get("verifier_manifest_url")


def served_from(exchange: Exchange) -> str:
    """Where an exchange ended up, after any redirect."""
    return exchange.request.start.partition(" ")[2] if exchange.request else ""


@check("endpoints-https", spec=cite("security-transport"), fix="Serve every endpoint over HTTPS, and declare it so.")
async def endpoints_https(site: Session) -> str:
    """The manifest, and every endpoint that it declares, is on HTTPS. Loopback is exempt."""
    manifest, exchange = await site.manifest(), await site.discovery()
    urls = [
        (name, url) for name, url in [("the manifest's own URL", served_from(exchange)), *_endpoints(manifest)] if url
    ]
    for name, url in urls:
        require_https(site, name, url, exchange)
    return f"{count(len(urls), 'URL')}, each on HTTPS or loopback"
