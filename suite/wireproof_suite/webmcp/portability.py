"""Whether the tools can be handed to a model vendor as they are."""

from collections.abc import Iterator
from typing import Any

from wireproof import Cases, Level, Outcome, Owner, Violation, count, show
from wireproof.rawjson import text_at
from wireproof_spec.tool_schemas import portability
from wireproof_spec.webmcp.attribution import Layer
from wireproof_suite.webmcp import spec
from wireproof_suite.webmcp.consumers.translation import dropped, translations
from wireproof_suite.webmcp.definitions import schema_fault
from wireproof_suite.webmcp.lane import PageTool
from wireproof_suite.webmcp.layers import layer_check
from wireproof_suite.webmcp.session import Session


@layer_check(
    "vendor-portability",
    Layer.CONSUMER_ADAPTER,
    spec.CONVENTIONS,
    level=Level.ADVICE,
    fix="The page is within its rights. Plain names and an object at the root spare every consumer a mapping.",
)
async def vendor_portability(session: Session) -> Outcome:
    """A tool can be handed to a model vendor as it is. If not, mapping it is the consumer's job.

    Applies the vendors' limits offline, and records what each adapter would drop from each schema.
    """
    tools, cases = await session.tools(), Cases()
    drops: dict[str, dict[str, list[str]]] = {}
    for tool in tools:
        is_sound = tool.input_schema is None or not schema_fault(tool)
        for adapter, shown in translations(tool.input_schema).items() if is_sound else ():
            if lost := dropped(tool.input_schema, shown):
                drops.setdefault(adapter, {})[tool.label] = lost
        with cases.of(tool.label):
            for advice in filter(None, _portability(tool, tool.input_schema if is_sound else None)):
                raise Violation(
                    f"{show(tool.label)} {advice}",
                    expected=advice.expected,
                    observed=advice.problem,
                    owner=Owner.CONSUMER,
                )
    session.run.details["dropped"] = drops
    losses = "; ".join(f"{adapter} drops keywords from {count(len(lost), 'schema')}" for adapter, lost in drops.items())
    return cases.conclude(f"{count(len(tools), 'tool')} that no vendor refuses" + (losses and f"; {losses}"))


def _portability(tool: PageTool, schema: Any) -> Iterator[portability.Advice | None]:
    yield portability.name_advice(tool.name)
    if not (tool.name[:1].isalpha() or tool.name.startswith("_")):
        yield portability.Advice("has a name that starts with no letter", "a letter or _ first", "the Gemini API")
    yield portability.root_combinator_advice(schema)
    if schema and text_at(schema, "type") != "object":
        refusers = "the Anthropic API and the OpenAI API"
        yield portability.Advice("has a schema whose root is not of type object", '"type": "object"', refusers)
    yield portability.array_items_advice(schema)
