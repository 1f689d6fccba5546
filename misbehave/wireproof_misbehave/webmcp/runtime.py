"""Faults that keep tools from being registered, and a browser that cannot register any."""

from typing import override

from wireproof import Owner, Verdict, misbehaviour
from wireproof_misbehave.webmcp.overlays import REGISTER, Patched, WithoutForm, given
from wireproof_providers.webmcp import Shop

_DECLARED = given("--declared", "declared.json")


@misbehaviour(
    "browser-without-webmcp",
    trips={"browser-capable": "has no working WebMCP (document.modelContext is undefined)"},
    owner=Owner.BROWSER,
    verdict=Verdict.UNTESTED,
    needs=("--browser-arg=--disable-features=WebMCP",),
)
class BrowserWithoutWebmcp(Shop):
    """An honest page, in a browser with the feature turned off."""


@misbehaviour("no-tools", untested={"tools-discovered": "no tool registered within"}, verdict=Verdict.UNTESTED)
class NoTools(WithoutForm):
    """Offers no tool, which is no fault and no pass."""

    edits = {REGISTER: ""}


@misbehaviour(
    "frozen-page",
    trips={"page-responds": "the page did not respond within 2 s"},
    needs=("--timeout", "2"),
)
class FrozenPage(Patched):
    """Never leaves a loop in its first script."""

    edits = {"<style>": "<script>for (;;);</script><style>"}


@misbehaviour("script-error", trips={"tools-discovered": "ReferenceError: rendre is not defined at /main.js"})
class ScriptError(WithoutForm):
    """Stops on a misspelt name, just ahead of its registrations."""

    edits = {REGISTER: f"rendre(); {REGISTER}"}


@misbehaviour("error-in-function", trips={"tools-discovered": "Cannot set properties of null"})
class ErrorInFunction(WithoutForm):
    """Stops in a load handler, on an element that is not there."""

    edits = {REGISTER: f'onload = function start() {{ document.querySelector("#app").hidden = false; {REGISTER} }};'}


@misbehaviour("error-in-definition", trips={"tools-discovered": "ReferenceError: shema is not defined at /main.js"})
class ErrorInDefinition(WithoutForm):
    """Stops on a misspelt name, inside the definition that it is about to register."""

    edits = {REGISTER: 'document.modelContext.registerTool({ name: "view_cart", inputSchema: shema });'}


@misbehaviour("syntax-error", trips={"tools-discovered": "SyntaxError: "})
class SyntaxError(WithoutForm):
    """Has a script that does not parse."""

    script = "}"


@misbehaviour("policy-blocked", trips={"api-available": "disallowed by permissions policy"})
class PolicyBlocked(Patched):
    """Is served with a permissions policy that forbids tools."""

    more_headers = {"permissions-policy": "tools=()"}


@misbehaviour("no-origin-keying", trips={"api-available": "document.domain is enabled"})
class NoOriginKeying(Patched):
    """Opts out of an origin-keyed agent cluster."""

    more_headers = {"origin-agent-cluster": "?0"}


@misbehaviour(
    "legacy-navigator", trips={"current-api": "to navigator.modelContext.registerTool, which has been removed"}
)
class LegacyNavigator(WithoutForm):
    """Looks for the API only where it used to be."""

    edits = {"= document.modelContext": "= navigator.modelContext"}


@misbehaviour("legacy-provide-context", trips={"current-api": "to document.modelContext.provideContext"})
class LegacyProvideContext(WithoutForm):
    """Hands over its tools through a method that no longer exists."""

    edits = {REGISTER: 'document.modelContext.provideContext({ tools: [{ name: "view_cart" }] });'}


@misbehaviour("duplicate-name", trips={"unique-names": '"search_products" was registered twice'})
class DuplicateName(Patched):
    """Registers its tools twice, and swallows the rejection."""

    edits = {REGISTER: f"{REGISTER} registerTools().catch(() => null);"}


@misbehaviour(
    "flapping-tools", warns={"stable-surface": 'two loads differ in the presence or schema of ["get_product"]'}
)
class FlappingTools(Shop):
    """Leaves a tool out for its second visitor."""

    visits = 0

    @override
    def file(self, name: str) -> str | None:
        if name != "tools.js":
            return super().file(name)
        self.visits += 1
        return f"{super().file(name)}" + ("delete tools.get_product;" if self.visits == 2 else "")


@misbehaviour("missing-tool", trips={"declared-tools": '"get_product" is declared, but was not found'}, needs=_DECLARED)
class MissingTool(Patched):
    """Lacks a tool that was declared."""

    script = "delete tools.get_product;"


@misbehaviour(
    "undeclared-tool", trips={"declared-tools": '"show_cart" was found, but is not declared'}, needs=_DECLARED
)
class UndeclaredTool(Patched):
    """Has a tool that was not declared."""

    script = "tools.show_cart = tools.view_cart;"


@misbehaviour(
    "schema-drift", trips={"declared-tools": 'has "q" at inputSchema/properties/query/description'}, needs=_DECLARED
)
class SchemaDrift(Patched):
    """Has another schema than was declared."""

    script = 'tools.search_products.inputSchema.properties.query.description = "q";'


@misbehaviour("hint-drift", trips={"declared-tools": '"place_order" has readOnlyHint true'}, needs=_DECLARED)
class HintDrift(Patched):
    """Hints read-only for a tool that was declared to change state."""

    script = "tools.place_order.annotations = { readOnlyHint: true };"
