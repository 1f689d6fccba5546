// The shop itself. The buttons and the tools both call these functions, so a person and an agent see one state.

export const PRODUCTS = [
  { id: "assam", name: "Assam black tea", cents: 650 },
  { id: "sencha", name: "Sencha green tea", cents: 820 },
  { id: "rooibos", name: "Rooibos", cents: 540 },
];

export const changes = new EventTarget();

const stored = (key, absent) => JSON.parse(localStorage.getItem(key)) ?? absent;

function store(key, value) {
  localStorage.setItem(key, JSON.stringify(value));
  changes.dispatchEvent(new Event("change"));
  return crypto.randomUUID();
}

export const product = (id) => PRODUCTS.find((one) => one.id === id);

export const search = (query) => PRODUCTS.filter((one) => one.name.toLowerCase().includes(query.toLowerCase()));

export function cart() {
  const lines = Object.entries(stored("cart", {})).map(([id, quantity]) => ({ ...product(id), quantity }));
  return { lines, cents: lines.reduce((sum, line) => sum + line.cents * line.quantity, 0) };
}

// Each of these returns a confirmation id.

export function add(id, quantity) {
  const quantities = stored("cart", {});
  return store("cart", { ...quantities, [id]: (quantities[id] ?? 0) + quantity });
}

export function order() {
  const placed = cart();
  store("cart", {});
  return store("orders", [...stored("orders", []), placed]);
}

export const subscribe = (email) => store("subscribers", [...new Set([...stored("subscribers", []), email])]);
