// The page as a person uses it.
import * as shop from "./shop.js";
import { confirmed, registerTools } from "./tools.js";

const byId = (id) => document.getElementById(id);
const price = (cents) => `€${(cents / 100).toFixed(2)}`;
const say = (text) => (byId("status").textContent = text);

function row(...children) {
  const item = document.createElement("li");
  item.append(...children);
  return item;
}

function addButton({ id, name }) {
  const button = Object.assign(document.createElement("button"), { textContent: "Add", ariaLabel: `Add ${name}` });
  button.addEventListener("click", () => shop.add(id, 1));
  return button;
}

function render() {
  const { lines, cents } = shop.cart();
  const found = shop.search(byId("search").value);
  byId("products").replaceChildren(...found.map((one) => row(`${one.name}, ${price(one.cents)}`, addButton(one))));
  byId("cart").replaceChildren(...lines.map((line) => row(`${line.quantity} × ${line.name}`)), row(`Total: ${price(cents)}`));
  byId("order").disabled = !lines.length;
}

shop.changes.addEventListener("change", render);
byId("search").addEventListener("input", render);
byId("order").addEventListener("click", () => say(`Order ${shop.order()} is placed.`));
byId("newsletter").addEventListener("submit", (event) => {
  event.preventDefault();
  const email = new FormData(event.target).get("email");
  const confirmation = shop.subscribe(email);
  say(`${email} is subscribed.`);
  // Having stopped the navigation, the page owes the agent an answer.
  if (event.agentInvoked) event.respondWith(Promise.resolve(confirmed(confirmation, { email })));
});

render();
registerTools();
