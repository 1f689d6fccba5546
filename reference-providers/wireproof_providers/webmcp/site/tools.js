// The shop's tools. The draft allows any result that JSON can hold; these also keep the optional
// {executed, confirmationId, data, error} convention.
import * as shop from "./shop.js";

export const answer = (data) => ({ executed: true, data });
export const confirmed = (confirmationId, data) => ({ executed: true, confirmationId, data });
export const refusal = (code, message) => ({ executed: false, error: { code, message } });

const productId = { type: "string", enum: shop.PRODUCTS.map((one) => one.id), description: "Which product." };
const unknownProduct = () => refusal("unknown_product", `id must be one of ${productId.enum.join(", ")}.`);

// The browser checks no argument against the schema and fills in no default, so each tool does both.
export const tools = {
  search_products: {
    description: "Find products whose name contains the query.",
    inputSchema: {
      type: "object",
      properties: { query: { type: "string", description: "Part of a product's name." } },
      required: ["query"],
    },
    annotations: { readOnlyHint: true },
    execute: ({ query }) => (typeof query === "string" ? answer(shop.search(query)) : refusal("bad_query", "query must be text.")),
  },

  get_product: {
    description: "Give one product's name and its price in cents.",
    inputSchema: { type: "object", properties: { id: productId }, required: ["id"] },
    annotations: { readOnlyHint: true },
    execute: ({ id }) => (shop.product(id) ? answer(shop.product(id)) : unknownProduct()),
  },

  view_cart: {
    description: "List what is in the cart, with the total in cents.",
    inputSchema: { type: "object", properties: {} },
    annotations: { readOnlyHint: true },
    execute: () => answer(shop.cart()),
  },

  add_to_cart: {
    description: "Put a product in the cart.",
    inputSchema: {
      type: "object",
      properties: {
        id: productId,
        quantity: { type: "integer", minimum: 1, maximum: 20, description: "How many packets; 1 if left out." },
      },
      required: ["id"],
    },
    execute({ id, quantity = 1 }) {
      if (!shop.product(id)) return unknownProduct();
      if (!Number.isInteger(quantity) || quantity < 1 || quantity > 20) {
        return refusal("bad_quantity", "quantity must be a whole number from 1 to 20.");
      }
      return confirmed(shop.add(id, quantity), shop.cart());
    },
  },

  place_order: {
    description: "Order everything in the cart, and empty it.",
    inputSchema: { type: "object", properties: {} },
    annotations: { consequentialHint: true },
    execute() {
      const ordered = shop.cart();
      return ordered.lines.length ? confirmed(shop.order(), ordered) : refusal("empty_cart", "Add a product first.");
    },
  },
};

// A browser without WebMCP has no modelContext, and the shop still works in it.
export function registerTools(context = document.modelContext) {
  return Promise.all(Object.entries(tools).map(([name, tool]) => context?.registerTool({ name, ...tool })));
}
