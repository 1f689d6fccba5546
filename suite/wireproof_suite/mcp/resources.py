"""Resources and their templates."""

from wireproof import (
    Cases,
    Concern,
    Level,
    NotApplicable,
    NotTested,
    Outcome,
    Violation,
    check,
    count,
    limits,
    probe,
    show,
)
from wireproof.rawjson import is_number, text_at
from wireproof.wire.exchange import OPAQUE, OverLimit
from wireproof_spec.mcp.formats import BALANCED_BRACES, NOT_IN_URI, URI_SCHEME, URI_TEMPLATE
from wireproof_spec.mcp.names import INVALID_PARAMS, METHOD_NOT_FOUND, RESOURCE_NOT_FOUND
from wireproof_suite.mcp.calls import BULK_BYTES
from wireproof_suite.mcp.content import complete_result, judge_content
from wireproof_suite.mcp.era import Era, in_legacy, per_era
from wireproof_suite.mcp.evidence import finding, got, misshapen, problems, seen
from wireproof_suite.mcp.replies import Listing, Reply
from wireproof_suite.mcp.spec import legacy, modern

_RESOURCES = modern("server/resources")
_SAMPLE = 3


def judge_list_shape(era: Era, listing: Listing) -> None:
    for page in listing.useful_pages:
        for problem in problems(page, era.revision):
            raise Violation(**misshapen(page.method, problem, page.exchange))


def texts_listed(listing: Listing, member: str) -> list[tuple[str, Reply]]:
    found = [(text_at(item, member), page) for page in listing.useful_pages for item in listing.items_of(page)]
    return [(text, page) for text, page in found if text is not None]


@check(
    "resources-list-shape",
    spec=_RESOURCES,
    fix="Give each resource a `name`, and a `uri` with a scheme and percent-encoding.",
)
@per_era()
async def resources_list_shape(era: Era) -> str:
    """Every page of `resources/list` has its shape, and every URI a scheme. An unescaped character is a warning."""
    listing = await era.listing("resources/list")
    judge_list_shape(era, listing)
    for uri, page in (uris := texts_listed(listing, "uri")):
        if not URI_SCHEME.match(uri):
            raise Violation(**seen("a resource has the uri", show(uri), "a URI with a scheme", page.exchange))
    for uri, page in uris:
        if bad := NOT_IN_URI.search(uri):
            raise Concern(**seen(f"the uri {show(uri)} has", show(bad[0]), "it percent-encoded", page.exchange))
    return f"{count(len(uris), 'resource')} on {count(len(listing.pages), 'page')}"


@check(
    "resources-templates",
    spec=_RESOURCES,
    fix="Answer `resources/templates/list`, with RFC 6570 templates or an empty list.",
)
@per_era()
async def resources_templates(era: Era) -> str:
    """`resources/templates/list` has its shape, and each template follows RFC 6570. Not serving it is a warning."""
    await era.listing("resources/list")
    await era.require_refusals()
    listing = await era.walk("resources/templates/list")
    if listing.pages[0].required().has_error:
        raise Concern(**got("resources/templates/list", listing.pages[0], "a list, which may be empty"))
    judge_list_shape(era, listing)
    for template, page in (found := texts_listed(listing, "uriTemplate")):
        if not URI_TEMPLATE.fullmatch(template):
            # Many libraries allow such names as {user-id}; none reads an unclosed brace.
            evidence = seen("a uriTemplate is", show(template), "RFC 6570 syntax", page.exchange)
            raise finding(not BALANCED_BRACES.fullmatch(template))(**evidence)
    return f"{count(len(found), 'template')}, in a list of the right shape"


async def readable_uris(era: Era) -> list[str]:
    """Listed URIs, with one of each media type first. A client may be meant to fetch web URIs itself."""
    first_of_type: dict[str | None, str] = {}
    uris = []
    for resource in await era.items("resources/list"):
        uri, size = text_at(resource, "uri") or "", resource.get("size")
        is_huge = is_number(size) and size > limits.MESSAGE_BYTES * 0.7
        if URI_SCHEME.match(uri) and not uri.lower().startswith(("http:", "https:")) and not is_huge:
            uris.append(uri)
            first_of_type.setdefault(text_at(resource, "mimeType"), uri)
    if not uris:
        raise NotTested("every listed resource is on the web, too large, or without a usable uri")
    return list(dict.fromkeys([*first_of_type.values(), *uris]))


@probe
async def reads(era: Era) -> dict[str, Reply]:
    """A few resources, one at a time, so that a large one ends the sample."""
    replies: dict[str, Reply] = {}
    for uri in (await readable_uris(era))[:_SAMPLE]:
        try:
            replies[uri] = await era.send(era.message("resources/read", {"uri": uri}), tags=[OPAQUE])
        except OverLimit:
            if not replies:
                raise
            break
        if sum(len(reply.exchange.answer.body) for reply in replies.values()) > BULK_BYTES:
            break
    return replies


@check(
    "resources-read-shape",
    spec=_RESOURCES,
    fix="Return `contents` as an array of items, each with `uri` and either `text` or a base64 `blob`.",
)
@per_era()
async def resources_read_shape(era: Era) -> Outcome:
    """The result of `resources/read` has its shape.

    Reads up to three listed resources.
    """
    cases = Cases()
    for uri, reply in (await reads(era)).items():
        with cases.of(show(uri)):
            judge_content(era, reply, f"reading {show(uri)}")
    return cases.conclude(f"{count(len(cases.outcomes), 'resource')} read", any_pass=True)


@check(
    "resources-listed-readable", spec=_RESOURCES, level=Level.SHOULD, fix="List only the resources that you can read."
)
@per_era()
async def resources_listed_readable(era: Era) -> str:
    """A listed resource can be read."""
    for uri, reply in (replies := await reads(era)).items():
        if reply.required().has_error:
            raise Violation(**got(f"reading the listed {show(uri)}", reply, "its contents"))
    return f"{count(len(replies), 'listed resource')} could be read"


@check(
    "resources-not-found",
    spec=_RESOURCES,
    fix="Answer a URI that you do not have with error -32602 (in the legacy era, -32002 is also right).",
)
@per_era()
async def resources_not_found(era: Era) -> str:
    """A resource that does not exist gets the error for that, never empty `contents`. In the legacy era this warns."""
    await era.listing("resources/list")
    reply = await era.ask("resources/read", {"uri": f"wireproof://absent/{era.run.token(8)}"}, tags=[OPAQUE])
    if reply.has_result and complete_result(reply, "resources/read").get("contents"):
        listing = (await era.served_listings()).get("resources/templates/list")
        if listing and any(template.startswith("{") for template, _ in texts_listed(listing, "uriTemplate")):
            raise NotApplicable("a template matches every URI, so none is absent")
    lawful = [INVALID_PARAMS] if era.is_modern else [RESOURCE_NOT_FOUND, INVALID_PARAMS]
    if reply.lacks_code(*lawful):
        raise finding(era.is_modern)(**got("reading a resource that does not exist", reply, f"error {lawful[0]}"))
    return f"a resource that does not exist got {reply.describe()}"


@check(
    "resources-subscribe",
    spec=legacy("server/resources"),
    fix="Implement `resources/subscribe` and `resources/unsubscribe`, or do not declare `subscribe`.",
)
@in_legacy
async def resources_subscribe(era: Era) -> str:
    """A server that declares `subscribe` has both methods. Refusing one listed resource is a warning."""
    era.require("resources", "subscribe")
    uri = (await readable_uris(era))[0]
    for method in ("resources/subscribe", "resources/unsubscribe"):
        reply = await era.ask(method, {"uri": uri})
        if reply.has_error:
            evidence = got(f"subscribe is declared, but {method} of {show(uri)}", reply, "an empty result")
            raise finding(reply.code == METHOD_NOT_FOUND)(**evidence)
    return f"subscribed to {show(uri)}, and unsubscribed"
