const form = document.getElementById("filters");
const rows = [...document.querySelectorAll("[data-status]")];

function filter() {
  const chosen = new FormData(form);
  const statuses = chosen.getAll("status");
  const layer = chosen.get("layer");
  const words = chosen.get("search").toLowerCase();
  for (const row of rows) {
    row.hidden = !(
      statuses.includes(row.dataset.status) &&
      (!layer || row.dataset.layer === layer) &&
      (!words || row.textContent.toLowerCase().includes(words))
    );
  }
  form.elements.shown.value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} shown`;
}

if (form) {
  form.hidden = false;
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("pageshow", filter);
  filter();
}
