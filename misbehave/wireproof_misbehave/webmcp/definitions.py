"""Faults in what the tools say of themselves."""

from wireproof import misbehaviour
from wireproof_misbehave.webmcp.overlays import REGISTER, UPSTREAM, Patched


@misbehaviour(
    "bad-name",
    trips={
        "registrations-accepted": 'registering "show cart" was rejected with InvalidStateError: "Invalid tool name"'
    },
)
class BadName(Patched):
    """Puts a space in a name."""

    script = 'tools["show cart"] = tools.view_cart;'


@misbehaviour("empty-description", trips={"registrations-accepted": '"Description is required"'})
class EmptyDescription(Patched):
    """Gives a tool an empty description."""

    script = 'tools.view_cart.description = "";'


@misbehaviour("schema-as-text", trips={"registrations-accepted": 'registering "view_cart" was rejected with TypeError'})
class SchemaAsText(Patched):
    """Passes a schema as JSON text."""

    script = 'tools.view_cart.inputSchema = "{}";'


@misbehaviour("invalid-schema", trips={"schema-valid": '/properties/query/type is "text"'})
class InvalidSchema(Patched):
    """Names a type that JSON Schema lacks."""

    script = 'tools.search_products.inputSchema.properties.query.type = "text";'


@misbehaviour("array-schema", trips={"schema-valid": 'the inputSchema of "search_products": the document is ["query"]'})
class ArraySchema(Patched):
    """Gives a list of parameters in place of a schema."""

    script = 'tools.search_products.inputSchema = ["query"];'


@misbehaviour("dangling-ref", trips={"schema-valid": 'is "#/$defs/query", which points at nothing'})
class DanglingRef(Patched):
    """Refers to a definition that is not there."""

    script = 'tools.search_products.inputSchema.properties.query = { $ref: "#/$defs/query" };'


@misbehaviour("phantom-required", warns={"schema-sense": '/required names "term"'})
class PhantomRequired(Patched):
    """Requires a member that it does not describe."""

    script = 'tools.search_products.inputSchema.required.push("term");'


@misbehaviour("mistyped-default", warns={"schema-sense": "/properties/query/default holds 0"})
class MistypedDefault(Patched):
    """Gives a string a number as its default."""

    script = "tools.search_products.inputSchema.properties.query.default = 0;"


@misbehaviour("huge-description", warns={"descriptions": "has 6000 characters, expected 1 to 500"})
class HugeDescription(Patched):
    """Describes a tool at great length."""

    script = 'tools.view_cart.description = "Carts.".repeat(1000);'


@misbehaviour("misplaced-hint", warns={"members-understood": "has `readOnlyHint` outside `annotations`"})
class MisplacedHint(Patched):
    """Puts a hint beside the name, where the browser drops it."""

    script = "delete tools.view_cart.annotations; tools.view_cart.readOnlyHint = true;"


@misbehaviour("hint-as-text", warns={"members-understood": "gives `readOnlyHint` a string"})
class HintAsText(Patched):
    """Writes a hint as the text "false", which the browser reads as true."""

    script = 'tools.place_order.annotations = { readOnlyHint: "false" };'


@misbehaviour("dotted-name", warns={"vendor-portability": '"cart.view" has a name with a character outside'})
class DottedName(Patched):
    """Uses a lawful name that model vendors refuse."""

    edits = {"view_cart:": '"cart.view":'}


@misbehaviour("root-anyof", warns={"vendor-portability": "has anyOf at the root"})
class RootAnyof(Patched):
    """Uses a lawful schema that model vendors refuse."""

    script = 'tools.search_products.inputSchema.anyOf = [{ required: ["query"] }];'


@misbehaviour(
    "outside-subset", trips={"schema-subset": "/properties/query/pattern is outside the subset"}, needs=UPSTREAM
)
class OutsideSubset(Patched):
    """Uses a keyword that upstream does not allow."""

    script = 'tools.search_products.inputSchema.properties.query.pattern = ".";'


@misbehaviour("form-no-description", warns={"form-definitions": "did not become a tool: it has no tooldescription"})
class FormNoDescription(Patched):
    """Marks a form as a tool, but does not describe it."""

    edits = {" tooldescription=": " title="}


@misbehaviour(
    "only-form-misnamed", trips={"form-definitions": "its name is invalid or taken…, and the page has no other"}
)
class OnlyFormMisnamed(Patched):
    """Has a form as its one tool, and gives that an invalid name."""

    edits = {REGISTER: "", "join_newsletter": "join newsletter"}


@misbehaviour("form-unlabelled", warns={"form-definitions": "neither a label nor a toolparamdescription"})
class FormUnlabelled(Patched):
    """Has a control that nothing describes."""

    edits = {"<button>Subscribe": '<input name="x" /><button>Subscribe'}
