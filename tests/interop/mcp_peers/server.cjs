// A small server on the official TypeScript SDK 2.x. With the argument `http` it listens on a loopback port.
const { McpServer, createMcpHandler } = require("@modelcontextprotocol/server");
const { z } = require("zod");

function build() {
  const server = new McpServer({ name: "kiln", version: "1.0.0" });
  server.registerTool(
    "add",
    {
      description: "Add two numbers.",
      inputSchema: z.object({ a: z.number(), b: z.number() }),
      outputSchema: z.object({ sum: z.number() }),
      annotations: { readOnlyHint: true },
    },
    async ({ a, b }) => ({ content: [{ type: "text", text: `${a + b}` }], structuredContent: { sum: a + b } }),
  );
  server.registerResource("temperature", "kiln://temperature", {}, async (uri) => ({
    contents: [{ uri: uri.href, text: "1200" }],
  }));
  server.registerPrompt("glaze", { argsSchema: z.object({ colour: z.string() }) }, ({ colour }) => ({
    messages: [{ role: "user", content: { type: "text", text: `Suggest a ${colour} glaze.` } }],
  }));
  return server;
}

if (process.argv[2] === "http") {
  const { toNodeHandler, localhostOriginValidation } = require("@modelcontextprotocol/node");
  const handle = toNodeHandler(createMcpHandler(build));
  const isAllowed = localhostOriginValidation();
  const listener = require("node:http").createServer((request, response) => {
    if (isAllowed(request, response)) handle(request, response);
  });
  listener.listen(0, "127.0.0.1", () => console.error(`listening on http://127.0.0.1:${listener.address().port}/mcp`));
} else {
  require("@modelcontextprotocol/server/stdio").serveStdio(build);
}
