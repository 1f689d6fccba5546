"""What the tools say of themselves."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from wireproof import Cases, Concern, Level, NotApplicable, NotTested, Outcome, Violation, count, show
from wireproof.rawjson import list_at, object_at, strings_at, text_at
from wireproof.shapes import describe
from wireproof_spec.tool_schemas.structure import subschemas
from wireproof_spec.tool_schemas.validity import schema_problem, unresolved_references, usable_shape
from wireproof_spec.webmcp.attribution import Layer
from wireproof_spec.webmcp.conventions import schema_departures
from wireproof_suite.webmcp import spec
from wireproof_suite.webmcp.arguments import DIALECTS
from wireproof_suite.webmcp.lane import Kind, PageTool, Registration
from wireproof_suite.webmcp.layers import PAGE, layer_check
from wireproof_suite.webmcp.runtime import is_denied, is_duplicate, script_registrations
from wireproof_suite.webmcp.session import Session

_DEFINITION = Layer.PROVIDER_DEFINITION
_DESCRIPTION_CHARS, _PARAMETER_CHARS = 500, 150  # from Chrome's guide to tool security
_NAME_RULE = "1 to 128 of A-Z a-z 0-9 _ - ."
_HINTS = ("readOnlyHint", "untrustedContentHint", "consequentialHint")
_FOR_INPUT_SCHEMA = ("parameters", "input_schema", "schema", "inputschema")
_FORM_ADVICE = {
    "ParameterMissingName": "a control has no name, so no agent can fill it",
    "RequiredParameterMissingName": "a required control has no name, so no agent can submit the form",
    "ParameterMissingTitleAndDescription": "a control has neither a label nor a toolparamdescription",
}


async def authored(session: Session) -> list[PageTool]:
    """The tools whose schema the page wrote. The browser writes a form's, so its quirks are not the page's."""
    tools = [tool for tool in await session.tools() if tool.kind is not Kind.FORM and tool.input_schema is not None]
    if not tools:
        raise NotApplicable("no tool has a schema of the page's own writing")
    return tools


def schema_fault(tool: PageTool) -> Violation | None:
    subject = f"the inputSchema of {show(tool.label)}"
    if problem := schema_problem(tool.input_schema, DIALECTS):
        evidence, expected, observed = describe(subject, problem)
        return Violation(evidence, expected=expected, observed=observed)
    for reference in unresolved_references(tool.input_schema):
        if not reference.is_remote:
            return Violation(
                f"{subject}: {reference.pointer} is {show(reference.target)}, which points at nothing",
                expected="a reference that resolves",
                observed=show(reference.target),
            )
    return None


@layer_check(
    "registrations-accepted",
    _DEFINITION,
    spec.REGISTER_TOOL,
    needs=PAGE,
    fix=f"Give a name of {_NAME_RULE} with a description, an `execute` function and a JSON schema.",
)
async def registrations_accepted(session: Session) -> Outcome:
    """Every tool that the page registers is one that the browser must accept.

    Watches every call of registerTool. A registration that the page itself aborts is no fault.
    """
    registrations, cases = await script_registrations(session), Cases()
    for one in registrations:
        with cases.of(str(one.name)):
            if is_denied(one):
                raise NotTested("the browser withholds the API from this page")
            if one.error in ("TypeError", "InvalidStateError", "SecurityError") and not is_duplicate(one):
                rule = f"; expected a name of {_NAME_RULE}" if "tool name" in one.message else ""
                raise Violation(
                    f"registering {show(one.name)} was rejected with {one.error}: {show(one.message, 240)}{rule}",
                    expected="a registration that the draft allows",
                    observed=f"{one.error}: {one.message}",
                )
    return cases.conclude(f"{count(len(registrations), 'registration')}, none rejected for its definition")


@layer_check("schema-valid", _DEFINITION, spec.TOOL, fix="Mend the schema at the place named; no browser checks it.")
async def schema_valid(session: Session) -> Outcome:
    """An inputSchema is a JSON Schema, and its local references resolve."""
    tools, cases = await authored(session), Cases()
    for tool in tools:
        cases.add(tool.label, schema_fault(tool) or "valid")
    return cases.conclude(count(len(tools), "valid schema"))


@layer_check(
    "schema-sense",
    _DEFINITION,
    spec.TOOL,
    level=Level.ADVICE,
    fix="Make `required`, `default` and `enum` fit the rest.",
)
async def schema_sense(session: Session) -> Outcome:
    """A schema describes each member that it requires, and its defaults and choices have the declared type."""
    tools, cases = [tool for tool in await authored(session) if not schema_fault(tool)], Cases()
    for tool in tools:
        with cases.of(tool.label):
            for problem in _nonsense(tool.input_schema):
                evidence = f"the inputSchema of {show(tool.label)}: {problem}"
                raise Violation(evidence, expected="a schema that agrees with itself", observed=problem)
    return cases.conclude(f"{count(len(tools), 'schema')} without a contradiction", empty="no schema is valid")


def _nonsense(schema: Any) -> Iterator[str]:
    for pointer, part in subschemas(schema):
        # A branch, or a schema with branches, may require what is described elsewhere.
        is_whole = not part.keys() & {"allOf", "anyOf", "oneOf", "$ref", "patternProperties"}
        is_whole &= not {"allOf", "anyOf", "oneOf", "if", "then", "else", "not", "dependentSchemas"} & {
            *pointer.split("/")
        }
        if is_whole and "properties" in part and not isinstance(part.get("additionalProperties"), dict):
            for name in strings_at(part, "required"):
                if name not in object_at(part, "properties"):
                    yield f"{pointer}/required names {show(name)}, which is not among the properties"
        values = [("enum", one) for one in list_at(part, "enum")] + [("default", part.get("default"))]
        values = [(keyword, value) for keyword, value in values if value is not None]
        if values and "type" in part and (shape := usable_shape({"type": part["type"]})):
            for keyword, value in values:
                if not shape.accepts(value):
                    yield f"{pointer}/{keyword} holds {show(value)}, but the type is {show(part['type'])}"


@layer_check(
    "descriptions",
    _DEFINITION,
    spec.TOOL,
    level=Level.ADVICE,
    fix=f"Describe a tool in at most {_DESCRIPTION_CHARS} characters, and a parameter in {_PARAMETER_CHARS}.",
)
async def descriptions(session: Session) -> Outcome:
    """A description is not blank, and keeps to the lengths that Chrome advises."""
    tools, cases = await session.tools(), Cases()
    for tool in tools:
        texts = [("", tool.description.strip(), 1, _DESCRIPTION_CHARS)] + [
            (f", at {pointer}", text_at(part, "description") or "", 0, _PARAMETER_CHARS)
            for pointer, part in subschemas(tool.input_schema)
            if pointer
        ]
        with cases.of(tool.label):
            for place, text, least, most in texts:
                if not least <= len(text) <= most:
                    observed = count(len(text), "character") if text else "only blanks"
                    evidence = f"the description of {show(tool.label)}{place} has {observed}, expected 1 to {most}"
                    raise Violation(evidence, expected=f"1 to {most} characters", observed=observed)
    return cases.conclude(f"{count(len(tools), 'tool')} described at a usable length")


@layer_check(
    "members-understood",
    _DEFINITION,
    spec.TOOL,
    level=Level.ADVICE,
    fix="Put the schema in `inputSchema`, and hints as booleans in `annotations`.",
)
async def members_understood(session: Session) -> Outcome:
    """A tool puts no schema or hint where the browser silently drops or misreads it."""
    session.require_browser()
    registrations, cases = await script_registrations(session), Cases()
    for one in registrations:
        with cases.of(str(one.name)):
            for problem in _misplaced(one):
                raise Violation(
                    f"{show(one.name)} {problem}", expected="members that the draft defines", observed=problem
                )
    return cases.conclude(f"{count(len(registrations), 'definition')} with nothing misplaced")


def _misplaced(registration: Registration) -> Iterator[str]:
    members, hints = (
        {name: kind for name, kind in given.items() if kind != "undefined"}
        for given in (registration.members, registration.hints)
    )
    for name in _FOR_INPUT_SCHEMA:
        if name in members and "inputSchema" not in members:
            yield f"has `{name}` in place of `inputSchema`, so the browser drops it"
    for hint in _HINTS:
        if hint in members and hint not in hints:
            yield f"has `{hint}` outside `annotations`, so the browser drops it"
        if hints.get(hint, "boolean") != "boolean":
            yield f"gives `{hint}` a {hints[hint]}, which the browser coerces: even the text false becomes true"
        if (short := hint.removesuffix("Hint")) in hints and hint not in hints:
            yield f"has `annotations.{short}` in place of `{hint}`, so the browser drops it"


@layer_check(
    "form-definitions",
    _DEFINITION,
    spec.DECLARATIVE,
    needs=PAGE,
    fix="Give the form a valid, unique `toolname` and a `tooldescription`, and each control a name and a label.",
)
async def form_definitions(session: Session) -> str:
    """A form that is marked as a tool becomes one, and an agent can tell what its controls are for.

    Fails only when the mistake leaves the page without tools.
    """
    surface = await session.surface(1)
    if not surface.forms:
        raise NotApplicable("no form is marked as a tool")
    if surface.denial:
        raise NotTested("the browser withholds the API from this page")
    left = Counter(tool.name for tool in surface.tools if tool.kind is not Kind.SCRIPT)
    for form in surface.forms:
        left[form.name or ""] -= 1
        if left[form.name or ""] < 0:
            lacks = "toolname" if form.name is None else "tooldescription" if form.description is None else None
            why = (
                f"it has no {lacks}"
                if lacks
                else f"its name is invalid or taken (expected a unique one of {_NAME_RULE})"
            )
            evidence = f"the form {show(form.name or form.description)} did not become a tool: {why}"
            if surface.tools:
                raise Concern(evidence, expected="a registered tool", observed=why)
            raise Violation(f"{evidence}, and the page has no other", expected="a registered tool", observed=why)
    for issue, tag in surface.form_issues.items():
        if issue in _FORM_ADVICE:
            evidence = f"in a tool form, {_FORM_ADVICE[issue]}" + (tag and f": {show(tag)}")
            raise Concern(evidence, expected="named, labelled controls", observed=issue)
    return f"{count(len(surface.forms), 'form')} registered, and the browser's audit found nothing"


@layer_check(
    "schema-subset", _DEFINITION, spec.CONVENTIONS, fix="Give every tool a schema in upstream's eleven keywords."
)
async def schema_subset(session: Session) -> Outcome:
    """With --profile upstream, every script's tool has an inputSchema within upstream's subset."""
    session.require_conventions()
    tools, cases = [tool for tool in await session.tools() if tool.kind is not Kind.FORM], Cases()
    if not tools:
        raise NotApplicable("every tool is a form, whose schema the browser writes")
    for tool in tools:
        with cases.of(tool.label):
            if tool.input_schema is not None and schema_fault(tool):
                raise NotTested(f"the inputSchema of {show(tool.label)} is not valid")
            for departure in schema_departures(tool.input_schema):
                raise Violation(f"{show(tool.label)}: {departure}", expected="upstream's subset", observed=departure)
    return cases.conclude(f"{count(len(tools), 'schema')} within the subset")
