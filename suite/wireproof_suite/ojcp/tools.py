"""The MCP endpoint, and the tools that it lists."""

import re

from wireproof import Cases, NotApplicable, NotTested, Outcome, Violation, check, count, show
from wireproof.rawjson import Json, JsonObject, dig, object_at, strings_at, text_at
from wireproof_spec.ojcp.tools import TOOLS
from wireproof_spec.tool_schemas.validity import DRAFT_7, DRAFT_2020, schema_problem
from wireproof_suite.mcp.client import Listing, NotOpened
from wireproof_suite.ojcp.session import Session
from wireproof_suite.ojcp.spec import cite

# A provider may demand who is calling, and a submission may be demanded its content.
_MAY_BE_REQUIRED = {
    "begin_application": {"agent_declaration"},
    "submit_application": {"agent_declaration", "application_data"},
}


@check(
    "mcp-endpoint-reachable",
    spec=cite("manifest-format"),
    core=True,
    fix="Serve MCP over Streamable HTTP at mcp_endpoint; `wireproof run mcp` examines it.",
)
async def mcp_endpoint_reachable(site: Session) -> str:
    """The MCP endpoint opens a session, and says what server it is."""
    if "mcp_endpoint" not in await site.manifest() and not site.options.mcp_endpoint:
        raise NotApplicable("the manifest names no MCP endpoint")
    try:
        mcp = await site.connection()
    except NotOpened as refusal:
        opening, seen = refusal.reply, refusal.reply.describe()
    else:
        if mcp.server_info or mcp.is_modern:
            return f"Server: {show(mcp.server_info.get('name'))}, on MCP {mcp.revision}"
        assert mcp.opening
        opening, seen = mcp.opening, "a result without serverInfo"
    raise Violation(
        f"initialize gave {seen} at {await site.endpoint()}, expected a result with serverInfo",
        expected="serverInfo",
        observed=seen,
        exchange=opening.exchange,
    )


async def listed_tools(site: Session) -> tuple[dict[str, JsonObject], Listing]:
    listing = await site.listing()
    if listing.stopped:
        raise NotTested(
            f"tools/list could not be read to its end ({listing.pages[-1].describe()}): try `wireproof run mcp`"
        )
    return {name: tool for tool in listing.items if (name := text_at(tool, "name"))}, listing


@check("declared-tools-exist", spec=cite("manifest-format"), fix="Declare only the tools that the MCP endpoint lists.")
async def declared_tools_exist(site: Session) -> str:
    """Every tool that the manifest declares is in tools/list."""
    listed, listing = await listed_tools(site)
    declared = strings_at(await site.manifest(), "tools")
    if not declared:
        raise NotTested("the manifest declares no tool")
    if absent := [name for name in declared if name not in listed]:
        raise Violation(
            f"the manifest declares {show(absent)}, but tools/list does not have it",
            expected=show(absent),
            observed=show(list(listed)),
            exchange=listing.pages[0].exchange,
        )
    return f"all {count(len(declared), 'declared tool')} are listed"


@check("custom-tools-namespaced", spec=cite("tool-custom"), fix="Name a tool of your own {provider}:{tool_name}.")
async def custom_tools_namespaced(site: Session) -> str:
    """A tool that is not one of the six is named {provider}:{tool_name}."""
    listed, listing = await listed_tools(site)
    custom = [
        name for name in dict.fromkeys([*listed, *strings_at(await site.manifest(), "tools")]) if name not in TOOLS
    ]
    if not custom:
        raise NotApplicable("there is no custom tool")
    if bare := [name for name in custom if not re.fullmatch(r"[^:]+:.+", name)]:
        raise Violation(
            f"the custom tool {show(bare[0])} has no namespace, expected provider:name",
            expected="{provider}:{tool_name}",
            observed=show(bare),
            exchange=listing.pages[0].exchange,
        )
    return f"{count(len(custom), 'custom tool')}, each with a namespace"


def _departure(name: str, schema: Json) -> tuple[str, str] | None:
    """What was seen, and what was expected. A member behind a `$ref` or a combinator is not looked into."""
    if problem := schema_problem(schema, (DRAFT_2020, DRAFT_7)):
        return f"is no JSON Schema: {problem.where} is {show(problem.value)}", problem.expected
    standard = TOOLS[name].input
    allowed = {*standard["required"], *_MAY_BE_REQUIRED.get(name, ())}
    if extra := [member for member in strings_at(schema, "required") if member not in allowed]:
        return f"requires {show(extra)}", f"only {show(standard['required'])}"
    for member, rule in standard["properties"].items():
        said = dig(schema, "properties", member, "type")
        kinds = said if isinstance(said, list) else [said]
        if said is not None and rule["type"] not in kinds:
            return f"takes {member} as {show(said)}", show(rule["type"])
    members = object_at(schema, "properties")
    if members and (absent := [member for member in standard["required"] if member not in members]):
        return f"has no {show(absent)}", "the protocol's required members"
    return None


@check(
    "input-schemas-conform",
    spec=cite("conformance-provider"),
    fix="Publish the protocol's input schema: the same required members, and the same types.",
)
async def input_schemas_conform(site: Session) -> Outcome:
    """A standard tool's inputSchema is valid, demands no more than the protocol does, and keeps its types."""
    listed, listing = await listed_tools(site)
    cases = Cases()
    for name in filter(TOOLS.__contains__, listed):
        with cases.of(name):
            if departure := _departure(name, listed[name].get("inputSchema")):
                seen, expected = departure
                raise Violation(
                    f"the inputSchema of {name} {seen}, expected {expected}",
                    expected=expected,
                    observed=seen,
                    exchange=listing.pages[0].exchange,
                )
    return cases.conclude(
        f"{count(len(cases.outcomes), 'input schema')} agree with the protocol's", empty="no standard tool is listed"
    )
