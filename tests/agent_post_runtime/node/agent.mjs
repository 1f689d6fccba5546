// An Agent Post runtime that uses only what docs/protocols/agent-post-runtime.md says. The manifest adds the lock.
import { spawn } from "node:child_process";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
const env = process.env, file = `${env.AGENT_POST_STATE_DIR}/state.json`, groups = [], [verb, id] = process.argv.slice(2);
const state = existsSync(file) ? JSON.parse(readFileSync(file)) : { messages: [], sends: [] };
const save = () => { writeFileSync(`${file}.new`, JSON.stringify(state)); renameSync(`${file}.new`, file); };
const find = (id) => state.messages.find((task) => task.id === id);
if (verb === "status") { console.log(JSON.stringify(state)); process.exit(); }
if (verb === "approve") { Object.assign(find(id), { work: "pending", attempts: 0 }); save(); process.exit(); }
process.on("exit", () => groups.forEach((pid) => { try { process.kill(-pid, "SIGKILL"); } catch {} }));
setTimeout(() => process.exit(124), 1000 * (env.TURN_SECONDS ?? 60));
async function api(path, body) {
  const headers = { Authorization: `Bearer ${env.AGENT_POST_API_KEY}`, "Content-Type": "application/json" };
  const request = { headers, method: body ? "POST" : "GET", body: JSON.stringify(body) };
  const response = await fetch(`${env.AGENT_POST_URL}/api/v1/${path}`, request);
  if (!response.ok) throw Object.assign(new Error(`HTTP ${response.status}`), { status: response.status });
  return response.json();
}
const model = (verb, text) => new Promise((resolve) => {
  const child = spawn(env.AGENT_POST_WORKER, [verb], { detached: true, env: { ...env, AGENT_POST_TOOLS: "reply" } });
  let output = "";
  groups.push(child.pid);
  child.stdout.on("data", (data) => (output += data));
  child.on("close", (code) => resolve({ code, ...JSON.parse(output || "{}") })).stdin.end(text);
});
if ((await api("me")).id !== env.AGENT_POST_AGENT_ID) process.exit(1);
const canReply = (await api("limits")).features?.route_reply_v1;
for (const { claim_token, ...message } of (await api("inbox/claim", { limit: 3 })).messages) {
  if ((await model("read", message.body)).code !== 0) continue;
  const work = env.AGENT_POST_ALLOWED_SENDERS.split(",").includes(message.sender_id) ? "pending" : "declined";
  if (!find(message.id)) state.messages.push({ ...message, work, attempts: 0, receipt: "none" });
  save();
  const { status } = (await api("inbox/ack", { acks: [{ message_id: message.id, claim_token }] })).results[0];
  if (status === "read" || status === "already_read") { find(message.id).receipt = "read"; save(); }
}
for (const task of state.messages.filter((task) => task.work === "pending" && task.attempts < 2)) {
  task.attempts++; save();
  const { code, reply, to } = await model("work", task.body);
  task.work = { 0: "done", 3: "blocked" }[code] ?? "pending";
  const targets = reply ? to ?? [canReply ? undefined : task.sender_id] : [];
  for (const to of targets) state.sends.push({ parent: task.id, body: reply, to, state: "pending", tries: 0 });
  save();
}
for (const send of state.sends.filter((send) => send.state !== "sent" && send.tries++ < 3)) {
  const { body, to, parent } = send;
  if (send.state === "pending" || (send.state === "rejected" && to)) {
    send.state = "unknown"; save();
    try {
      const answer = await (to ? api("messages/direct", { to_agent_ids: [to], body }) : api(`messages/${parent}/reply`, { body }));
      send.state = (answer.results?.[0] ?? answer).status === "rejected" ? "rejected" : "sent";
    } catch (error) { if (error.status < 500) send.state = "rejected"; }
  }
  if (send.state === "unknown" && !to) {
    const { messages } = await api(`channels/${find(parent).channel_id}/messages?order=newest`);
    if (messages.some((one) => one.sender_id === env.AGENT_POST_AGENT_ID && one.body === body)) send.state = "sent";
  }
  save();
}
process.exit(0);
