// Lets a test drive the npm SDK's client: one order a line in, one outcome a line out.
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const { MCP_URL, MCP_KEY } = process.env;
const client = new Client({ name: "bellpull-tests", version: "0" });
await client.connect(
  new StreamableHTTPClientTransport(new URL(MCP_URL), {
    requestInit: { headers: { Authorization: `Bearer ${MCP_KEY}` } },
  }),
);

const print = (outcome) => console.log(JSON.stringify(outcome));
const report = (promise) => promise.then(print, (error) => print({ thrown: String(error) }));
let latest;
const orders = {
  list: () => report(client.listTools()),
  call: (params) => {
    latest = new AbortController();
    report(client.callTool(params, undefined, { signal: latest.signal }));
  },
  cancel: () => latest.abort("cancelled by the test"),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [order, params] = JSON.parse(line);
  orders[order](params);
}
await client.close();
