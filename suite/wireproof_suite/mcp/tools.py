"""What `tools/list` says."""

from collections import Counter
from collections.abc import Callable, Iterator

from wireproof import (
    Cases,
    Concern,
    Level,
    NotApplicable,
    NotTested,
    Outcome,
    Status,
    Violation,
    check,
    count,
    limits,
    probe,
    show,
)
from wireproof.rawjson import Json, JsonObject, dig, objects_at, text_at
from wireproof.wire.exchange import Exchange
from wireproof_spec.mcp.formats import HEADER_TOKEN, TOOL_NAME
from wireproof_spec.schema import Problem
from wireproof_spec.tool_schemas.structure import mentioning
from wireproof_spec.tool_schemas.validity import DRAFT_7, DRAFT_2020, dialects_of, schema_problem, unresolved_references
from wireproof_suite.mcp.era import Era, in_modern, per_era
from wireproof_suite.mcp.evidence import misshapen, problems, seen
from wireproof_suite.mcp.spec import modern

_TOOLS = modern("server/tools")
_BASE = modern("basic")
_WITH_OWN_CHECKS = ("inputSchema", "outputSchema", "annotations")


class Listed:
    """A tool, the page that it came on, and how it departs from its shape."""

    def __init__(self, tool: JsonObject, exchange: Exchange, departures: list[Problem]) -> None:
        self.tool = tool
        self.exchange = exchange
        self.departures = departures
        self.name = text_at(tool, "name")

    @property
    def label(self) -> str:
        return f"the tool {show(self.tool.get('name'), 70)}"

    def departure_in(self, member: str) -> Problem | None:
        return next((one for one in self.departures if one.pointer.split("/")[1] == member), None)


def default_dialects(era: Era) -> tuple[str, ...]:
    """No default was stated before 2025-11-25."""
    return (DRAFT_2020,) if era.revision >= "2025-11-25" else (DRAFT_2020, DRAFT_7)


@probe
async def listed_tools(era: Era) -> list[Listed]:
    """There is at least one."""
    await era.items("tools/list")
    listing = await era.listing("tools/list")
    tools = []
    for page in listing.useful_pages:
        departures: dict[str, list[Problem]] = {}
        for problem in problems(page, era.revision):
            if len(steps := problem.pointer.split("/", 3)) > 3:
                departures.setdefault(steps[2], []).append(problem._replace(pointer="/" + steps[3]))
        for index, tool in enumerate(listing.items_of(page)):
            if isinstance(tool, dict):
                tools.append(Listed(tool, page.exchange, departures.get(str(index), [])))
    return tools


def judge_tools(tools: list[Listed], judge: Callable[[Listed], None], held: str) -> Outcome:
    """A case for each tool that does not pass; with thousands of tools, the rest are only counted."""
    cases = Cases()
    for listed in tools:
        try:
            judge(listed)
        except Outcome as raised:
            cases.add(show(listed.tool.get("name"), 70), raised)
            if len(cases.outcomes) >= limits.CASES:
                break
    findings = sum(outcome.status in (Status.FAIL, Status.WARN) for _, outcome in cases.outcomes)
    if passed := len(tools) - len(cases.outcomes):
        cases.add("the other tools" if cases.outcomes else "all tools", f"{count(passed, 'tool')}: {held}")
    outcome = cases.conclude(any_pass=True)
    if findings > 1:
        outcome.evidence += f"; {'at least ' * (findings >= limits.CASES)}{findings} tools are affected"
    return outcome


@check(
    "tools-list-shape",
    spec=_TOOLS,
    fix="Give the member that the evidence names its type; leave an optional one out, never null.",
)
@per_era()
async def tools_list_shape(era: Era) -> str:
    """Every page of `tools/list` has its shape."""
    listing = await era.listing("tools/list")
    for page in listing.useful_pages:
        for problem in problems(page, era.revision):
            if not any(step in _WITH_OWN_CHECKS for step in problem.pointer.split("/")[3:4]):
                raise Violation(**misshapen("tools/list", problem, page.exchange))
    return f"{count(len(listing.items), 'tool')} on {count(len(listing.pages), 'page')}"


@check(
    "tools-input-object",
    spec=_TOOLS,
    fix='Give every tool an `inputSchema` with `"type": "object"`, even one with no arguments.',
)
@per_era()
async def tools_input_object(era: Era) -> Outcome:
    """Every tool has an `inputSchema` whose root is `"type": "object"`."""

    def judge(listed: Listed) -> None:
        for problem in listed.departures:
            if problem.pointer in ("/inputSchema", "/inputSchema/type"):
                raise Violation(**misshapen(listed.label, problem, listed.exchange))

    return judge_tools(await listed_tools(era), judge, "the input schema describes an object")


def judge_schema(era: Era, listed: Listed, member: str) -> None:
    schema = listed.tool.get(member)
    if not dialects_of(schema):
        raise NotTested(
            f"{listed.label} declares a dialect that Wireproof does not know: {show(dig(schema, '$schema'))}"
        )
    problem = schema_problem(schema, default_dialects(era))
    if problem := problem._replace(pointer=f"/{member}{problem.pointer}") if problem else listed.departure_in(member):
        raise Violation(**misshapen(listed.label, problem, listed.exchange))


@check(
    "tools-input-valid",
    spec=_BASE,
    fix="Correct the keyword that the evidence names, or declare the dialect that you write with `$schema`.",
)
@per_era()
async def tools_input_valid(era: Era) -> Outcome:
    """Every input schema is valid in its dialect: the one that `$schema` names, else 2020-12.

    Before 2025-11-25, a schema with no `$schema` may also be draft-07.
    """
    tools = [listed for listed in await listed_tools(era) if dig(listed.tool, "inputSchema", "type") == "object"]
    if not tools:
        raise NotTested("no tool has an input schema that describes an object; see tools-input-object")
    return judge_tools(tools, lambda listed: judge_schema(era, listed, "inputSchema"), "the input schema is valid")


@check("tools-output-valid", spec=_TOOLS, fix="Make `outputSchema` a valid schema; before 2026-07-28, of an object.")
@per_era(since="2025-06-18")
async def tools_output_valid(era: Era) -> Outcome:
    """Every output schema is valid in its dialect. In the legacy era its root is `"type": "object"`."""
    tools = [listed for listed in await listed_tools(era) if "outputSchema" in listed.tool]
    if not tools:
        raise NotApplicable("no tool has an output schema")
    return judge_tools(tools, lambda listed: judge_schema(era, listed, "outputSchema"), "the output schema is valid")


@check("tools-refs-resolve", spec=_BASE, fix="Put what a `$ref` names in the same schema, under `$defs`.")
@per_era()
async def tools_refs_resolve(era: Era) -> Outcome:
    """Every `$ref` resolves within its schema. One to another document is a warning, and is never fetched."""

    def judge(listed: Listed) -> None:
        for member in ("inputSchema", "outputSchema"):
            for reference in sorted(unresolved_references(listed.tool.get(member)), key=lambda one: one.is_remote):
                subject, target = f"{listed.label}: /{member}{reference.pointer[:200]} is", show(reference.target)
                if reference.is_remote:
                    raise Concern(**seen(subject, target, "a local reference: clients do not fetch", listed.exchange))
                raise Violation(**seen(subject, target, "a part of this schema that exists", listed.exchange))

    return judge_tools(await listed_tools(era), judge, "no reference dangles")


@check(
    "tools-name-format",
    spec=_TOOLS,
    level=Level.SHOULD,
    fix="Name tools with 1 to 128 letters, digits, `_`, `-` and `.`.",
)
@per_era(since="2025-11-25")
async def tools_name_format(era: Era) -> Outcome:
    """A tool's name is 1 to 128 of `A-Z a-z 0-9 _ - .`."""

    def judge(listed: Listed) -> None:
        if listed.name is not None and not TOOL_NAME.fullmatch(listed.name):
            raise Violation(
                **seen("a tool is named", show(listed.name), "1 to 128 of A-Z a-z 0-9 _ - .", listed.exchange)
            )

    return judge_tools(await listed_tools(era), judge, "the name is well formed")


@check("tools-name-unique", spec=_TOOLS, level=Level.SHOULD, fix="Give each tool its own name.")
@per_era()
async def tools_name_unique(era: Era) -> str:
    """No two tools have the same name."""
    first: dict[str | None, Listed] = {}
    for listed in await listed_tools(era):
        earlier = first.setdefault(listed.name, listed)
        is_overlap = earlier.exchange is not listed.exchange and earlier.tool == listed.tool  # page-stable owns that
        if listed.name is not None and earlier is not listed and not is_overlap:
            raise Violation(**seen(f"{listed.label} is listed", "twice", "once", listed.exchange))
    return f"{count(len(first), 'name')}, all different"


@check("tools-annotations", spec=_TOOLS, fix="Make each hint a boolean and `title` a string, or leave it out.")
@per_era(since="2025-03-26")
async def tools_annotations(era: Era) -> Outcome:
    """A tool's hints are booleans, and its title is a string."""

    def judge(listed: Listed) -> None:
        if problem := listed.departure_in("annotations"):
            raise Violation(**misshapen(listed.label, problem, listed.exchange))

    tools = [listed for listed in await listed_tools(era) if "annotations" in listed.tool]
    if not tools:
        raise NotApplicable("no tool has annotations")
    return judge_tools(tools, judge, "the annotations have their types")


@check(
    "tools-icons",
    spec=_BASE,
    level=Level.SHOULD,
    fix="Serve icons from an `https:` URL, or inline them as `data:` URIs.",
)
@per_era(since="2025-11-25")
async def tools_icons(era: Era) -> Outcome:
    """An icon's source is a web or `data:` URI, since clients must reject other schemes. No icon is fetched."""

    def judge(listed: Listed) -> None:
        for source in (text_at(icon, "src") for icon in objects_at(listed.tool, "icons")):
            if source is not None and not source.lower().startswith(("https:", "http:", "data:")):
                raise Violation(
                    **seen(f"{listed.label} has the icon", show(source), "an https: or data: URI", listed.exchange)
                )

    tools = [listed for listed in await listed_tools(era) if objects_at(listed.tool, "icons")]
    if not tools:
        raise NotApplicable("no tool has an icon")
    return judge_tools(tools, judge, "the icons have safe sources")


def header_annotations(schema: Json) -> Iterator[tuple[str, JsonObject]]:
    return ((pointer, part) for pointer, part in mentioning("x-mcp-header", schema) if "x-mcp-header" in part)


def _header_flaw(pointer: str, part: JsonObject, uses: Counter[str]) -> str | None:
    name, kinds = part["x-mcp-header"], part.get("type", [])
    if not isinstance(name, str) or not HEADER_TOKEN.fullmatch(name):
        return "an HTTP token"
    if uses[name.lower()] > 1:
        return "a name that no other parameter uses, in any case"
    if set(pointer.split("/")[1::2]) != {"properties"}:
        return "none there: only a chain of properties may lead to it"
    if any(kind in ("number", "object", "array") for kind in (kinds if isinstance(kinds, list) else [kinds])):
        return "none there: it is only for a string, an integer or a boolean"
    return None


@check(
    "modern-header-annotations",
    spec=modern("basic/transports/streamable-http"),
    fix="Correct or remove the `x-mcp-header`: HTTP clients drop the whole tool.",
)
@in_modern
async def modern_header_annotations(era: Era) -> Outcome:
    """Each `x-mcp-header` is a unique HTTP token, on a string, integer or boolean reached through `properties`."""

    def judge(listed: Listed) -> None:
        annotated = found[listed]
        uses = Counter(str(part["x-mcp-header"]).lower() for _, part in annotated)
        for pointer, part in annotated:
            if expected := _header_flaw(pointer, part, uses):
                subject = f"{listed.label}: /inputSchema{pointer[:200]}/x-mcp-header is"
                raise Violation(**seen(subject, show(part["x-mcp-header"]), expected, listed.exchange))

    found = {listed: list(header_annotations(listed.tool.get("inputSchema"))) for listed in await listed_tools(era)}
    tools = [listed for listed, annotated in found.items() if annotated]
    if not tools:
        raise NotApplicable("no tool mirrors an argument in a header")
    return judge_tools(tools, judge, "the header annotations are lawful")
