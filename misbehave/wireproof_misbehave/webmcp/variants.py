"""Pages that do the lawful but unusual thing."""

from wireproof import variant
from wireproof_misbehave.webmcp.overlays import REGISTER, UPSTREAM, Patched, WithoutForm, before, given
from wireproof_providers.webmcp import Shop


@variant("opted-in", needs=(*UPSTREAM, *given("--declared", "declared.json"), *given("--tasks", "sound.json")))
class OptedIn(Shop):
    """The shop, held to upstream's conventions and a declared list, with a scripted consumer."""


@variant("late-tools", needs=("--wait", "1"))
class LateTools(WithoutForm):
    """Registers a full second after load."""

    edits = {REGISTER: 'addEventListener("load", () => setTimeout(() => registerTools(), 1000));'}


@variant("plain-results")
class PlainResults(Patched):
    """Answers in prose, with null and in MCP's style, and refuses by throwing. One tool is a frozen class instance."""

    script = """
    tools.view_cart.execute = () => "The cart is empty.";
    tools.place_order.execute = () => null;
    tools.get_product.execute = () => ({ content: [{ type: "text", text: "No such product." }], isError: true });
    tools.search_products.execute = ({ query }) => {
      throw typeof query === "string" ? new Error("Nothing found.") : new TypeError("query must be a string");
    };
    class Hours {
      #name = "opening_hours";
      get name() { return this.#name; }
      description = "Say when the shop is open.";
      execute = () => "9 to 5";
    }
    document.modelContext.registerTool(Object.freeze(new Hours()));"""


@variant("rich-schemas")
class RichSchemas(Patched):
    """Uses references, formats, defaults and a draft-07 tuple, and gives one tool no schema."""

    script = """
    delete tools.view_cart.inputSchema;
    tools.search_products.inputSchema.$defs = { day: { type: "string", format: "date", title: "Day" } };
    Object.assign(tools.search_products.inputSchema.properties, {
      since: { $ref: "#/$defs/day" },
      page: { type: ["integer", "null"], default: null },
      span: { type: "array", items: [{ type: "number" }, { type: "number" }] },
    });"""


@variant("remounts")
class Remounts(Patched):
    """Aborts its registrations and makes them again, as a component under development does."""

    script = """
    const mounted = new AbortController();
    document.modelContext.registerTool({ name: "view_cart", ...tools.view_cart }, mounted).catch(() => {});
    mounted.abort();"""


@variant("tools-in-frames")
class ToolsInFrames(Patched):
    """Has the same names in a frame, and a frame of another origin that may not register."""

    edits = {
        "</body>": '<iframe src="frame.html"></iframe><iframe src="frame.html" sandbox="allow-scripts"></iframe></body>'
    }
    more_files = {
        "frame.html": """<script>
    document.modelContext.registerTool({ name: "view_cart", description: "Another cart.", execute: () => "empty" });
    </script>"""
    }


@variant("polyfilled")
class Polyfilled(WithoutForm):
    """Brings its own navigator.modelContext, which takes arguments as JSON text."""

    edits = {REGISTER: "registerTools(navigator.modelContext);"}
    script = """
    const held = new Map();
    navigator.modelContext ??= {
      async registerTool(tool, options) {
        held.set(tool.name, tool);
        options?.signal?.addEventListener("abort", () => held.delete(tool.name));
      },
      getTools: async () =>
        [...held.values()].map(({ execute, ...tool }) => ({ ...tool, inputSchema: JSON.stringify(tool.inputSchema) })),
      executeTool: async ({ name }, text) => JSON.stringify(await held.get(name).execute(JSON.parse(text))),
    };"""


@variant("tries-both-apis")
class TriesBothApis(WithoutForm):
    """Prefers the removed API where a browser has it."""

    edits = {
        "= document.modelContext": '= "modelContext" in navigator ? navigator.modelContext : document.modelContext'
    }


@variant("busy-storage")
class BusyStorage(Patched):
    """Writes to storage on a timer, whatever its tools do, and throws in an unrelated script."""

    script = "setInterval(() => (localStorage.ticks = Math.random()), 5); setTimeout(() => missing());"


@variant("heeds-abort")
class HeedsAbort(Patched):
    """Orders after a pause, unless the call was cancelled meanwhile."""

    script = before(
        "place_order",
        'await new Promise((go) => setTimeout(go, 600)); call.signal.throwIfAborted(); shop.add("assam", 1)',
    )


@variant("asks-first")
class AsksFirst(Patched):
    """Has a tool that opens a dialog, and a form that waits for a person."""

    edits = {" toolautosubmit": ""}
    script = before("place_order", 'if (!confirm("Order?")) throw new Error("declined")')


@variant("navigates")
class Navigates(Patched):
    """Has a tool and a form that lead to another page."""

    edits = {"event.preventDefault();": "return;", "<form id": '<form action="thanks.html" id'}
    more_files = {"thanks.html": "<p>Thank you."}
    script = before("get_product", 'location = "thanks.html"')


@variant("unreachable-backend", needs=("--call", "view_cart", "--offline"))
class UnreachableBackend(Patched):
    """Has a tool whose request does not get through, which proves nothing about the tool."""

    script = before("view_cart", "await fetch(`http://localhost:${location.port}/cart`)")
