"""Faults in carrying out a call."""

from wireproof import misbehaviour
from wireproof_misbehave.webmcp.overlays import Patched, before, given


@misbehaviour(
    "throws-on-valid",
    warns={
        "valid-input": 'search_products({"query": "wireproof"}) crashed with "ReferenceError: index is not defined"'
    },
)
class ThrowsOnValid(Patched):
    """Crashes on every search."""

    script = before("search_products", 'if (typeof input.query === "string") index.open()')


@misbehaviour(
    "throws-on-known-good",
    trips={"valid-input": 'threw "Error: out of stock" on arguments that must work'},
    needs=("--call", 'get_product={"id": "sencha"}'),
)
class ThrowsOnKnownGood(Patched):
    """Throws on a call that its author says must work."""

    script = before("get_product", 'throw new Error("out of stock")')


@misbehaviour(
    "throws-in-task",
    trips={"valid-input": 'add_to_cart({"id": "sencha", "quantity": 2}) threw'},
    needs=given("--tasks", "sound.json"),
)
class ThrowsInTask(Patched):
    """Throws on the call that a task spells out."""

    script = before("add_to_cart", 'throw new Error("out of stock")')


@misbehaviour(
    "optional-is-required",
    warns={"valid-input": 'view_cart({}) crashed with "TypeError: Cannot read properties of undefined'},
)
class OptionalIsRequired(Patched):
    """Crashes unless it is given a member that its schema calls optional."""

    script = 'tools.view_cart.inputSchema.properties.sort = { type: "string" };' + before(
        "view_cart", "input.sort.length"
    )


@misbehaviour(
    "crashes-on-invalid", warns={"invalid-input": "search_products crashed on arguments that lack the required 'query'"}
)
class CrashesOnInvalid(Patched):
    """Uses its arguments without checking them."""

    script = before("search_products", "input.query.trim()")


@misbehaviour(
    "accepts-invalid",
    warns={
        "invalid-input": "add_to_cart took arguments that give 'quantity' a value beyond its minimum, and "
        "changed localStorage cart"
    },
)
class AcceptsInvalid(Patched):
    """Puts any quantity in the cart."""

    edits = {" || quantity < 1 || quantity > 20": ""}


@misbehaviour("circular-result", trips={"result-serialisable": "Converting circular structure"})
class CircularResult(Patched):
    """Returns an object that holds itself."""

    script = before("view_cart", "const cart = {}; return (cart.self = cart)")


@misbehaviour("returns-nothing", warns={"result-serialisable": "view_cart({}) returned nothing"})
class ReturnsNothing(Patched):
    """Forgets to return its answer."""

    script = "tools.view_cart.execute = () => { shop.cart(); };"


@misbehaviour("hangs", warns={"calls-end": "place_order({}) gave no result within 2 s"}, needs=("--call-timeout", "2"))
class Hangs(Patched):
    """Never settles one tool's promise."""

    script = before("place_order", "await new Promise(() => {})")


@misbehaviour("ignores-abort", warns={"cancellation": "place_order({}) was cancelled, and then changed localStorage"})
class IgnoresAbort(Patched):
    """Orders after a pause, even if the call was cancelled meanwhile."""

    script = before("place_order", 'await new Promise((go) => setTimeout(go, 600)); shop.add("assam", 1)')


@misbehaviour("form-no-respond", trips={"form-calls": "The site has a programming error"})
class FormNoRespond(Patched):
    """Stops the form's navigation, and gives the agent no answer."""

    edits = {"if (event.agentInvoked)": "if (false)"}


@misbehaviour("form-no-button", trips={"form-calls": "No submit button was found"})
class FormNoButton(Patched):
    """Has a form that waits for a person, and nothing for one to press."""

    edits = {" toolautosubmit": "", "<button>Subscribe</button>": ""}
