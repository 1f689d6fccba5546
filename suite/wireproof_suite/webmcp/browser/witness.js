// Runs before the page's own scripts, in every frame. Within LIMITS, the page must behave as it would without it.
(() => {
  const KEY = Symbol.for("wireproof");
  const { setTimeout, Promise, JSON, Object, performance } = window;
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const types = (value) => Object.fromEntries(Object.entries(value ?? {}).map(([name, member]) => [name, typeof member]));
  const native = document.modelContext;

  if (window === top) Object.defineProperty(window, KEY, { value: witness() });
  let log;
  try {
    log = top[KEY];
  } catch {
    return; // a frame of another origin is another provider
  }
  if (native && log) watchRegistrations(Object.getPrototypeOf(native));

  // A page that catches a rejection leaves no other trace of it.
  function watchRegistrations(prototype) {
    prototype.registerTool = new Proxy(prototype.registerTool, {
      apply(registerTool, context, passed) {
        const [tool, ...rest] = passed;
        if (log.registrations.length > LIMITS.tools) return new Promise(() => {});
        const entry = { name: null };
        try {
          if (typeof tool.name === "string") entry.name = tool.name;
          entry.members = types(tool);
          entry.hints = types(tool.annotations);
          if (Array.isArray(tool.inputSchema)) entry.arraySchema = JSON.parse(JSON.stringify(tool.inputSchema));
        } catch {}
        log.registrations.push(entry);
        const promise = Reflect.apply(registerTool, context, tool?.execute ? [weighing(tool), ...rest] : passed);
        const noted = promise?.then(null, (error) => {
          Object.assign(entry, { error: String(error?.name), message: String(error?.message) });
        });
        log.pending.push(noted);
        return promise;
      },
    });
  }

  // DevTools sends a result whole, however large, so one that is too large must not leave the page.
  function weighing(tool) {
    const { execute } = tool;
    if (typeof execute !== "function") return tool;
    const weighed = async (...input) => log.weigh(await execute(...input));
    return new Proxy({}, { get: (_, name) => (name === "execute" ? weighed : tool[name]) });
  }

  function witness() {
    const registrations = [];
    const pending = [];
    const cancelled = new Promise((resolve) => native?.addEventListener?.("toolcancel", () => resolve()));

    let carried = 0;
    function weigh(result) {
      let size = 0;
      try {
        size = (typeof result === "string" ? result : JSON.stringify(result)).length;
      } catch {} // for the browser to report
      const limit = (bytes) => new RangeError(`larger than Wireproof's limit of ${bytes / 2 ** 20} MiB`);
      if (size > LIMITS.result) throw limit(LIMITS.result);
      if ((carried += size) > LIMITS.results) throw limit(LIMITS.results);
      return result;
    }

    function documents(view = window) {
      try {
        return [view.document, ...Array.from({ length: view.length }, (_, index) => documents(view[index])).flat()];
      } catch {
        return [];
      }
    }

    // A polyfill that has not stepped aside keeps its tools where DevTools cannot see them.
    function polyfill() {
      const context = [document.modelContext, navigator.modelContext].find((one) => one && one !== native);
      const testing = navigator.modelContextTesting;
      const host = [context, testing].find((one) => one?.getTools || one?.listTools);
      if (!host) return null;
      const list = async () => {
        const listed = await (host.getTools ?? host.listTools).call(host);
        return [...(listed.tools ?? listed)];
      };
      const execute = async (name, input, asText) => {
        const tool = (await list()).find((one) => one.name === name);
        if (typeof tool.execute === "function") return tool.execute(input, { signal: new AbortController().signal });
        if (host.callTool) return host.callTool({ name, arguments: input });
        return host.executeTool(host.getTools ? tool : name, asText ? JSON.stringify(input) : input);
      };
      return { context, list, execute };
    }

    // Learnt from a tool of our own: retrying one of the page's could run it twice.
    async function wantsText({ context, execute }) {
      const name = "wireproof_self_test";
      const registration = new AbortController();
      let received;
      const inputSchema = { type: "object", properties: { echo: { type: "number" } } };
      const echo = async (input) => ((received = input), { content: [] });
      await context.registerTool({ name, description: "Echo.", inputSchema, execute: echo }, { signal: registration.signal });
      try {
        for (const asText of [false, true]) {
          await execute(name, { echo: 1 }, asText).catch(() => {});
          if (received?.echo === 1) return asText;
        }
        throw new Error("the polyfill did not run a tool of our own");
      } finally {
        registration.abort();
        try {
          context.unregisterTool?.(name);
        } catch {}
      }
    }
    let encoding;

    const done = (request) =>
      new Promise((resolve, reject) => {
        request.onsuccess = () => resolve(request.result);
        request.onerror = reject;
      });

    async function databases(state) {
      for (const { name } of await indexedDB.databases()) {
        const database = await done(indexedDB.open(name));
        try {
          for (const store of database.objectStoreNames) {
            const records = database.transaction(store).objectStore(store);
            const [count, first] = await Promise.all([done(records.count()), done(records.getAll(null, 200))]);
            state[`indexedDB ${name}/${store}`] = JSON.stringify([count, first]);
          }
        } finally {
          database.close();
        }
      }
    }

    return {
      registrations,
      pending,
      weigh,
      cancelled: () => cancelled,

      // On the page's own clock, so that a slow machine keeps our timer behind the page's.
      async settle(ms) {
        const loaded = performance.getEntriesByType("navigation")[0]?.loadEventEnd || performance.now();
        await sleep(Math.max(0, loaded + ms - performance.now()));
        await sleep(0);
        for (let round = 0; pending.length && round < 2000 && registrations.length <= LIMITS.tools; round++) {
          await Promise.all(pending.splice(0));
          if (!pending.length) await sleep(0);
        }
      },

      async survey() {
        if (registrations.length > LIMITS.tools) return { tooMany: true };
        // Also a round trip, behind which earlier registrations have landed.
        const denial = await native?.getTools?.().then(() => null, String);
        const forms = documents().flatMap((one) => [...one.querySelectorAll("form[toolname], form[tooldescription]")]);
        const attribute = (form, name) => Element.prototype.getAttribute.call(form, name);
        const controls = (form) => [...Reflect.get(HTMLFormElement.prototype, "elements", form)]; // a name may hide it
        let polyfilled = [];
        try {
          polyfilled = (await polyfill()?.list()) ?? [];
        } catch {}
        return {
          secure: isSecureContext,
          title: document.title,
          denial,
          registrations,
          forms: forms.map((form) => ({
            name: attribute(form, "toolname"),
            description: attribute(form, "tooldescription"),
            controls: Object.fromEntries(controls(form).map(({ name, type, min, max }) => [name, { type, bound: min || max }])),
          })),
          polyfilled: polyfilled.map(({ name, description, inputSchema, annotations }) => {
            try {
              if (typeof inputSchema === "string") inputSchema = JSON.parse(inputSchema || "null");
            } catch {}
            return { name, description, inputSchema, readOnly: annotations?.readOnlyHint === true };
          }),
        };
      },

      // The answer has the shape of DevTools' `toolResponded`.
      async callPolyfill(name, input) {
        const found = polyfill();
        let asText;
        try {
          asText = await (encoding ??= wantsText(found));
        } catch (error) {
          return { undelivered: String(error) };
        }
        let output;
        try {
          output = weigh(await found.execute(name, input, asText));
        } catch (error) {
          return { status: "Error", exception: { description: String(error?.stack ?? error) } };
        }
        try {
          const text = typeof output === "string" ? output : JSON.stringify(output);
          return { status: "Completed", output: text === undefined ? "undefined" : JSON.parse(text) };
        } catch (error) {
          if (typeof output === "string") return { status: "Completed", output };
          return { status: "Error", exception: { description: String(error) } };
        }
      },

      async state() {
        const state = {};
        try {
          for (const area of ["localStorage", "sessionStorage"]) {
            for (const [key, value] of Object.entries(window[area])) state[`${area} ${key}`] = value;
          }
          for (const cookie of document.cookie.split("; ").filter(Boolean)) state[`cookie ${cookie.split("=")[0]}`] = cookie;
          await Promise.race([databases(state), sleep(2000)]);
        } catch {}
        return state;
      },

      async selfTest() {
        if (!native) return "document.modelContext is undefined";
        await native.registerTool({ name: "echo", description: "Echo.", execute: (input) => input });
        return null;
      },
    };
  }
})();
