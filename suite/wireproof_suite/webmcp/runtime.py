"""Is the browser sound, and does the page get its tools registered in it?"""

from collections.abc import Mapping

from wireproof import Cases, Level, NotApplicable, NotTested, Outcome, Owner, Violation, count, gather, probe, show
from wireproof.rawjson import walk
from wireproof_spec.webmcp.attribution import Layer
from wireproof_spec.webmcp.tasks import canonical
from wireproof_suite.webmcp import spec
from wireproof_suite.webmcp.browser.chromium import HOW_TO_GET_ONE
from wireproof_suite.webmcp.inputs import Declared
from wireproof_suite.webmcp.lane import Kind, PageTool, Registration, Surface, Unresponsive
from wireproof_suite.webmcp.layers import BROWSER, PAGE, layer_check
from wireproof_suite.webmcp.session import Session, revisiting

_RUNTIME = Layer.PROVIDER_RUNTIME


def is_denied(registration: Registration) -> bool:
    return registration.error == "NotAllowedError" or "document.domain" in registration.message


def is_duplicate(registration: Registration) -> bool:
    return "duplicate" in registration.message.lower()


def _cause(denial: str) -> str:
    headers = {"permissions policy": "Permissions-Policy", "document.domain": "Origin-Agent-Cluster"}
    return next((f"; see its {header} header" for sign, header in headers.items() if sign in denial), "")


@probe
async def stranded_tools(session: Session) -> Mapping[str, str]:
    """Sought only when the page has no tools: one that also serves older browsers is not at fault."""
    if await session.tools():
        return {}
    with revisiting():
        return await session.lane.stranded_tools()


@layer_check("browser-capable", Layer.BROWSER_RUNTIME, spec.MODEL_CONTEXT, needs=(), fix=f"Please {HOW_TO_GET_ONE}.")
async def browser_capable(session: Session) -> str:
    """The browser has a working WebMCP, so that nothing it lacks is held against the page.

    Registers, discovers and calls a tool on a page of Wireproof's own.
    """
    runtime = session.run.revisions[0]
    if problem := await session.browser_fault():
        raise Violation(
            f"{runtime} has no working WebMCP ({problem}): {HOW_TO_GET_ONE}",
            expected="a tool of our own can be registered and called",
            observed=problem,
            owner=Owner.BROWSER,
        )
    return f"{runtime} registered, listed and ran a tool of our own"


@layer_check(
    "page-responds", _RUNTIME, spec.MODEL_CONTEXT, needs=BROWSER, core=True, fix="Do not block the page's main thread."
)
async def page_responds(session: Session) -> str:
    """The page loads, and its scripts leave it able to answer."""
    try:
        await session.surface(1)
    except Unresponsive as error:
        evidence = f"{error}: a script of its own blocks the main thread, so no tool can be listed"
        raise Violation(evidence, expected="a page that answers", observed="a blocked main thread") from None
    return "the provider loaded and answered"


@layer_check(
    "tools-discovered", _RUNTIME, spec.REGISTER_TOOL, needs=PAGE, core=True, fix="Mend the error that stops the script."
)
async def tools_discovered(session: Session) -> str:
    """The page has tools, or at least no error of its own keeps it from registering them.

    Waits --wait seconds after load. A page that simply has no tools is untested.
    """
    surface = await session.surface(1)
    if surface.tools:
        return f"{count(len(surface.tools), 'tool')}: {show([tool.label for tool in surface.tools], 400)}"
    # A refused registration or a missing API also throws, and has a check of its own.
    if surface.fatal_error and not (surface.registrations or surface.denial or await stranded_tools(session)):
        raise Violation(
            f"no tool registered: a script stopped before its registerTool call, with {show(surface.fatal_error, 300)}",
            expected="the script runs as far as its registrations",
            observed=surface.fatal_error,
        )
    advice = "raise --wait if they register later, or pass --header if they need a login"
    if surface.lost_requests:
        advice = f"a request did not get through, to {surface.lost_requests[0]}"
    elif surface.registrations or await stranded_tools(session):
        advice = "the page did offer some, and the other findings say why the browser has none"
    elif surface.mishap:
        advice = f"{surface.mishap}; if that is not why, {advice}"
    elif surface.foreign_origins:
        advice += f"; a frame from {surface.foreign_origins[0]} is another provider, to be checked at its own URL"
    raise NotTested(f"no tool registered within {session.options.wait:g} s of load: {advice}")


@layer_check(
    "api-available",
    _RUNTIME,
    spec.MODEL_CONTEXT,
    needs=PAGE,
    fix="Serve the page over HTTPS, without `Permissions-Policy: tools=()` or `Origin-Agent-Cluster: ?0`.",
)
async def api_available(session: Session) -> str:
    """A page that offers tools does not shut itself out of the API."""
    session.require_browser()
    surface = await session.surface(1)
    denial = next((one.message for one in surface.registrations if is_denied(one)), surface.denial)
    if not denial:
        return "a secure context, in which the browser allows tools"
    if not (surface.registrations or surface.forms or await stranded_tools(session)):
        raise NotApplicable(f"the page offers the browser no tool, so it does not matter that {show(denial)}")
    raise Violation(
        f"the page offers tools, but the way it is served rules them out: {show(denial, 200)}{_cause(denial)}",
        expected="a secure, origin-keyed context whose permissions policy allows tools",
        observed=denial,
    )


@layer_check(
    "current-api", _RUNTIME, spec.MODEL_CONTEXT, needs=PAGE, fix="Call `document.modelContext.registerTool(tool)`."
)
async def current_api(session: Session) -> str:
    """A page does not depend on navigator.modelContext or provideContext, which have been removed.

    If no tool registers, loads the page again with stand-ins for those, and sees whether it hands them tools.
    """
    session.require_browser()
    if tools := await session.tools():
        held = sum(tool.kind is Kind.POLYFILL for tool in tools)
        return f"{count(len(tools) - held, 'tool')} in the browser's own API, and {held} in a polyfill of the page's"
    for name, api in (await stranded_tools(session)).items():
        if api != "document.modelContext.registerTool":
            raise Violation(
                f"no tool registered, because the page hands {show(name)} to {api}, which has been removed; "
                "expected document.modelContext.registerTool",
                expected="document.modelContext.registerTool",
                observed=str(api),
            )
    raise NotTested("no tool registered, through the current API or a removed one")


@layer_check(
    "unique-names",
    _RUNTIME,
    spec.REGISTER_TOOL,
    needs=PAGE,
    fix="Register each name once; abort the first registration's signal before registering it again.",
)
async def unique_names(session: Session) -> str:
    """A document does not register a name that it already holds.

    Watches every call of registerTool, so a rejection that the page swallows is seen too.
    """
    registrations = await script_registrations(session)
    for one in filter(is_duplicate, registrations):
        raise Violation(
            f"{show(one.name)} was registered twice, and the second was rejected: {one.message}",
            expected="one registration for each name",
            observed=f"{one.error}: {one.message}",
        )
    return f"{count(len(registrations), 'registration')}, none of a name already taken"


async def script_registrations(session: Session) -> list[Registration]:
    surface = await session.surface(1)
    if surface.registrations:
        return list(surface.registrations)
    if surface.tools:
        raise NotApplicable("no script calls the browser's registerTool: the tools are forms, or a polyfill's")
    raise NotTested("the page made no call of registerTool")


@layer_check(
    "stable-surface",
    _RUNTIME,
    spec.MODEL_CONTEXT,
    level=Level.ADVICE,
    needs=BROWSER,
    fix="Give every new visitor the same names and schemas; raise --wait if tools are only late.",
)
async def stable_surface(session: Session) -> str:
    """Two new visitors are offered the same tools.

    Loads the page twice, in separate profiles. Tools may come and go with what a visitor does.
    """
    with revisiting():
        first, second = await gather(session.surface(1), session.surface(2))
    if differing := sorted({label for label, _ in _offered(first) ^ _offered(second)}):
        for lost in sorted({*first.lost_requests} ^ {*second.lost_requests}):
            raise NotTested(f"a request did not get through, to {lost}", owner=Owner.NETWORK)
        raise Violation(
            f"two loads differ in the presence or schema of {show(differing)}, expected the same for each new visitor",
            expected="the same tools and schemas",
            observed=f"{count(len(differing), 'tool')} not the same",
        )
    if not first.tools:
        raise NotTested("neither load registered a tool")
    return f"two loads gave the same {count(len(first.tools), 'tool')}"


def _offered(surface: Surface) -> set[tuple[str, str]]:
    return {(tool.label, canonical(tool.input_schema)) for tool in surface.tools}


@layer_check("declared-tools", _RUNTIME, spec.CONVENTIONS, needs=PAGE, fix="Bring the page and the list into line.")
async def declared_tools(session: Session) -> Outcome:
    """The tools that are found are those that were declared, with the same schemas and hints.

    Needs --declared, or `provider.tools` in the task file.
    """
    if session.declared is None:
        raise NotApplicable("no tools were declared: pass --declared FILE to compare")
    surface, cases = await session.surface(1), Cases()
    declared = {tool.name: tool for tool in session.declared}
    found = {tool.name: tool for tool in reversed(surface.tools)}
    for name in sorted(declared.keys() | found.keys()):
        with cases.of(name):
            if name not in found and surface.lost_requests:
                raise NotTested(f"a request did not get through, to {surface.lost_requests[0]}", owner=Owner.NETWORK)
            if difference := _difference(declared.get(name), found.get(name)):
                raise Violation(f"{show(name)} {difference}", expected="the tool as declared", observed=difference)
    return cases.conclude(f"{count(len(declared), 'tool')}, as declared")


def _difference(declared: Declared | None, found: PageTool | None) -> str | None:
    if declared is None or found is None:
        return "is declared, but was not found" if declared else "was found, but is not declared"
    if declared.claim not in (None, found.read_only):
        return f"has readOnlyHint {show(found.read_only)}, but its declaration means {show(declared.claim)}"
    if declared.input_schema is None or canonical(declared.input_schema) == canonical(found.input_schema):
        return None
    ours, theirs = dict(walk(declared.input_schema)), dict(walk(found.input_schema))
    pointers = [
        one for one in ours | theirs if canonical(ours.get(one, "absent")) != canonical(theirs.get(one, "absent"))
    ]
    at = max(pointers, key=lambda pointer: (pointer in ours and pointer in theirs, pointer.count("/")), default="")
    return f"has {show(theirs.get(at))} at inputSchema{at}, where {show(ours.get(at))} is declared"
