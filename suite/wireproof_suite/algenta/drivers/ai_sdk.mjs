// The adapter contract for the Vercel AI SDK. The argument is a folder whose node_modules holds the packages.
// The vendor's algenta-tools is not on npm. Without it the AI SDK's own MCP client is driven, which has no profiles.
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const folder = process.argv[2];
const manifest = (name) => join(folder, "node_modules", name, "package.json");
const load = (name) => import(pathToFileURL(createRequire(join(folder, "package.json")).resolve(name)));
const hasVendor = existsSync(manifest("algenta-tools"));
const url = process.env.ALGENTA_MCP_URL;
const headers = { Authorization: `Bearer ${process.env.ALGENTA_API_KEY}` };
const profiles = {};

async function connect(profile) {
  if (hasVendor) return (await load("algenta-tools")).createAlgentaTools({ baseUrl: url, profile, headers });
  const { createMCPClient } = await load("@ai-sdk/mcp");
  return (await createMCPClient({ transport: { type: "http", url, headers } })).tools();
}

async function call(tool, args) {
  try {
    const result = await tool.execute(args, { toolCallId: "wireproof", messages: [] });
    if (hasVendor) return { outcome: "returned", value: result };
    const text = result.content.map((block) => block.text ?? "").join("");
    return result.isError ? { outcome: "failed", value: text } : { outcome: "returned", value: JSON.parse(text) };
  } catch (error) {
    return { outcome: error.name === "ExecutionBlockedError" ? "denied" : "failed", value: String(error) };
  }
}

async function answer({ op, profile, tool, arguments: args }) {
  if (op === "hello") {
    const names = [...(hasVendor ? ["algenta-tools"] : []), "ai", "@ai-sdk/mcp"];
    const packages = Object.fromEntries(names.map((name) => [name, JSON.parse(readFileSync(manifest(name))).version]));
    return { packages, profiles: hasVendor, typed_denials: hasVendor };
  }
  const tools = (profiles[profile] ??= await connect(profile));
  if (op === "call") {
    return tool in tools ? call(tools[tool], args) : { outcome: "failed", value: `the framework does not offer ${tool}` };
  }
  const { asSchema } = await load("ai");
  const entries = Object.entries(tools).map(async ([name, one]) => [name, await asSchema(one.inputSchema).jsonSchema]);
  return { tools: Object.fromEntries(await Promise.all(entries)) };
}

console.log = console.error;
for await (const line of createInterface({ input: process.stdin })) {
  const reply = await answer(JSON.parse(line)).catch((error) => ({ error: String(error) }));
  process.stdout.write(`${JSON.stringify(reply)}\n`);
}
process.exit(0);
