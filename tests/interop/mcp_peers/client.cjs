// Uses a server through the official TypeScript client, and prints what it got. Arguments: MODE (URL | COMMAND...).
const { Client, StreamableHTTPClientTransport } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

const [mode, first, ...rest] = process.argv.slice(2);

async function main() {
  const client = new Client({ name: "interop", version: "1.0.0" }, { versionNegotiation: { mode } });
  await client.connect(
    first.startsWith("http")
      ? new StreamableHTTPClientTransport(new URL(first))
      : new StdioClientTransport({ command: first, args: rest }),
  );
  const got = {
    version: client.getNegotiatedProtocolVersion(),
    tool: (await client.listTools()).tools[0].name,
    metres: (await client.callTool({ name: "high_water", arguments: { berth: "marina" } })).structuredContent.metres,
    resource: (await client.readResource({ uri: "harbour://logbook" })).contents[0].text,
    prompt: (await client.getPrompt({ name: "advise", arguments: { berth: "marina" } })).messages[0].role,
  };
  await client.close();
  console.log(JSON.stringify(got));
}

main();
