// For a second look at a page with no tools: offers the APIs that this page lacks, and notes what is handed to them.
// They change what feature detection sees, so no other load has them.
(() => {
  if (window !== top) return;
  const handed = (window[Symbol.for("wireproof")].handed = {});
  const standIn = (api) => ({
    async registerTool(tool) {
      handed[tool?.name] = `${api}.registerTool`;
    },
    provideContext(context) {
      for (const tool of context?.tools ?? []) handed[tool?.name] = `${api}.provideContext`;
    },
    unregisterTool() {},
    clearContext() {},
    addEventListener() {},
  });
  navigator.modelContext ??= standIn("navigator.modelContext");
  const current = standIn("document.modelContext");
  document.modelContext ??= current;
  for (const name of ["provideContext", "unregisterTool", "clearContext"]) document.modelContext[name] ??= current[name];
})();
