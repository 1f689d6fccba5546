"""Lawful MCP that clients or model vendors refuse."""

from collections.abc import Callable

from wireproof import Level, NotApplicable, Outcome, Violation, check
from wireproof_spec.mcp.formats import TOOL_NAME
from wireproof_spec.tool_schemas.portability import Advice, array_items_advice, name_advice, root_combinator_advice
from wireproof_suite.mcp.era import Era, per_era
from wireproof_suite.mcp.evidence import seen
from wireproof_suite.mcp.pages import paged
from wireproof_suite.mcp.spec import modern
from wireproof_suite.mcp.tools import Listed, judge_tools, listed_tools

_TOOLS = modern("server/tools")


async def advise(era: Era, advice_on: Callable[[Listed], Advice | None], held: str) -> Outcome:
    def judge(listed: Listed) -> None:
        if advice := advice_on(listed):
            evidence = f"{listed.label} {advice}"
            raise Violation(evidence, expected=advice.expected, observed=advice.problem, exchange=listed.exchange)

    return judge_tools(await listed_tools(era), judge, held)


@check("port-name", spec=_TOOLS, level=Level.ADVICE, fix="Keep tool names to 64 letters, digits, `_` and `-`.")
@per_era()
async def port_name(era: Era) -> Outcome:
    """A tool's name is one that model vendors accept: 1 to 64 of `A-Z a-z 0-9 _ -`."""

    def advice_on(listed: Listed) -> Advice | None:
        if listed.name is None or (era.revision >= "2025-11-25" and not TOOL_NAME.fullmatch(listed.name)):
            return None  # tools-list-shape or tools-name-format has said so
        return name_advice(listed.name)

    return await advise(era, advice_on, "the name is portable")


@check(
    "port-root-combinator",
    spec=_TOOLS,
    level=Level.ADVICE,
    fix="Move the alternatives under a property, or split the tool.",
)
@per_era()
async def port_root_combinator(era: Era) -> Outcome:
    """An input schema has no `oneOf`, `anyOf` or `allOf` at its root, which the Anthropic API refuses."""
    return await advise(
        era, lambda one: root_combinator_advice(one.tool.get("inputSchema")), "no combinator at the root"
    )


@check("port-array-items", spec=_TOOLS, level=Level.ADVICE, fix="Give every array an `items` schema; `{}` will do.")
@per_era()
async def port_array_items(era: Era) -> Outcome:
    """Every array in an input schema has `items`, without which the OpenAI API and VS Code Copilot refuse it."""
    return await advise(era, lambda one: array_items_advice(one.tool.get("inputSchema")), "no array lacks items")


@check(
    "port-empty-cursor",
    spec=modern("server/utilities/pagination"),
    level=Level.ADVICE,
    fix="Use a cursor that is not empty, and none on the last page.",
)
@per_era()
async def port_empty_cursor(era: Era) -> str:
    """No cursor is the empty string, at which some clients stop and others loop."""
    listings = {method: listing for method, listing in (await paged(era)).items() if listing.stopped != "loop"}
    if not listings:
        raise NotApplicable("no list ends; see page-terminates")
    for method, listing in listings.items():
        for page in listing.pages:
            if page.result.get("nextCursor") == "":
                expected = "some text: clients that test it for truth stop here"
                raise Violation(**seen(f"in {method}, nextCursor is", '""', expected, page.exchange))
    return "no cursor is empty"
